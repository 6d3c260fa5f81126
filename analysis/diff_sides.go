package analysis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/compare"
	"github.com/preadmit/preadmit/analysis/internal/header"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// sidesOf reads what has a say in an answer on each side, with what both have.
func (l *loader) sidesOf(ctx context.Context, options DiffOptions) (old, next []admission.Object, err error) {
	own, revision, err := l.ownContents(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	var shared [2]objectfile.Contents // Each side has its own copy, so that a rule tells which side it is on.
	for i := range shared {
		if shared[i], err = l.sharedContents(options); err != nil {
			return nil, nil, err
		}
	}
	matters := l.whatMatters(slices.Concat(own[0].Documents, own[1].Documents, shared[0].Documents))
	var sides [2][]admission.Object
	for i, path := range []string{options.Old, options.New} {
		if sides[i], err = l.thatMatter(ctx, own[i], matters, options.New); err != nil {
			return nil, nil, err
		}
		// An empty folder may be meant, but not what a failed program has left.
		if len(sides[i]) == 0 && revision == nil && slices.Equal(l.workspace.ManifestsAt(path), []string{path}) {
			return nil, nil, fmt.Errorf("%s has no policy, binding, param or CRD: to compare with nothing, name an empty folder", path)
		}
	}
	if err := checkComparable(sides, revision, options); err != nil {
		return nil, nil, err
	}
	for i := range sides {
		both, err := l.thatMatter(ctx, shared[i], matters, options.New)
		if err != nil {
			return nil, nil, err
		}
		sides[i] = underTest(overriding(both, sides[i]))
	}
	return sides[0], sides[1], nil
}

// ownContents reads the old side and the new one, less what -p names or the settings exclude within them.
// The revision is nil unless the old side is git's.
func (l *loader) ownContents(ctx context.Context, options DiffOptions) (own [2]objectfile.Contents, _ *workspace.Revision, err error) {
	isLeftOutOf := func(side string) func(file string) bool {
		return func(file string) bool {
			return !l.workspace.Excluded(side) && l.workspace.Excluded(file) ||
				slices.ContainsFunc(options.Cluster, func(p string) bool { return isBeneath(p, side) && isAtOrBeneath(file, p) })
		}
	}
	if options.Base == "" {
		if own[0], err = l.contentsOf(l.workspace.ManifestsAt(options.Old), options.Old, isLeftOutOf(options.Old)); err == nil {
			own[1], err = l.contentsOf(l.workspace.ManifestsAt(options.New), options.New, isLeftOutOf(options.New))
		}
		return own, nil, err
	}
	revision, err := l.workspace.AtRevision(ctx, options.Base, options.New)
	if err != nil {
		return own, nil, err
	}
	reader := l.reader()
	reader.IsPatch = func(file string) bool { return l.workspace.IsPatch(revision.Now(file)) }
	files := slices.DeleteFunc(revision.Files, func(file *File) bool { return isLeftOutOf(options.New)(revision.Now(file.Path)) })
	if own[0] = reader.Found(files...); len(files) == 1 && revision.Now(files[0].Path) == options.New {
		own[0] = reader.Named(files[0])
	}
	own[1], err = l.contentsOf(l.workspace.TrackedAt(options.New), options.New, isLeftOutOf(options.New))
	return own, revision, err
}

// sharedContents reads what -p names, less a side within it, which would otherwise be on the other side too.
func (l *loader) sharedContents(options DiffOptions) (all objectfile.Contents, err error) {
	for _, path := range options.Cluster {
		hasSide := false
		found, err := l.contentsOf(l.workspace.ManifestsAt(path), path, func(file string) bool {
			isOwn := slices.ContainsFunc([]string{options.Old, options.New}, func(side string) bool {
				return side != "" && isAtOrBeneath(side, path) && isAtOrBeneath(file, side)
			})
			hasSide = hasSide || isOwn
			return isOwn
		})
		if err != nil {
			return all, err
		} else if len(found.Documents)+len(found.Faults) == 0 && !hasSide {
			return all, l.noObjectAt(path)
		}
		all.Documents, all.Faults = append(all.Documents, found.Documents...), append(all.Faults, found.Faults...)
		all.Notes = append(all.Notes, found.Notes...)
	}
	return all, nil
}

func isAtOrBeneath(path, other string) bool { return path == other || isBeneath(path, other) }

// contentsOf parses afresh the files that were found at a path, less some.
func (l *loader) contentsOf(found []string, path string, isLeftOut func(file string) bool) (objectfile.Contents, error) {
	var files []*File
	for _, name := range slices.DeleteFunc(slices.Clone(found), isLeftOut) {
		file, err := l.workspace.View(path).Read(name)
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

// whatMatters tells the documents that have a say in an answer, params and what is looked up included.
func (l *loader) whatMatters(docs []*source.Document) func(*source.Document) bool {
	lookups := kyverno.LookupsOf(docs...)
	params := map[kinds.Kind]bool{}
	for _, doc := range docs {
		if kind, takesParams := model.PolicyOf(doc).ParamKind(); takesParams {
			params[kinds.Kind(kind.GroupKind())] = true
		}
	}
	return func(doc *source.Document) bool {
		kind := doc.GroupKind()
		return compare.Matters(kind, l.server) || params[kind] || lookups.MayFind(kind, doc.Name)
	}
}

// thatMatter leaves out the other manifests of a folder, and their faults. The path decides the version of Kubernetes.
func (l *loader) thatMatter(ctx context.Context, found objectfile.Contents, matters func(*source.Document) bool,
	path string) ([]admission.Object, error) {
	found.Documents = slices.DeleteFunc(found.Documents, func(doc *source.Document) bool { return !matters(doc) })
	found.Faults = slices.DeleteFunc(found.Faults, func(fault *objectfile.Fault) bool {
		doc := fault.Location.File.DocumentAt(fault.Location.Span.Start)
		if doc == nil || header.Check(hosts.All, doc) != nil {
			return false
		}
		kind := doc.GroupKind()
		if doc.Templated() { // A chart's roles and ConfigMaps are seldom what a policy reads.
			return !kind.IsNative() && !kind.IsTestable()
		}
		return doc.Kind != "" && doc.APIVersion != "" && !matters(doc)
	})
	objects, err := found.Objects()
	for _, object := range objects {
		if refusal := checkAcceptedBy(ctx, object.Origin, l.targets(l.workspace.Config(path))); refusal != nil {
			return nil, refusal
		}
	}
	for _, note := range found.Notes {
		if !slices.Contains(l.notes, note) {
			l.notes = append(l.notes, note)
		}
	}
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
			if path, opaque := object.Origin.Doc.File.Path, revision.Opaque[i]; isAtOrBeneath(path, opaque) {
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
