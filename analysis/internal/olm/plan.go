package olm

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// Property is a fact about a bundle that its catalog supplies.
type Property struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// handling tells how the plan creates a kind that a bundle ships. OLM looks at the kind's name alone.
func handling(kind string) (how ownership, namespaced, supported bool) {
	switch kind {
	case "Secret", "Service", "ConfigMap", "ServiceMonitor", "PrometheusRule",
		"PodDisruptionBudget", "VerticalPodAutoscaler", "NetworkPolicy":
		return byRef, true, true
	case "PriorityClass", "ConsoleYAMLSample", "ConsoleQuickStart", "ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin":
		return byLabels, false, true
	case "ServiceAccount", "Role", "RoleBinding", "Subscription":
		return unowned, true, true
	case kinds.CRD.Kind, "ClusterRole", "ClusterRoleBinding":
		return unowned, false, true
	}
	return unowned, false, false
}

// typedVersions has the kinds that OLM sends through a typed client, and so in this version whatever the manifest says.
var typedVersions = map[string]string{
	"Secret": "v1", "Service": "v1", "ConfigMap": "v1", "ServiceAccount": "v1", "Subscription": csvAPIVersion,
	"Role": rbacVersion, "RoleBinding": rbacVersion, "ClusterRole": rbacVersion, "ClusterRoleBinding": rbacVersion,
}

// plannedCSV returns the CSV as the plan's first step creates it.
func (b *Bundle) plannedCSV(options Options) (*unstructured.Unstructured, error) {
	properties, err := json.Marshal(struct {
		Properties []Property `json:"properties,omitempty"`
	}{options.Properties})
	if err != nil {
		return nil, err
	}
	c := *b.csv
	c.APIVersion, c.Namespace, c.Spec.Replaces = csvAPIVersion, options.Namespace, options.Replaces
	c.Annotations = labels.Merge(c.Annotations, labels.Set{"operatorframework.io/properties": string(properties)})
	c.claim(&c, unowned)
	object := &unstructured.Unstructured{}
	err = kube.ViaJSON(c, object)
	object.Object = objectdiff.Normalize(object.Object) // the server drops nulls
	return object, err
}

// shipped returns a manifest as the plan creates it, or nil if OLM does not support its kind.
func (c *csv) shipped(manifest map[string]any) (*unstructured.Unstructured, error) {
	kind, _ := manifest["kind"].(string)
	how, namespaced, supported := handling(kind)
	if !supported {
		return nil, nil
	}
	if apiVersion, isTyped := typedVersions[kind]; isTyped {
		manifest = maps.Clone(manifest)
		manifest["apiVersion"] = apiVersion
	}
	value, err := withoutUnknownFields(manifest)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{Object: value}
	object.SetNamespace("")
	if namespaced {
		object.SetNamespace(c.Namespace)
	}
	if kinds.OfObject(object.Object).IsCRD() {
		key, value := alongsideAnnotation(c.Namespace, c.Name)
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{key: value}))
	}
	if kind == "Subscription" {
		markGenerated(object)
	}
	c.claim(object, how)
	return object, nil
}

// withoutUnknownFields returns a copy of a manifest. OLM does not ask for strict decoding, so a stray field is dropped, not refused.
func withoutUnknownFields(manifest map[string]any) (map[string]any, error) {
	kind := kube.KindOf(manifest)
	scheme := kube.Scheme(kind.Group)
	if scheme == nil || !scheme.Recognizes(kind) {
		return runtime.DeepCopyJSON(manifest), nil
	}
	typed, err := scheme.New(kind)
	if err != nil {
		return nil, err
	}
	if err := kube.ViaJSON(manifest, typed); err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
}

// dependencySubscription returns the Subscription that OLM creates for an operator that another one needs.
func (b *Bundle) dependencySubscription(c *csv, catalog string) metav1.Object {
	catalogNamespace, catalogName, _ := strings.Cut(catalog, "/")
	firstChannel, _, _ := strings.Cut(b.annotation("channels.v1"), ",")
	pkg, channel := b.annotation("package.v1"), cmp.Or(b.annotation("channel.default.v1"), firstChannel)
	subscription := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": csvAPIVersion, "kind": "Subscription",
		"metadata": map[string]any{
			"name": strings.Join([]string{pkg, channel, catalogName, catalogNamespace}, "-"), "namespace": c.Namespace,
		},
		"spec": map[string]any{
			"name": pkg, "channel": channel, "source": catalogName, "sourceNamespace": catalogNamespace,
			"startingCSV": c.Name, "installPlanApproval": "Automatic",
		},
	}}
	markGenerated(subscription)
	c.claim(subscription, unowned)
	return subscription
}

// markGenerated gives a Subscription the name of the InstallPlan, which the server makes up.
func markGenerated(subscription metav1.Object) {
	subscription.SetAnnotations(labels.Merge(subscription.GetAnnotations(), labels.Set{"olm.generated-by": kube.GenerateName("install-")}))
}
