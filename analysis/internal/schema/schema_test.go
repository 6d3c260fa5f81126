package schema

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v0, served: false}
    - name: v1
      subresources: {status: {}, scale: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, default: {}}
            spec:
              type: object
              required: [size, owner]
              properties:
                size: {type: integer, description: How big.}
                owner: {type: string, nullable: true}
                mode: {type: string, default: fast}
                due: {type: string, format: date-time}
                max-age: {type: string, format: duration}
                namespace: {type: string}
                port: {x-kubernetes-int-or-string: true}
                free: {x-kubernetes-preserve-unknown-fields: true}
                inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                keys: {type: array, items: {type: object, additionalProperties: {type: string, format: byte}}}
`

const gadgets = `{"openapi": "3.0.0",
"paths": {"/apis/example.org/v1/namespaces/{namespace}/gadgets": {"post": {"x-kubernetes-action": "post",
  "x-kubernetes-group-version-kind": {"group": "example.org", "version": "v1", "kind": "Gadget"}}}},
"components": {"schemas": {
  "org.example.v1.Gadget": {"type": "object",
      "x-kubernetes-group-version-kind": [{"group": "example.org", "version": "v1", "kind": "Gadget"}],
    "properties": {"spec": {"allOf": [{"$ref": "#/components/schemas/org.example.v1.Spec"}]}}},
  "org.example.v1.Spec": {"type": "object", "properties": {"next": {"$ref": "#/components/schemas/org.example.v1.Spec"}}}}}}`

func catalogOf(texts ...string) *Catalog {
	return NewCatalog(func() []*source.Document {
		var docs []*source.Document
		for _, text := range texts {
			docs = append(docs, source.NewFile("schema.yaml", text).Documents()...)
		}
		return docs
	})
}

func fieldAt(t *Type, path string) *Field {
	var f *Field
	for step := range strings.SplitSeq(path, ".") {
		f = t.Field(strings.TrimRight(step, "[]"))
		t = f.Type()
		for range strings.Count(step, "[]") {
			t = t.Elem()
		}
	}
	return f
}

// describe gives "type presence", or "none".
func describe(f *Field) string {
	if f == nil {
		return "none"
	}
	text := f.Type().String() + " " + []string{"optional", "stored", "validated", "always"}[f.Presence]
	if f.Type().Nullable {
		text += " nullable"
	}
	return text
}

func TestFields(t *testing.T) {
	catalog := catalogOf(widgets, gadgets)
	crd := source.NewFile("crd.yaml", widgets).Documents()[0]
	roots := map[string]*Type{
		"rule":      new(Catalog).RuleType(crd.Root.At("spec", "versions", 1, "schema", "openAPIV3Schema")),
		"request":   Request(catalog.Match([]string{""}, []string{"v1"}, []string{"nodes"})[0]),
		"namespace": NamespaceObject(),
	}
	for line := range strings.SplitSeq(strings.TrimSpace(`
