package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Load is the engine.Loader of Gatekeeper's documents.
func Load(doc *source.Document, _ string) (engine.Part, error) {
	switch kind := doc.GroupKind(); {
	case kind.IsConstraint():
		return &constraint{Binding: model.BindingOf(doc)}, nil
	case kind != kinds.ConstraintTemplate:
		return nil, nil
	case model.CodeOf(doc) == nil:
		return engine.NotRun(doc, "it has only Rego, and preadmit runs only CEL"), nil
	}
	t, err := loadTemplate(doc)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// A template is one that has CEL. Gatekeeper accepts it even if that does not compile.
type template struct {
	*model.Policy
	validator func() validating.Validator
	// schemas has one for each reading.
	schemas cache.Memo
}

func loadTemplate(doc *source.Document) (*template, error) {
	t := &template{Policy: model.PolicyOf(doc)}
	const refused = "Gatekeeper would refuse the %s %q: %v"
	if errs := validate(doc); len(errs) > 0 {
		return nil, engine.Faultf(doc.Root.Nearest(fieldpath.Parse(doc.Value(), errs[0].Field)...), refused, doc.Kind, doc.Name, errs[0])
	}
	written, err := decodeSource(t.Spec)
	if err != nil {
		return nil, engine.Faultf(t.Spec, refused, doc.Kind, doc.Name, err)
	}
	t.validator = sync.OnceValue(func() validating.Validator { return assemble(doc, written) })
	return t, nil
}

func decodeSource(node *source.Node) (written *celSource, err error) {
	fields, isMapping := node.Value().(map[string]any)
	if !isMapping {
		return nil, errors.New("`source` must be a mapping")
	}
	written = &celSource{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, written); err != nil {
		return nil, fmt.Errorf("a value in `source` has the wrong type, which `preadmit lint` points at: %w", err)
	}
	return written, nil
}

// accept gives a constraint as the expressions see it, or else what is wrong with it.
func (t *template) accept(doc *source.Document, isGator bool) (map[string]any, []refusal) {
	s := cache.Once(&t.schemas, isGator, func() *constraintSchema {
		read := asKubectl
		if isGator {
			read = AsGator
		}
		s, _ := constraintSchemaOf(t.Doc, read)
		return s
	})
	if s == nil {
		return nil, []refusal{{node: doc.Root.Get("kind"), message: "the schema of its template is not valid"}}
	}
	return s.accept(doc, t.BindingKind().Kind, isGator)
}

// Programs gives one for each of its constraints.
func (t *template) Programs(others []engine.Part) (programs []*engine.Program, notes []string) {
	isGator := slices.Contains(others, engine.Part(Gator{}))
	for _, other := range others {
		if c, ok := other.(*constraint); ok && c.Bound() == t.Doc.Name {
			programs = append(programs, c.programOf(t, isGator))
		}
	}
	if programs == nil {
		return engine.NotRun(t.Doc, "no "+t.BindingKind().Kind+" constraint is among the policies").Programs(nil)
	}
	return programs, nil
}

type constraint struct {
	*model.Binding
	// programs spares each cluster that has it the checking.
	programs cache.Memo
}

// Programs gives none: its template has them.
func (*constraint) Programs([]engine.Part) ([]*engine.Program, []string) { return nil, nil }

func (c *constraint) programOf(t *template, isGator bool) *engine.Program {
	return cache.Once(&c.programs, [2]any{t, isGator}, func() *engine.Program {
		value, refusals := t.accept(c.Doc, isGator)
		b := &bound{t, c.Binding, &unstructured.Unstructured{Object: value}, isGator}
		program := &engine.Program{Policy: t.Doc, Binding: c.Doc, Webhook: webhook, Run: b.run}
		if len(refusals) > 0 {
			program.Fault = refusals[0].fault()
			program.Run = func(context.Context, *engine.Request) (engine.Verdict, error) { return engine.Verdict{}, program.Fault }
		}
		return program
	})
}

var webhook = engine.Webhook{Name: model.AtWebhook, Refusal: func(_ *engine.Request, told []string) *metav1.Status {
	return &metav1.Status{Code: 403, Reason: metav1.StatusReasonForbidden, Message: strings.Join(told, "\n")}
}}
