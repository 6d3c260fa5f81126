package suite

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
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

// Document reads the first document of a file that a scalar names, whatever it holds. If there is none, it has recorded why.
func (l *Loader) Document(name *source.Node) *source.Document {
	file, err := l.World.Read(l.path(name.Text))
	if err != nil {
		l.unreadable(name, err)
		return nil
	}
	l.namedBy.LoadOrStore(file, name)
	switch docs := file.Documents(); {
	case len(docs) == 0:
		l.Problemf(name, "%s is empty", filepath.Base(file.Path))
	case docs[0].Err != nil:
		l.faults(objectfile.Contents{Faults: []*objectfile.Fault{docs[0].Err}}, name)
	default:
		return docs[0]
	}
	return nil
}

// Peek gives the documents that parse in a file, a folder or a glob, and records no problem.
func (l *Loader) Peek(name *source.Node) (docs []*source.Document) {
	files, _ := l.World.Expand(l.dir(), name.Text)
	for _, file := range files {
		docs = append(docs, file.Documents()...)
	}
	return slices.DeleteFunc(docs, func(doc *source.Document) bool { return doc.Err != nil })
}

// Files is File for a file, a folder or a glob.
func (l *Loader) Files(name *source.Node) []*source.Document { return l.files(name).Documents }

func (l *Loader) files(name *source.Node) objectfile.Contents {
	if strings.TrimSpace(name.Text) == "" {
		l.Problemf(name, "the path is empty")
		return objectfile.Contents{}
	}
	if file, err := l.World.Read(l.path(name.Text)); err == nil {
		return objectfile.Contents{Documents: l.objectsOf(file, name)}
	}
	files, err := l.World.Expand(l.dir(), name.Text)
	if err != nil {
		l.unreadable(name, err)
		return objectfile.Contents{}
	}
	for _, file := range files {
		l.namedBy.LoadOrStore(file, name)
	}
	found := l.reader().Found(files...)
	if l.faults(found, name); len(found.Documents)+len(found.Faults) == 0 {
		l.Problemf(name, "%s", strings.Join(append([]string{name.Text + " finds no Kubernetes object"}, found.Notes...), "; "))
	}
	return found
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
	l.namedBy.LoadOrStore(file, name)
	found := l.reader().Named(file)
	if l.faults(found, name); len(found.Faults) > 0 {
		return nil
	}
	if len(found.Documents) == 0 {
		l.Problemf(name, "%s holds no Kubernetes object", filepath.Base(file.Path))
	}
	return found.Documents
}

// faults records what is wrong in the files that a path names.
func (l *Loader) faults(found objectfile.Contents, name *source.Node) {
	for _, fault := range found.Faults {
		problem := Failf(name, "%s cannot be used: %s", filepath.Base(fault.Location.File.Path), fault.Message)
		problem.Related = []diag.Related{{Location: fault.Location, Message: "the fault is here"}}
		l.problems = append(l.problems, problem)
	}
}

func (l *Loader) reader() objectfile.Reader { return l.Reader(l.World.IsPatch) }

// Reader reads objects, and passes over test files. isPatch may be nil.
func (e Environment) Reader(isPatch func(path string) bool) objectfile.Reader {
	isTest := func(doc *source.Document) bool { return FormatOf(e.Formats, doc) != nil }
	return objectfile.Reader{IsPatch: isPatch, IsTest: isTest, Hosts: e.Hosts}
}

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
