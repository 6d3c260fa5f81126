package admission

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func objects(text string) []Object {
	var all []Object
	for _, doc := range source.NewFile("cluster.yaml", text).Documents() {
		all = append(all, Object{Value: doc.Value(), Origin: doc.Root, UnderTest: true})
	}
	return all
}

func value(text string) map[string]any { return objects(text)[0].Value }

func validatingPolicy(rule, spec string) string {
	return `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
  matchConstraints: {resourceRules: [{operations: ["*"], ` + rule + `}]},
  ` + spec + "}}\n---\n"
}

const (
	anything   = `apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]`
	alwaysTrue = `validations: [{expression: "true"}]`
	webhookCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.example.com}, spec: {
  group: example.com, scope: Cluster, names: {kind: Pool, plural: pools},
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: b}}}},
  versions: [{name: v1, served: true, storage: true, schema: &s {openAPIV3Schema: {type: object}}},
             {name: v2, served: true, storage: false, schema: *s}, {name: v3, served: false, storage: false, schema: *s}]}}
`
)

func TestInvalid(t *testing.T) {
	pod, configMap := value(`{apiVersion: v1, kind: Pod, metadata: {name: a}}`),
		value(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`)
	pool := func(version string) map[string]any {
		return value(`{apiVersion: example.com/` + version + `, kind: Pool, metadata: {name: a}}`)
	}
	tests := []struct {
		name, cluster string
		request       Request
		at, message   string // the case field and path, or the path in the cluster's object
	}{
		{"unknown field", "", Request{Object: value(`{apiVersion: v1, kind: Pod, spec: {containers: [{imag: x}]}}`)},
			"object.spec.containers[0].imag", `unknown field "spec.containers[0].imag"`},
		{"wrong type", "", Request{OldObject: value(`{apiVersion: v1, kind: Pod, spec: {containers: [{name: a}, {args: [1]}]}}`)},
			"oldObject.spec.containers[1].args[0]", "must be a string, not a number"},
		{"no kind", "", Request{Object: value(`{apiVersion: v1}`)}, "object", "needs an apiVersion and a kind"},
		{"misspelt kind", "", Request{Object: value(`{apiVersion: apps/v1, kind: Deploymnet}`)}, "object.kind", "did you mean Deployment?"},
		{"removed version", "", Request{Object: value(`{apiVersion: batch/v1beta1, kind: CronJob}`)}, "object.apiVersion", "use batch/v1"},
		{
			"removed group", "", Request{Object: value(`{apiVersion: extensions/v1beta1, kind: Ingress}`)},
			"object.apiVersion", "use networking.k8s.io/v1",
		},
		{
			"kind of a subresource", "", Request{Object: value(`{apiVersion: policy/v1, kind: Eviction}`)},
			"object.kind", "subresource: eviction",
		},
		{
			"version that a CRD does not serve",
			webhookCRD, Request{Object: pool("v3")}, "object.apiVersion", "does not serve the version v3",
		},
		{"create with an old object", "", Request{Operation: Create, Object: pod, OldObject: pod}, "oldObject", "a CREATE has no"},
		{"update with none", "", Request{Operation: Update, Object: pod}, "operation", "needs `oldObject`"},
		{"delete with an object", "", Request{Operation: Delete, Object: pod}, "object", "sends no object"},
		{"connect to a resource", "", Request{Operation: Connect, Object: pod}, "operation", "no client can send CONNECT to pods"},
		{"create on exec", "", Request{Operation: Create, Subresource: "exec", Parent: pod}, "operation", "which takes CONNECT"},
		{"unknown subresource", "", Request{Subresource: "statsu", Object: pod, OldObject: pod}, "subresource", "did you mean status?"},
		{"subresource that is only read", "", Request{Subresource: "log", Parent: pod}, "subresource", "can only be read"},
		{"subresource with no parent", "", Request{Subresource: "status", Object: pod}, "subresource", "needs `parent`"},
		{"parent with no subresource", "", Request{Object: pod, Parent: pod}, "parent", "give `subresource`"},
		{
			"wrong kind for a subresource", "", Request{Subresource: "eviction", Object: pod, Parent: pod},
			"object.kind", "takes a policy/v1 Eviction",
		},
		{"update to another kind", "", Request{Object: pod, OldObject: configMap}, "oldObject.kind", "cannot be updated to"},
		{"update to another name", "", Request{Object: value(`{apiVersion: v1, kind: Pod, metadata: {name: b}}`), OldObject: pod},
			"object.metadata.name", "both a and b"},
		{"params of another kind", validatingPolicy(anything, alwaysTrue+`, paramKind: {apiVersion: v1, kind: Secret}`),
			Request{Object: pod, Params: configMap}, "params", "takes a v1 Secret"},
		{"policy that does not compile", validatingPolicy(anything, `validations: [{expression: "true"}, {expression: "objet.a"}]`),
			Request{Object: pod}, "spec.validations[1].expression", "undeclared reference to 'objet'"},
		{"variable in a match condition", validatingPolicy(anything,
			alwaysTrue+`, variables: [{name: a, expression: "true"}], matchConditions: [{name: a, expression: variables.a}]`),
			Request{Object: pod}, "spec.matchConditions[0].expression", "undeclared reference to 'variables'"},
		{
			"policy with a bad field", validatingPolicy(anything, alwaysTrue+`, failurePolicy: Maybe`),
			Request{Object: pod}, "spec.failurePolicy", "Unsupported value",
		},
		{"binding with no policy", validatingPolicy(anything, alwaysTrue) +
			`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: b},
  spec: {policyName: other, validationActions: [Deny]}}`,
			Request{Object: pod}, "spec.policyName", "not among the policies"},
		{
			"CRD that the server refuses", strings.Replace(webhookCRD, "scope: Cluster", "scope: Global", 1),
			Request{Object: pod}, "spec.scope", "Unsupported value",
		},
		{"match that needs a conversion webhook",
			validatingPolicy(`apiGroups: [example.com], apiVersions: [v1], resources: [pools]`, alwaysTrue) + webhookCRD,
			Request{Object: pool("v2")}, "object", "needs the conversion webhook"},
		{
			"update that needs one", webhookCRD, Request{Object: pool("v2"), OldObject: pool("v1")},
			"oldObject", "needs the conversion webhook",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			cluster, err := NewCluster(objects(test.cluster), "")
			if err == nil {
				_, err = cluster.Admit(t.Context(), test.request)
			}
			invalid, ok := errors.AsType[*InvalidError](err)
			if !ok {
				t.Fatalf("got %v, want an InvalidError", err)
			}
			at := strings.TrimSuffix(invalid.Field+"."+fieldpath.Path(invalid.Path).AsServer(), ".") + invalid.Node.Path()
			if at != test.at || !strings.Contains(invalid.Message, test.message) {
				t.Errorf("got %s: %s\nwant %s: ...%s...", at, invalid.Message, test.at, test.message)
			}
		})
	}
}

