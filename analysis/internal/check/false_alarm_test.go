package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	genericrequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/ocm"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// TestWarningsOnTheCorpusAreTrue looks for a request that bears out each warning; see docs/false-alarms.md.
func TestWarningsOnTheCorpusAreTrue(t *testing.T) {
	seeds := source.NewFile("witnesses.yaml", testenv.Read(t, "testdata/witnesses.yaml")).Documents()
	total, shown := map[diag.Code]int{}, map[diag.Code]int{}
	all, proven := 0, 0
	for _, folder := range []string{"capz", "fleet", "gateway-api", "helm", "kaptest", "kubescape", "ocm", "olm", "openshift"} {
		world := slices.DeleteFunc(corpusFiles(t, folder), isTestFile)
		for _, file := range world {
			for _, doc := range file.Documents() {
				result := Document(t.Context(), doc, world.around(doc.File), Options{})
				for _, d := range result.Diagnostics {
					if d.Severity != diag.Warning {
						continue
					}
					total[d.Code]++
					all++
					if err := (audit{t, doc, world, seeds}).witness(d, result.Flow); err != nil {
						t.Logf("no witness for %s %s: %.600v", d.Location, d.Code, err)
					} else {
						shown[d.Code]++
						proven++
					}
				}
			}
		}
	}
	t.Logf("%d of %d warnings have a witness: %v of %v", proven, all, shown, total)
	if all == 0 || proven*100 < all*95 {
		t.Errorf("only %d of %d warnings have a witness", proven, all)
	}
}

// An audit tries to bear out the warnings on one document.
type audit struct {
	t     *testing.T
	doc   *source.Document
	world files
	seeds []*source.Document
}

func (a audit) witness(d diag.Diagnostic, result *flow.Result) error {
	switch d.Code {
	case diag.UnknownResource:
		return a.matchesNothing(d)
	case diag.ContainerBypass:
		return a.escapesAsInitContainer()
	case diag.LoosePattern:
		return matchesMore(d)
	}
	for _, e := range result.Expressions {
		if !e.Node.Span.Covers(d.Location.Span) {
			continue
		}
		if d.Code == diag.ImmutableBypass {
			return a.dodged(e, d)
		}
		if d.Code == diag.MayFail {
			return failsOnIntegers(e)
		}
		for _, f := range e.Findings {
			if at := e.Location(f.Node.Span).Span; f.Excuse == flow.NoExcuse &&
				at.Start < d.Location.Span.End && d.Location.Span.Start < at.End {
				return a.breaks(e, f)
			}
		}
	}
	return fmt.Errorf("there is no way to test %q", d.Message)
}

// seedsOf lists valid objects of a kind to start from: the least that the schema allows, then those written for it.
func (a audit) seedsOf(kind schema.GVK, typ *schema.Type) []map[string]any {
	least, _ := sample(typ, 0).(map[string]any)
	least["apiVersion"], least["kind"], least["metadata"] = kind.GroupVersion().String(), kind.Kind, map[string]any{"name": "cluster"}
	objects := []map[string]any{least}
	for _, seed := range a.seeds {
		if seed.Kind == kind.Kind && seed.Group() == kind.Group {
			object := runtime.DeepCopyJSON(seed.Value())
			object["apiVersion"] = kind.GroupVersion().String()
			objects = append(objects, object)
		}
	}
	return objects
}

func (a audit) kindOf(e *flow.Expression) (schema.GVK, *schema.Type) {
	spec := a.doc.Root.Get("spec")
	kind := schema.GVK{Group: spec.Get("group").Str(), Version: e.Version.Get("name").Str(), Kind: spec.At("names", "kind").Str()}
	return kind, schema.NewCatalog(func() []*source.Document { return []*source.Document{a.doc} }).Type(kind)
}

func (a audit) admit(request admission.Request, others ...*source.Document) (*admission.Result, error) {
	objects := []admission.Object{{Value: a.doc.Value(), Origin: a.doc.Root, UnderTest: true}}
	for _, other := range others {
		objects = append(objects, admission.Object{Value: other.Value()})
	}
	cluster, err := admission.NewCluster(objects, "default")
	if err != nil {
		return nil, err
	}
	return cluster.Admit(a.t.Context(), request)
}

// breaks builds the request that a finding describes, and has the evaluator confirm that it fails there and only there.
func (a audit) breaks(e *flow.Expression, f *flow.Finding) (err error) {
	var kind schema.GVK
	var typ *schema.Type
	if e.OnSchema() {
		kind, typ = a.kindOf(e)
	} else if kind, typ = f.Subjects[0].Resource.Kind, f.Subjects[0].Type; typ == nil {
		return fmt.Errorf("%s has no schema", kind)
	}
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w, given %+v", err, f.Example)
		}
	}()
	failure := "no such key: " + f.Name
	if f.Problem == flow.Null {
		failure = "got 'types.Null'"
	}
	for _, object := range a.seedsOf(kind, typ) {
		establish(object, typ, f.Example, "object", "self")
		var message string
		switch e.Host {
		case crd.Host:
			request := admission.Request{Object: object}
			if e.Root.Mention("oldSelf") != nil {
				request.OldObject = a.seedsOf(kind, typ)[0]
				establish(request.OldObject, typ, f.Example, "oldSelf")
			}
			message, err = a.refusalByCRD(request)
		case ocm.Host:
			message, err = conditionFailure(e, object)
		default:
			message, err = a.refusalByPolicy(f, object)
		}
		if err == nil && strings.Contains(strings.ToLower(message), strings.ToLower(failure)) {
			return nil
		} else if err == nil {
			err = fmt.Errorf("%v gets %q", object, message)
		}
	}
	return err
}

