package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// File returns the Kubernetes objects of the file that a scalar names. If there are none, it has recorded why.
func (l *Loader) File(name *source.Node) []*source.Document {
	file, err := l.World.Read(l.path(name.Text))
	if err != nil {
		l.unreadable(name, err)
		return nil
	}
	return l.objectsOf(file, name)
}

// Files is File for a file, a folder or a glob.
func (l *Loader) Files(name *source.Node) []*source.Document {
	if strings.TrimSpace(name.Text) == "" {
		l.Problemf(name, "the path is empty")
		return nil
	}
	if file, err := l.World.Read(l.path(name.Text)); err == nil {
		return l.objectsOf(file, name)
	}
	files, err := l.World.Expand(l.dir(), name.Text)
	if err != nil {
		l.unreadable(name, err)
		return nil
	}
	var docs []*source.Document
	before := len(l.problems)
	for _, file := range files {
		if slices.ContainsFunc(file.Documents(), l.isTest) || l.World.IsPatch(file.Path) {
			continue
		}
		for _, doc := range file.Documents() {
			// A broken policy is never passed over: the cases would then run without it.
			if (isObject(doc) || doc.Err != nil && doc.APIVersion+doc.Kind != "") && doc.Group() != "kustomize.config.k8s.io" && l.usable(doc, name) {
				docs = append(docs, doc)
			}
		}
	}
	if len(docs) == 0 && len(l.problems) == before {
		l.Problemf(name, "%s finds no Kubernetes object", name.Text)
	}
	return docs
}

// Adjacent returns the objects of x.yaml, for the test file x.test.yaml. It stands in for the key that messages name.
func (l *Loader) Adjacent(key string) []*source.Document {
	at := cmp.Or(l.Doc.Root.Get("kind"), l.Doc.Root)
	extension := filepath.Ext(l.Doc.File.Path)
	stem, ok := strings.CutSuffix(l.Doc.File.Path, ".test"+extension)
	if !ok {
		l.Problemf(at, "nothing is under test: add `%s`, or name this file NAME.test.yaml and put it beside NAME.yaml", key)
		return nil
	}
	for _, extension := range []string{extension, ".yaml", ".yml", ".json"} {
		file, err := l.World.Read(stem + extension)
		if err == nil {
			return l.objectsOf(file, at)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			l.Problemf(at, "cannot read %s: %v", filepath.Base(stem+extension), err)
			return nil
		}
	}
	l.Problemf(at, "nothing is under test: there is no %s beside this file, and no `%s`", filepath.Base(stem+extension), key)
	return nil
}

// objectsOf reads a file that was named, all of which must be of use.
func (l *Loader) objectsOf(file *source.File, name *source.Node) []*source.Document {
	var docs []*source.Document
	before := len(l.problems)
	for _, doc := range file.Documents() {
		if !l.isTest(doc) && l.usable(doc, name) {
			docs = append(docs, doc)
		}
	}
	if len(l.problems) > before {
		return nil
	}
	if len(docs) == 0 {
		l.Problemf(name, "%s holds no Kubernetes object", filepath.Base(file.Path))
	}
	return docs
}

// usable reports whether a document is an object that can be sent, and else records why not.
func (l *Loader) usable(doc *source.Document, name *source.Node) bool {
	l.namedBy.LoadOrStore(doc.File, name)
	fault, complaint := doc.Root.Head(), ""
	switch {
	case doc.Templated():
		complaint = "is a Helm template, which must be rendered: name its chart, as in {chart: PATH, values: FILE}"
	case doc.Err != nil:
		fault, complaint = doc.Err.Location, "cannot be read: "+doc.Err.Message
	case !isObject(doc):
		complaint = "holds a document with no `apiVersion` or no `kind`, which is not a Kubernetes object"
	case len(doc.Duplicates) > 0:
		key := doc.Duplicates[0].Second
		fault, complaint = key.Head(), fmt.Sprintf("gives the key `%s` twice", key.Text)
	default:
		return true
	}
	problem := Failf(name, "%s %s", filepath.Base(doc.File.Path), complaint)
	if fault.File != nil {
		problem.Related = []diag.Related{{Location: fault, Message: "the fault is here"}}
	}
	l.problems = append(l.problems, problem)
	return false
}

func (l *Loader) isTest(doc *source.Document) bool { return FormatOf(l.Formats, doc) != nil }

func isObject(doc *source.Document) bool { return doc.APIVersion != "" && doc.Kind != "" }

// unreadable records why a path gives nothing, and suggests a file of a like name.
func (l *Loader) unreadable(name *source.Node, err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		l.Problemf(name, "cannot read %s: %v", name.Text, err)
		return
	}
	folder, base := path.Split(filepath.ToSlash(name.Text))
	var choices []string
	if nearest := diag.Suggest(base, l.World.List(l.path(folder))); nearest != "" {
		choices = []string{folder + nearest}
	}
	l.Report(shape.Unknown(name, name.Text+" is not found", choices))
}