v1/Pod kind: string always
v1/Pod metadata.name: string validated
v1/Pod metadata.namespace: string always
v1/Pod metadata.resourceVersion: string stored
v1/Pod metadata.creationTimestamp: string validated
v1/Pod metadata.labels: map(string, string) optional
v1/Pod spec.containers: list(Container) always
v1/Pod spec.containers[].image: string validated
v1/Pod spec.containers[].resources.limits: map(string, string) optional
v1/Pod spec.containers[].securityContext: SecurityContext optional
v1/Pod spec.containers[].livenessProbe.httpGet.port: int or string always
v1/Pod spec.initContainers[].livenessProbe.exec.command: list(string) validated
v1/Pod spec.enableServiceLinks: bool always
v1/Pod spec.volumes[].emptyDir: EmptyDirVolumeSource optional
v1/Node metadata.namespace: string optional
v1/Namespace metadata.labels: map(string, string) always
v1/Secret data: map(string, string) optional
v1/Service spec.ports: list(ServicePort) optional
v1/PersistentVolumeClaim spec.resources.requests: map(string, string) validated
v1/PodExecOptions command: list(string) always
apps/v1/Deployment spec.strategy.type: string always
apps/v1/Deployment spec.strategy.rollingUpdate: RollingUpdateDeployment optional
apps/v1/Deployment spec.template.metadata.name: string optional
apps/v1/Deployment spec.template.spec.enableServiceLinks: bool optional
apps/v1/StatefulSet spec.template.spec.volumes[].secret.secretName: string validated
apps/v1/ControllerRevision data: dyn always
batch/v1/Job spec.backoffLimit: int always
batch/v1/Job spec.completions: int optional
batch/v1/CronJob spec.jobTemplate.spec.backoffLimit: int optional
autoscaling/v1/Scale spec.replicas: int optional
rbac.authorization.k8s.io/v1/ClusterRole rules: list(PolicyRule) always nullable
rbac.authorization.k8s.io/v1/ClusterRole rules[].apiGroups: list(string) optional
rbac.authorization.k8s.io/v1/Role rules[].apiGroups: list(string) validated
example.com/v1/Widget metadata.generation: int validated
example.com/v1/Widget metadata.namespace: string optional
example.com/v1/Widget status: object stored
example.com/v1/Widget spec.size: int validated
example.com/v1/Widget spec.owner: string validated nullable
example.com/v1/Widget spec.mode: string always
example.com/v1/Widget spec.due: string optional
example.com/v1/Widget spec.max-age: string optional
example.com/v1/Widget spec.free: dyn optional
example.com/v1/Widget spec.inner.metadata.labels: map(string, string) optional
example.org/v1/Gadget metadata.namespace: string always
example.org/v1/Gadget spec.next.next: Spec optional
rule metadata.name: string always
rule metadata.namespace: none
rule spec.size: int always
rule spec.owner: string optional nullable
rule spec.due: timestamp optional
rule spec.max__dash__age: duration optional
rule spec.__namespace__: string optional
rule spec.namespace: string optional
rule spec.port: int or string optional
rule spec.free: none
rule spec.inner.kind: string always
rule spec.keys: list(map(string, bytes)) optional
request userInfo.groups: list(string) always
request userInfo.extra: map(string, list(string)) optional
request namespace: string optional
request name: string validated
request object: none
namespace metadata.labels: map(string, string) always
namespace metadata.ownerReferences: none`), "\n") {
		place, want, _ := strings.Cut(line, ": ")
		name, path, _ := strings.Cut(place, " ")
		root := roots[name]
		if slash := strings.LastIndex(name, "/"); slash > 0 {
			root = catalog.Type(kubeschema.FromAPIVersionAndKind(name[:slash], name[slash+1:]))
		}
		if got := describe(fieldAt(root, path)); got != want {
			t.Errorf("%s: got %s, want %s", place, got, want)
		}
	}
}

func TestDetails(t *testing.T) {
	pod := (*Catalog)(nil).Type(GVK{Version: "v1", Kind: "Pod"})
	for path, atomic := range map[string]bool{
		"spec.containers": false, "spec.containers[].args": true, "spec.nodeSelector": true, "metadata.labels": false,
	} {
		if got := fieldAt(pod, path).Type().Atomic; got != atomic {
			t.Errorf("%s: Atomic is %v", path, got)
		}
	}
	if doc := fieldAt(pod, "spec.securityContext").Doc(); !strings.HasPrefix(doc, "SecurityContext holds pod-level") {
		t.Errorf("a field that is a reference has lost its description: %q", doc)
	}
	if enum := fieldAt(pod, "spec.restartPolicy").Type().Enum; !slices.Contains(enum, any("Never")) {
		t.Errorf("restartPolicy has the values %v", enum)
	}
	deployment := (*Catalog)(nil).Type(GVK{Group: "apps", Version: "v1", Kind: "Deployment"})
	if got := fieldAt(deployment, "spec.strategy.rollingUpdate").Implications(); !slices.Equal(got,
		[]Implication{{"type", "RollingUpdate", Always}}) {
		t.Errorf("rollingUpdate is there if %v", got)
	}
	service := (*Catalog)(nil).Type(GVK{Version: "v1", Kind: "Service"})
	if got := fieldAt(service, "spec.ports").Implications(); !slices.Equal(got,
		[]Implication{{"type", "LoadBalancer", Validated}, {"type", "NodePort", Validated}}) {
		t.Errorf("a headless Service needs no ports, and they are there if %v", got)
	}
	node := source.NewFile("crd.yaml", widgets).Documents()[0].Root.At("spec", "versions", 1, "schema",
		"openAPIV3Schema", "properties", "spec", "properties", "keys", "items")
	if self := new(Catalog).RuleType(node); self.Path != "spec.keys[]" || self.Node != node {
		t.Errorf("RuleType found %s", self.Path)
	}
}

func TestMatch(t *testing.T) {
	farther := strings.ReplaceAll(widgets, "name: v1", "name: v2")
	catalog := catalogOf(widgets, farther, gadgets)
	for rule, want := range map[string]string{
		"apps v1 deployments/*":   "deployments:Deployment deployments/scale:Scale deployments/status:Deployment",
		"apps v1 deployment":      "",
		" v1 pods/exec":           "pods/exec:PodExecOptions",
		"* * */eviction":          "pods/eviction:Eviction",
		"example.com * widgets/*": "widgets:Widget widgets/scale:Scale widgets/status:Widget",
		"example.org v1 *":        "gadgets:Gadget",
	} {
		parts := strings.Split(rule, " ")
		var got []string
		for _, r := range catalog.Match(parts[:1], parts[1:2], parts[2:]) {
			got = append(got, r.Path()+":"+r.Kind.Kind)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s matches %v, want %s", rule, got, want)
		}
	}
}

func TestBuiltInKindsLoadNoDocuments(t *testing.T) {
	catalog := NewCatalog(func() []*source.Document {
		t.Error("the workspace was read")
		return nil
	})
	for _, r := range catalog.Match([]string{"", "apps"}, []string{"*"}, []string{"*/*"}) {
		if catalog.Type(r.Kind) == nil {
			t.Errorf("%s has no schema", r.Path())
		}
	}
}

func TestEveryRowIsFound(t *testing.T) {
	for _, rows := range []table{kindTable, modelTable, presenceTable} {
		for row := range strings.Lines(string(rows)) {
			key, want, _ := strings.Cut(strings.TrimSuffix(row, "\n"), "\t")
			if got, _ := rows.lookup(key); got != want {
				t.Fatalf("%s: got %.40s", key, got)
			}
			builtinModel(key)
			builtinDoc(key)
		}
	}
}

func TestOpenAPIMakesATypeConverter(t *testing.T) {
	for _, kind := range []GVK{
		{Group: "apps", Version: "v1", Kind: "Deployment"},
		{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
	} {
		converter, err := managedfields.NewTypeConverter(OpenAPI(kind), false)
		if err != nil {
			t.Fatal(err)
		}
		object := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"unknown": true}}}
		object.SetGroupVersionKind(kind)
		if _, err := converter.ObjectToTyped(object); err == nil || !strings.Contains(err.Error(), ".spec.unknown") {
			t.Errorf("%s: got %v", kind.Kind, err)
		}
	}
}