func TestCancellation(t *testing.T) {
	cluster, err := NewCluster(objects(validatingPolicy(anything,
		`failurePolicy: Ignore, validations: [{expression: "lists.range(500).all(a, a >= 0)"}]`)), "")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result, err := cluster.Admit(ctx, Request{Object: value(`{apiVersion: v1, kind: Pod}`)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v, want the context's error", result, err)
	}
}

// unstored are the endpoints that take writes and have no strategy: their handlers keep nothing, or change the parent.
var unstored = []string{
	"bindings", "pods/binding", "pods/eviction", "serviceaccounts/token",
	"deployments/scale", "replicasets/scale", "replicationcontrollers/scale", "statefulsets/scale",
	"localsubjectaccessreviews", "selfsubjectaccessreviews", "selfsubjectreviews",
	"selfsubjectrulesreviews", "subjectaccessreviews", "tokenreviews",
}

// Every operation of every discovered resource must get through, with the emptiest object there is.
func TestEveryResource(t *testing.T) {
	cluster, err := NewCluster(objects(validatingPolicy(`apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"]`, alwaysTrue)), "")
	if err != nil {
		t.Fatal(err)
	}
	blank := func(e *endpoint) map[string]any {
		object := map[string]any{"apiVersion": e.kind.GroupVersion().String(), "kind": e.kind.Kind}
		if !slices.Contains(e.operations, Connect) {
			object["metadata"] = map[string]any{"name": "a"}
		}
		return object
	}
	for _, resource := range builtins.Resources("*") {
		main := builtinEndpoint(builtins.Match([]string{resource.Group}, []string{resource.Version}, []string{resource.Name})[0].Kind)
		e := main
		if resource.Subresource != "" {
			e = main.child(resource.Subresource)
		}
		writes := slices.Contains(e.operations, Create) || slices.Contains(e.operations, Update)
		if writes && (e.strategy() == nil) != slices.Contains(unstored, e.path()) {
			t.Errorf("%s %s needs either a strategy or an entry in unstored", e.resource.GroupVersion(), e.path())
		}
		for _, operation := range e.operations {
			request := Request{Operation: operation, Subresource: e.subresource}
			if operation != Delete {
				request.Object = blank(e)
			}
			if operation != Create || e != main {
				request.OldObject = blank(main)
			}
			if result, err := cluster.Admit(t.Context(), request); err != nil || !result.Allowed {
				t.Errorf("%s %s %s: %+v, %v", operation, e.resource.GroupVersion(), e.path(), result, err)
			}
		}
	}
}

func TestNormalizeKeepsWhatTheExpectationStates(t *testing.T) {
	cluster, _ := NewCluster(nil, "")
	request := Request{Object: value(`{apiVersion: v1, kind: Pod, metadata: {name: a}, status: {phase: Running}}`)}
	for stated, want := range map[string]string{"Running": "Pending", "Failed": "Failed"} {
		got, err := cluster.Normalize(t.Context(), request,
			value(`{apiVersion: v1, kind: Pod, metadata: {name: a}, status: {phase: `+stated+`}}`))
		if err != nil || got["status"].(map[string]any)["phase"] != want {
			t.Errorf("stating %s: got %v, %v, want %s", stated, got["status"], err, want)
		}
	}
}

func BenchmarkAdmit(b *testing.B) {
	cluster, err := NewCluster(objects(validatingPolicy(anything,
		`validations: [{expression: "object.spec.replicas <= 5"},
  {expression: "object.spec.template.spec.containers.all(c, c.image.startsWith('registry/'))"}]`)), "")
	if err != nil {
		b.Fatal(err)
	}
	request := Request{Object: value(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: registry/app}]}}}}`)}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := cluster.Admit(b.Context(), request); err != nil {
			b.Fatal(err)
		}
	}
}
