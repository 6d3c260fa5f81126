package admission

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Hosts are those whose expressions the evaluator knows.
var Hosts = slices.Concat(policy.Hosts{model.Host, crd.Host}, kyverno.Hosts)

var loaders = []engine.Loader{kyverno.Load}

// An enginePolicy is a policy that an engine runs, with all its programs.
type enginePolicy struct {
	*hook
	programs []*engine.Program
}

// loadPart gives an entry its Part, if it is an engine's.
func (e *entry) loadPart(namespace string) (err error) {
	if !kinds.Kind(e.kind).IsOfEngine() {
		return nil
	}
	e.Origin = documentOf(e.Object).Root
	for _, load := range loaders {
		if e.part, err = load(e.Origin.Doc, cmp.Or(e.namespace, namespace)); e.part != nil || err != nil {
			break
		}
	}
	return asEngineFault(err)
}

func asEngineFault(err error) error {
	if fault, ok := errors.AsType[*engine.Fault](err); ok {
		return &InvalidError{Node: fault.Node, Message: fault.Message}
	}
	return err
}

// partOf gives nil for a document that is no engine's, or that does not load.
func partOf(doc *source.Document) engine.Part {
	e := &entry{Object: Object{Origin: doc.Root}, identity: identity{kind: schema.GroupKind(doc.GroupKind())}}
	if doc.Err != nil || e.loadPart("") != nil {
		return nil
	}
	return e.part
}

// NotRun says why the evaluator cannot run a document that is an engine's policy. It gives "" for any other document.
// The others are parts that are beside it.
func NotRun(doc *source.Document, others ...engine.Part) string {
	return whyNotRun(partOf(doc), others...)
}

func whyNotRun(part engine.Part, others ...engine.Part) string {
	if part != nil {
		if programs, notes := part.Programs(others); len(programs) == 0 && len(notes) > 0 {
			return notes[0]
		}
	}
	return ""
}

// LooksUp reports whether the expressions of a document may read any object of the cluster.
func LooksUp(doc *source.Document) bool {
	part := partOf(doc)
	return part != nil && part.LooksUp()
}

// Forms gives a policy that the evaluator runs as it is written, and then as each of its copies. Any other document has none.
func Forms(doc *source.Document) (forms []*model.Policy) {
	if !doc.GroupKind().IsRunnablePolicy() || NotRun(doc) != "" {
		return nil
	}
	for _, copied := range append([]*policy.Copy{nil}, Hosts.Copies(doc)...) {
		forms = append(forms, model.PolicyOf(doc).As(copied))
	}
	return forms
}

// linkEngines gives each policy of an engine its programs.
func linkEngines(parts []*entry, more ...engine.Part) (linked []*enginePolicy, notes []string) {
	others := slices.Clip(more)
	for _, e := range parts {
		if !kinds.Kind(e.kind).IsPolicy() {
			others = append(others, e.part)
		}
	}
	underTest := map[*source.Document]bool{}
	for _, e := range parts {
		underTest[e.Origin.Doc] = e.UnderTest
	}
	for _, e := range parts {
		programs, assumed := e.part.Programs(others)
		if notes = append(notes, assumed...); len(programs) > 0 {
			isBoundUnderTest := slices.ContainsFunc(programs, func(p *engine.Program) bool { return underTest[p.Binding] })
			linked = append(linked, &enginePolicy{&hook{entry: e, underTest: e.UnderTest || isBoundUnderTest}, programs})
		}
	}
	return linked, notes
}

// EnginePolicy gives a policy of the cluster that an engine runs, and that an API server alone would not. It may be nil.
func (c *Cluster) EnginePolicy() *source.Document {
	if linked, err := c.hooks(); err == nil && len(linked.engines) > 0 {
		return linked.engines[0].Origin.Doc
	}
	return nil
}

// NotRun says which of the cluster's policies are not run, and why.
func (c *Cluster) NotRun() (notes []string) {
	for _, e := range c.parts() {
		if cause := whyNotRun(e.part); cause != "" {
			notes = append(notes, cause)
		}
	}
	return notes
}

func (c *Cluster) looksUp() bool {
	return slices.ContainsFunc(c.parts(), func(e *entry) bool { return e.part.LooksUp() })
}

func (c *Cluster) parts() []*entry { return c.where(func(e *entry) bool { return e.part != nil }) }
