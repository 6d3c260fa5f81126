package analysis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/compare"
	"github.com/preadmit/preadmit/analysis/internal/header"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// sidesOf reads what has a say in an answer on each side, with what both have.
func (l *loader) sidesOf(ctx context.Context, options DiffOptions) (old, next []admission.Object, err error) {
	var read [2]objectfile.Contents
	var revision *workspace.Revision
	if options.Base == "" {
		if read[0], err = l.contentsAt(options.Old, options.Cluster, l.workspace.ManifestsAt); err != nil {
			return nil, nil, err
		}
		read[1], err = l.contentsAt(options.New, options.Cluster, l.workspace.ManifestsAt)
	} else {
		if revision, err = l.workspace.AtRevision(ctx, options.Base, options.New); err != nil {
			return nil, nil, err
		}
		read[0] = l.contentsOfRevision(revision, options.New, options.Cluster)
		read[1], err = l.contentsAt(options.New, options.Cluster, l.workspace.TrackedAt)
	}
	if err != nil {
		return nil, nil, err
	}
	var shared [2][]admission.Object // Each side has its own copy, so that a rule tells which side it is on.
	for _, path := range options.Cluster {
		for i := range shared {
			found, err := l.contentsAt(path, nil, l.workspace.ManifestsAt)
			if err != nil {
				return nil, nil, err
			}
			objects, err := found.Objects()
			if err != nil {
				return nil, nil, err
			} else if len(objects) == 0 {
				return nil, nil, l.noObjectAt(path)
			}
			shared[i] = append(shared[i], objects...)
		}
	}
	matters := kindsThatMatter(read, shared[0])
	var sides [2][]admission.Object
	for i, found := range read {
		if sides[i], err = l.thatMatter(ctx, found, matters, options.New); err != nil {
			return nil, nil, err
		}
	}
	if err := checkComparable(sides, revision, options); err != nil {
		return nil, nil, err
	}
	return underTest(overriding(shared[0], sides[0])), underTest(overriding(shared[1], sides[1])), nil
}

// contentsAt reads a file, or the files that a function finds in a folder, less those that are named for both sides.
func (l *loader) contentsAt(path string, shared []string, find func(path string) []string) (objectfile.Contents, error) {
	var files []*File
	for _, found := range find(path) {
		if isShared(found, path, shared) {
			continue
		}
		file, err := l.workspace.View(path).Read(found)
		if err != nil {
			return objectfile.Contents{}, err
		}
		files = append(files, source.NewFile(file.Path, file.Text))
	}
	if len(files) == 1 && files[0].Path == path {
		return l.reader().Named(files[0]), nil
	}
	return l.reader().Found(files...), nil
}

func isShared(file, side string, shared []string) bool {
	return slices.ContainsFunc(shared, func(path string) bool { return isBeneath(path, side) && (file == path || isBeneath(file, path)) })
}

func (l *loader) contentsOfRevision(revision *workspace.Revision, path string, shared []string) objectfile.Contents {
	reader := l.reader()
	reader.IsPatch = func(file string) bool { return l.workspace.IsPatch(revision.Now(file)) }
	files := slices.DeleteFunc(revision.Files, func(file *File) bool { return isShared(revision.Now(file.Path), path, shared) })
	if len(files) == 1 && revision.Now(files[0].Path) == path {
		return reader.Named(files[0])
	}
	return reader.Found(files...)
}

// kindsThatMatter tells those that have a say in an answer, params included.
func kindsThatMatter(read [2]objectfile.Contents, shared []admission.Object) func(kinds.Kind) bool {
	docs, params := slices.Concat(read[0].Documents, read[1].Documents), map[kinds.Kind]bool{}
	for _, object := range shared {
		docs = append(docs, object.Origin.Doc)
	}
	for _, doc := range docs {
		if kind, takesParams := model.PolicyOf(doc).ParamKind(); takesParams {
			params[kinds.Kind(kind.GroupKind())] = true
		}
	}
	return func(kind kinds.Kind) bool { return compare.Matters(kind) || params[kind] }
}

// thatMatter leaves out the other manifests of a folder, and their faults. The path decides the version of Kubernetes.
func (l *loader) thatMatter(ctx context.Context, found objectfile.Contents, matters func(kinds.Kind) bool,
	path string) ([]admission.Object, error) {
	found.Documents = slices.DeleteFunc(found.Documents, func(doc *source.Document) bool { return !matters(doc.GroupKind()) })
	found.Faults = slices.DeleteFunc(found.Faults, func(fault *objectfile.Fault) bool {
		doc := fault.Location.File.DocumentAt(fault.Location.Span.Start)
		if doc == nil || header.Slip(hosts.All, doc) != nil {
			return false
		}
		kind := doc.GroupKind()
		if doc.Templated() { // A chart's roles and ConfigMaps are seldom what a policy reads.
			return !kind.IsPolicyOrBinding() && !kind.IsCRD()
		}
		return doc.Kind != "" && doc.APIVersion != "" && !matters(kind)
	})
	objects, err := found.Objects()
	for _, object := range objects {
		if refusal := check.TooNew(ctx, object.Origin, l.minorVersion(l.workspace.Config(path))); refusal != nil {
			return nil, &source.Error{Location: refusal.Location, Message: refusal.Message}
		}
	}
	l.notes = append(l.notes, found.Notes...)
	return objects, err
}

// checkComparable keeps a wrong path, or what git cannot give, from passing for no difference or for a new policy.
func checkComparable(sides [2][]admission.Object, revision *workspace.Revision, options DiffOptions) error {
	if len(sides[0])+len(sides[1]) == 0 {
		return fmt.Errorf("there is no policy, binding, param or CRD in %s, so nothing would be compared",
			strings.TrimPrefix(options.Old+" or "+options.New, " or "))
	}
	for _, object := range sides[1] {
		for i := 0; revision != nil && i < len(revision.Opaque); i++ {
			if path, opaque := object.Origin.Doc.File.Path, revision.Opaque[i]; path == opaque || isBeneath(path, opaque) {
				return fmt.Errorf("%s is a submodule or a link, whose old files git cannot give: name another PATH, or give it with -p",
					opaque)
			}
		}
	}
	return nil
}

// overriding gives the objects of a side, after those that both have and that it does not have itself.
func overriding(shared, own []admission.Object) []admission.Object {
	type identity struct {
		kind            kinds.Kind
		namespace, name string
	}
	identityOf := func(object admission.Object) identity {
		doc := objectfile.DocumentOf(object.Origin)
		return identity{doc.GroupKind(), doc.Namespace, doc.Name}
	}
	has := map[identity]bool{}
	for _, object := range own {
		has[identityOf(object)] = true
	}
	return append(slices.DeleteFunc(shared, func(object admission.Object) bool { return has[identityOf(object)] }), own...)
}

func underTest(objects []admission.Object) []admission.Object {
	for i := range objects {
		objects[i].UnderTest = true
	}
	return objects
}