// refusalByCRD is an error if the CRD has anything against the object but rules that fail to evaluate.
func (a audit) refusalByCRD(request admission.Request) (string, error) {
	result, err := a.admit(request)
	if err != nil {
		return "", err
	}
	complaints := strings.Count(result.Message, ": Invalid value") + strings.Count(result.Message, ": Required value") +
		strings.Count(result.Message, ": Unsupported value") + strings.Count(result.Message, ": Forbidden")
	if complaints != strings.Count(result.Message, "evaluating rule") {
		return "", fmt.Errorf("it is invalid anyway: %s", result.Message)
	}
	return result.Message, nil
}

func (a audit) refusalByPolicy(f *flow.Finding, object map[string]any) (string, error) {
	if err := a.validate(object); err != nil {
		return "", err
	}
	request, crds := admission.Request{Object: object}, a.world.around(a.doc.File).All(kinds.CRD)
	if kind, ok := model.PolicyOf(a.doc).ParamKind(); ok {
		typ := a.world.around(a.doc.File).Catalog.Type(kind)
		request.Params = a.seedsOf(kind, typ)[0]
		establish(request.Params, typ, f.Example, "params")
		if result, err := a.admit(admission.Request{Object: request.Params, Params: request.Params}, crds...); err != nil ||
			!result.Allowed {
			return "", fmt.Errorf("the params are not valid: %v, %v", result, err)
		}
	}
	result, err := a.admit(request, crds...)
	if err != nil {
		return "", err
	}
	return result.Message, nil
}

// validate runs Kubernetes' own validation of a built-in object, which the evaluator leaves out.
func (a audit) validate(object map[string]any) error {
	internal, problems := kube.Decode(object)
	if len(problems) > 0 {
		return fmt.Errorf("%v", problems)
	}
	kind := kube.KindOf(object)
	ctx := genericrequest.WithRequestInfo(genericrequest.WithNamespace(a.t.Context(), "default"),
		&genericrequest.RequestInfo{APIGroup: kind.Group, APIVersion: kind.Version})
	strategy := kube.CreateStrategy(kind.GroupKind())
	strategy.PrepareForCreate(ctx, internal)
	return strategy.Validate(ctx, internal).ToAggregate()
}

func conditionFailure(e *flow.Expression, object map[string]any) (string, error) {
	program, err := e.Env.Program(e.Checked)
	if err != nil {
		return "", err
	}
	_, _, err = program.Eval(map[string]any{"object": object})
	return fmt.Sprint(err), nil
}

// matchesNothing confirms that the policy passes over the object that its rule was evidently meant for.
func (a audit) matchesNothing(d diag.Diagnostic) error {
	meant := (*schema.Catalog)(nil).Match([]string{"*"}, []string{"v1"}, []string{strings.Trim(d.Location.Text(), `"'`)})
	if len(meant) == 0 {
		return fmt.Errorf("no resource is called %s", d.Location.Text())
	}
	value := runtime.DeepCopyJSON(a.doc.Value())
	value["metadata"] = map[string]any{"name": "audited"}
	spec := value["spec"].(map[string]any)
	value["spec"] = map[string]any{
		"matchConstraints": spec["matchConstraints"], "validations": []any{map[string]any{"expression": "false"}},
	}
	cluster, err := admission.NewCluster([]admission.Object{{Value: value, UnderTest: true}}, "default")
	if err != nil {
		return err
	}
	object := a.seedsOf(meant[0].Kind, nil)[0]
	for _, request := range []admission.Request{{Object: object}, {Object: object, OldObject: object}, {OldObject: object}} {
		if result, err := cluster.Admit(a.t.Context(), request); err != nil || result.Outcome != admission.Skip {
			return fmt.Errorf("it matches: %v, %v", result, err)
		}
	}
	return nil
}

// dodged looks for a change that the rule refuses, and that two updates by way of removing a field bring about.
func (a audit) dodged(e *flow.Expression, d diag.Diagnostic) error {
	kind, typ := a.kindOf(e)
	self := stepsToSchema(e)
	update := func(from, to map[string]any) (*admission.Result, error) {
		request := admission.Request{OldObject: from, Object: to}
		if e.Version.At("subresources", "status") != nil && len(self) > 1 && self[1] == "status" {
			request.Subresource = "status"
		}
		return a.admit(request)
	}
	err := fmt.Errorf("the rule refuses none of the changes tried")
	for _, seed := range a.seedsOf(kind, typ) {
		for _, change := range changesAt(seed, typ, self) {
			before, after := change[0], change[1]
			direct, failure := update(before, after)
			if failure != nil || direct.Allowed || !strings.Contains(direct.Message, e.Node.Parent.Get("message").Str()) {
				continue
			}
			for depth := len(self); depth > 1; depth-- {
				if name, ok := self[depth-1].(string); !ok || !strings.Contains(d.Message, "`"+name+"`") {
					continue
				}
				without := runtime.DeepCopyJSON(before)
				establish(without, typ, []flow.Fact{{Steps: self[:depth], Absent: true}}, "self")
				removal, _ := update(before, without)
				restoration, _ := update(without, after)
				if removal != nil && restoration != nil && removal.Allowed && restoration.Allowed {
					return nil
				}
				err = fmt.Errorf("removal gets %v, and restoring %v", messageOf(removal), messageOf(restoration))
			}
		}
	}
	return err
}

func messageOf(result *admission.Result) string {
	if result == nil {
		return "an error"
	}
	return fmt.Sprintf("%q", result.Message)
}
