package suite

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// World gives a test the files that it names.
type World interface {
	Read(path string) (*source.File, error)
	// Expand lists the files of a folder or a glob, which is relative to dir.
	Expand(dir, entry string) ([]*source.File, error)
	// List names what is in a folder.
	List(dir string) []string
	// IsPatch reports whether a kustomization applies the file as a patch.
	IsPatch(path string) bool
	// Helm renders a chart. The values are YAML, and may be empty.
	Helm(ctx context.Context, dir, values, namespace string) (*source.File, error)
	Kustomize(ctx context.Context, dir string) (*source.File, error)
}

// Environment is what test files are loaded in.
type Environment struct {
	World     World
	Hosts     policy.Hosts
	Formats   []Format // the first that recognises a document has it
	Namespace string   // replaces "default"; may be empty
	// Refusal says why the target cluster would not accept a policy or CRD that the newest one does. It may be nil.
	Refusal func(context.Context, *source.Node) *diag.Diagnostic
	// Current gives a generated CRD as its Go markers now have it, with a note if the two differ. It may be nil.
	Current func(doc *source.Document, isRendered bool) (*source.Document, string)
}

// FormatOf returns the format of a test document, or nil for any other document.
func FormatOf(formats []Format, doc *source.Document) *Format {
	if i := slices.IndexFunc(formats, func(format Format) bool { return format.Recognize(doc) }); i >= 0 {
		return &formats[i]
	}
	return nil
}

// Load loads the test documents of a file.
func (e Environment) Load(file *source.File) []*Suite {
	var suites []*Suite
	names := map[string]*source.Node{}
	for _, doc := range file.Documents() {
		switch format := FormatOf(e.Formats, doc); {
		case format == nil && len(suites) > 0 && doc.Err == nil && doc.APIVersion == "" && doc.Kind == "":
			const message = "the `---` above ends the test, so what follows never runs: remove it, " +
				"or start a new test with `apiVersion` and `kind`"
			suites = append(suites, &Suite{Doc: doc, Problems: []Failure{{Location: doc.Root.Head(), Message: message}}})
		case format == nil && (len(suites) == 0 || doc.Err == nil):
		case doc.Err != nil:
			suites = append(suites, &Suite{Doc: doc, Problems: []Failure{{Location: doc.Err.Location, Message: doc.Err.Message}}})
		default:
			l := &Loader{Environment: e, Doc: doc, names: names}
			for _, twins := range doc.Duplicates {
				l.Problemf(twins.Second, "the key `%s` is given twice, so the first value, on line %d, would be lost",
					twins.Second.Text, twins.First.Line())
			}
			if doc.Templated() {
				l.Problemf(doc.Root,
					"a test file cannot be a template: move it out of the chart's templates/, or put quotes around text that has {{")
			}
			suites = append(suites, format.Load(l))
		}
	}
	return suites
}

// Loader reads one test document and the files that it names, and gathers what is wrong with them.
type Loader struct {
	Environment
	Doc *source.Document

	problems []Failure
	toRender []string
	names    map[string]*source.Node // of the file's cases so far
	madeUp   map[string]int          // how often each name was numbered
	// namedBy has, for each *source.File that was read, the *source.Node of the first path that led to it.
	// Rendered files are added while cases run.
	namedBy sync.Map
}

// Numbered makes a case's name unique, for a format in which it need not be.
func (l *Loader) Numbered(name string) string {
	if l.madeUp == nil {
		l.madeUp = map[string]int{}
	}
	if l.madeUp[name]++; l.madeUp[name] > 1 {
		return fmt.Sprintf("%s (%d)", name, l.madeUp[name])
	}
	return name
}

// Problemf records a problem.
func (l *Loader) Problemf(at *source.Node, format string, args ...any) {
	l.problems = append(l.problems, Failf(at, format, args...))
}

// Report records mistakes as problems, and reports whether there were none.
func (l *Loader) Report(mistakes ...shape.Mistake) bool {
	for _, mistake := range mistakes {
		l.problems = append(l.problems, Failure{Location: mistake.Node.Head(), Message: mistake.Message, Fixes: mistake.Fixes})
	}
	return len(mistakes) == 0
}

// Check records where a node, which messages call name, departs from a schema, and reports whether it is sound.
func (l *Loader) Check(node *source.Node, name string, schema *shape.Schema) bool {
	return l.Report(shape.Check(node, name, schema)...)
}

// CheckHeader is Check for the document, less its cases, whose mistakes are their own.
func (l *Loader) CheckHeader(schema *shape.Schema) bool {
	return l.Check(l.Doc.Root, "a test file", shape.Shallow(schema, "cases"))
}

// TakeProblems returns the problems that were recorded since it was last called.
func (l *Loader) TakeProblems() []Failure {
	problems := l.problems
	l.problems = nil
	return problems
}

// Suite finishes a document that has a list `cases` of named cases. The problems so far are the document's.
// Unless it has some, load is called for each case that fits the schema: it sets Run, and records the case's problems.
func (l *Loader) Suite(schema *shape.Schema, load func(*Case)) *Suite {
	cases := l.Doc.Root.Get("cases")
	loaded := &Suite{Doc: l.Doc}
	if cases != nil && cases.Kind != source.Mapping && cases.Str() == "" && len(cases.Items()) == 0 {
		loaded.LacksOnlyCases = len(l.problems) == 0
		l.Problemf(cases, "the test has no cases")
	}
	loaded.Problems = l.TakeProblems()
	for i, node := range cases.Items() {
		c := &Case{Name: node.Get("name").Str(), Node: node, Label: node.Get("name")}
		sound := l.Check(node, "a case", schema.Properties["cases"].Items)
		switch first := l.names[c.Name]; {
		case c.Name == "":
			if c.Name, c.Label = fmt.Sprintf("case %d", i+1), node; sound {
				l.Problemf(node.Get("name"), "the case's name is empty")
			}
		case first != nil:
			l.Problemf(c.Label, "the case on line %d is also called %q: names are unique in a file", first.Line(), c.Name)
		default:
			l.names[c.Name] = c.Label
		}
		if sound && len(loaded.Problems) == 0 {
			load(c)
		}
		c.Problems = l.TakeProblems()
		loaded.Cases = append(loaded.Cases, c)
	}
	loaded.Rendered = l.toRender
	return loaded
}

// Blame is the failure of a fault in an object. Where the object is in another file, the failure is on the path that
// named that file, or else on fallback, and links to the fault.
func (l *Loader) Blame(fault, fallback *source.Node, message string) Failure {
	if path, ok := l.namedBy.Load(fault.Doc.Root.Doc.File); ok { // A marker is in the CRD that was named.
		fallback = path.(*source.Node)
	}
	return Elsewhere(fault, fallback, message)
}

// Elsewhere is a failure at fault if that is in the test file, as at is, and else at at, with a link to fault.
func Elsewhere(fault, at *source.Node, message string) Failure {
	if fault.Doc.File == at.Doc.File {
		return Failure{Location: fault.Head(), Message: message}
	}
	return Failure{Location: at.Head(), Message: message, Related: []diag.Related{{Location: fault.Head(), Message: "the fault is here"}}}
}

func (l *Loader) dir() string { return filepath.Dir(l.Doc.File.Path) }

// path resolves a path that the test file gives.
func (l *Loader) path(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(l.dir(), filepath.FromSlash(written))
}
