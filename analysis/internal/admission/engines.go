package admission

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/gatekeeper"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Hosts are those whose expressions the evaluator knows.
var Hosts = slices.Concat(policy.Hosts{model.Host, crd.Host}, kyverno.Hosts, policy.Hosts{gatekeeper.Host})

var loaders = []engine.Loader{kyverno.Load, gatekeeper.Load}

// An enginePolicy is a policy that an engine runs, with all its programs.
type enginePolicy struct {
	*hook
	programs []*engine.Program
}

func (p *enginePolicy) mutates() bool { return p.programs[0].Mutates }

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
	part := partOf(doc)
	if _, isUnrunnable := part.(engine.Unrunnable); !isUnrunnable && model.PolicyOf(doc).NeedsBinding() {
		return "" // It may yet get one.
	}
	return whyNotRun(part, others)
}

func whyNotRun(part engine.Part, others []engine.Part) string {
	if part != nil {
		if programs, notes := part.Programs(others); len(programs) == 0 && len(notes) > 0 {
			return notes[0]
		}
	}
	return ""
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
	others := slices.Concat(more, besidesPolicies(parts))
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
	return linked, append(notes, strayBindings(parts)...)
}

func besidesPolicies(parts []*entry) (others []engine.Part) {
	for _, e := range parts {
		if !kinds.Kind(e.kind).IsPolicy() {
			others = append(others, e.part)
		}
	}
	return others
}

// strayBindings tells of those whose policy is missing. That is no fault, since it may be one that cannot be run here.
func strayBindings(parts []*entry) (notes []string) {
	has := map[identity]bool{}
	for _, e := range parts {
		has[identity{kind: e.kind, name: e.name}] = true
	}
	for _, e := range parts {
		if b := model.BindingOf(e.Origin.Doc); b != nil && !has[policyOf(b)] {
			notes = append(notes, fmt.Sprintf("the %s constraint %s is not run, since its template is not among the policies",
				b.Doc.Kind, e.name))
		}
	}
	return notes
}

// refusedBinding gives the fault of the first that an engine would not accept, or nil.
func refusedBinding(linked []*enginePolicy) error {
	for _, p := range linked {
		for _, program := range p.programs {
			if program.Fault != nil {
				return asEngineFault(program.Fault)
			}
		}
	}
	return nil
}

// withBinding links the engines again, with a binding that a request brings as its params.
func (c *Cluster) withBinding(linked *hooks, binding *entry) (*hooks, error) {
	parts := slices.DeleteFunc(c.parts(), func(e *entry) bool { return e.identity == binding.identity })
	extended := *linked
	extended.engines, extended.notes = linkEngines(append(parts, binding))
	extended.notes = append(extended.notes, linked.implicitBindingNotes()...)
	if err := refusedBinding(extended.engines); err != nil {
		return nil, invalidField("params", "%v", err)
	}
	return &extended, nil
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
	parts := c.parts()
	others := besidesPolicies(parts)
	for _, e := range parts {
		if cause := whyNotRun(e.part, others); cause != "" {
			notes = append(notes, cause)
		}
	}
	return append(notes, strayBindings(parts)...)
}

func (c *Cluster) looksUp(e *entry) bool {
	return slices.ContainsFunc(c.parts(), func(reader *entry) bool {
		return kyverno.LookupsOf(reader.Origin.Doc).MayFind(kinds.Kind(e.kind), e.name)
	})
}

func (c *Cluster) parts() []*entry { return c.where(func(e *entry) bool { return e.part != nil }) }

// runs reports whether an entry is an engine's, and is neither a policy that cannot be run nor a binding of one.
func (c *Cluster) runs(e *entry) bool {
	if e == nil || e.part == nil {
		return false
	} else if b := model.BindingOf(e.Origin.Doc); b != nil {
		return c.runs(c.entries[policyOf(b)])
	}
	_, isUnrunnable := e.part.(engine.Unrunnable)
	return !isUnrunnable
}

func policyOf(b *model.Binding) identity {
	return identity{kind: schema.GroupKind(b.Doc.GroupKind().Policy()), name: b.Bound()}
}
