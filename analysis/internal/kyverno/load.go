package kyverno

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Load is the engine.Loader of Kyverno's documents.
func Load(doc *source.Document, namespace string) (engine.Part, error) {
	switch doc.GroupKind().Clusterwide() {
	case kinds.KyvernoValidating, kinds.KyvernoMutating:
		return loadPolicy(doc, namespace)
	case kinds.KyvernoException:
		return loadException(doc)
	case kinds.ExternalData:
		return loadExternal(doc)
	case kinds.KyvernoGenerating:
		return engine.NotRun(doc, "preadmit does not generate objects"), nil
	case kinds.KyvernoDeleting:
		return engine.NotRun(doc, "preadmit does not delete objects on a schedule"), nil
	case kinds.KyvernoImages:
		return engine.NotRun(doc, "verifying an image takes a registry"), nil
	case kinds.KyvernoClusterPolicy, kinds.KyvernoPolicy:
		return engine.NotRun(doc, "preadmit runs no JMESPath, patterns or `validate.cel`, only ValidatingPolicy and MutatingPolicy"), nil
	}
	return nil, nil
}

// A compiled is an expression that is ready to run.
type compiled struct {
	policy.Expression
	program cel.Program
}

// compile fails on the first expression that Kyverno would refuse.
func compile(doc *source.Document, copied *policy.Copy) (all []compiled, err error) {
	for _, e := range policy.Compile(copied.Of(admissionHost.Sites(doc)), 0) {
		var program cel.Program
		switch {
		case strings.TrimSpace(e.Text) == "" && e.Is(policy.Message):
			continue
		case len(e.Issues) > 0:
			err = errors.New(e.Issues[0].Message)
		case e.Checked == nil:
			err = errors.New("it is empty, or a template")
		default:
			program, err = interpret.Program(e.Compiled)
		}
		if err != nil {
			return nil, engine.Faultf(e.Node, "Kyverno would refuse the %s %q, as this %s does not compile: %v", doc.Kind, doc.Name,
				e.Role.Name, err)
		}
		all = append(all, compiled{e, program})
	}
	return all, nil
}

func checkAccepted(doc *source.Document) error {
	if errs := validate(doc); len(errs) > 0 {
		return engine.Faultf(doc.Root.Nearest("spec"), "Kyverno would refuse the %s %q: %v", doc.Kind, doc.Name, errs[0])
	}
	return nil
}

// A loadedPolicy is a ValidatingPolicy or a MutatingPolicy.
type loadedPolicy struct {
	*model.Policy
	// namespace is "" for one that holds in all.
	namespace string
	// forms are the policy as it is written, and then its copies.
	forms []*form
}

type form struct {
	*loadedPolicy
	match *v1.MatchResources
	// expressions compiles a copy only once a request is for it.
	expressions func() ([]compiled, error)
}

func loadPolicy(doc *source.Document, namespace string) (engine.Part, error) {
	p := &loadedPolicy{Policy: model.PolicyOf(doc)}
	if mode := modeOf(p.Spec); mode != kubernetesMode && mode != jsonMode {
		return engine.NotRun(doc, "it is for Kyverno's authorization server"), nil
	}
	if err := checkAccepted(doc); err != nil {
		return nil, err
	}
	p.namespace = p.Namespace(namespace)
	for _, copied := range append([]*policy.Copy{nil}, copiesOf(doc)...) {
		f := &form{p, &v1.MatchResources{}, sync.OnceValues(func() ([]compiled, error) { return compile(doc, copied) })}
		if err := kube.ViaJSON(p.As(copied).Match().Value(), f.match); err != nil {
			return nil, engine.Faultf(p.Match().Node, "Kyverno would refuse the %s %q: %v", doc.Kind, doc.Name, err)
		}
		f.match.MatchPolicy, p.forms = new(v1.Exact), append(p.forms, f)
	}
	_, err := p.forms[0].expressions()
	return p, err
}

// relatedParts are what the other parts of a cluster give a policy.
type relatedParts struct {
	exceptions []*exception
	external   External
	// isCLI is set under `kyverno test`, which has no webhooks to choose the policies that see a request.
	isCLI bool
}

func (p *loadedPolicy) relatedIn(others []engine.Part) *relatedParts {
	related := &relatedParts{}
	for _, other := range others {
		switch other := other.(type) {
		case *exception:
			if other.names(p.Doc) {
				related.exceptions = append(related.exceptions, other)
			}
		case *External:
			related.external.add(other)
		case *CLI:
			related.isCLI = true
			related.external.add(&other.External)
		}
	}
	return related
}

// Programs gives one for the policy, and one for each of its copies.
func (p *loadedPolicy) Programs(others []engine.Part) (programs []*engine.Program, notes []string) {
	related := p.relatedIn(others)
	if cause := p.whyNotCalled(); cause != "" && (!related.isCLI || hasTargets(p.Spec)) {
		return engine.NotRun(p.Doc, cause).Programs(nil)
	}
	if !related.isCLI {
		related.exceptions, notes = unexpired(related.exceptions)
		if p.mayBeHandedOver() {
			notes = append(notes, fmt.Sprintf("Kyverno may hand the policy %s to the API server, whose answer to a failure differs",
				p.Doc.Name))
		}
	}
	for i, f := range p.forms {
		program := &engine.Program{
			Policy: p.Doc, Mutates: p.Mutates(), Match: f.match, MatchNode: p.Match().Node, IsCopy: i > 0, Webhook: p.webhook(),
			Libraries: func(request *engine.Request) map[string]ref.Val {
				return (&run{Request: request, form: f, relatedParts: related}).libraries()
			},
			Run: func(ctx context.Context, request *engine.Request) (engine.Verdict, error) {
				return (&run{Request: request, form: f, relatedParts: related}).answer(ctx)
			},
		}
		programs = append(programs, program)
	}
	return programs, notes
}

// whyNotCalled says why admission does not wait for the policy, or gives "".
func (p *loadedPolicy) whyNotCalled() string {
	switch {
	case hasTargets(p.Spec):
		return "it changes other objects, after the request"
	case modeOf(p.Spec) == jsonMode:
		return "its `evaluation.mode` is JSON, so it sees no request"
	case p.Spec.At("evaluation", "admission", "enabled").Value() == false:
		return "its `evaluation.admission` is off"
	}
	return ""
}

// mayBeHandedOver reports whether the policy asks for a native one in its place, and has no copies to prevent that.
func (p *loadedPolicy) mayBeHandedOver() bool {
	return len(p.forms) == 1 && (isOn(p.Spec, "autogen", "validatingAdmissionPolicy") || isOn(p.Spec, "autogen", "mutatingAdmissionPolicy"))
}

func isOn(spec *source.Node, path ...any) bool {
	return spec.At(path...).Get("enabled").Value() == true
}

func (p *loadedPolicy) webhook() engine.Webhook {
	name, refusal := "vpol", func(_ *engine.Request, told []string) string { return strings.Join(told, "; ") }
	if p.Mutates() {
		name, refusal = "mpol", func(r *engine.Request, told []string) string {
			return fmt.Sprintf("Resource: %s/%s, Kind: %s, Errors: %v", r.Review.Namespace, r.Review.Name, r.Review.Kind.Kind, told)
		}
	}
	if name += ".validate.kyverno.svc-"; p.namespace != "" {
		name = "n" + name
	}
	if p.IgnoresFailure(nil) {
		name += "ignore"
	} else {
		name += "fail"
	}
	return engine.Webhook{Name: name, Refusal: func(r *engine.Request, told []string) *metav1.Status {
		return &metav1.Status{Message: refusal(r, told)}
	}}
}
