package search

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/sample"
)

// The search's own evaluation knows nothing of admission plugins. What follows deals with a full server's, as the evaluator reports them.

// examineIn takes a request for invalid if a plugin refuses it as it is sent.
func examineIn(ctx context.Context, cluster *admission.Cluster, request admission.Request) (*admission.Trace, error) {
	trace, err := cluster.Examine(ctx, request)
	if err == nil && trace.Invalid == nil && trace.Result.By.Plugin != "" && len(trace.Result.Mutations) == 0 {
		// A Pod can have a priority or an overhead only through a class.
		class := map[string]string{"Priority": "spec.priorityClassName", "RuntimeClass": "spec.runtimeClassName"}[trace.Result.By.Plugin]
		complaint := &field.Error{Type: field.ErrorTypeRequired, Field: class, Detail: trace.Result.Message}
		if class != "" { // The plugin's own words change with the value, and so would seem to be fixed by any other.
			complaint.Detail = "needs a class, such as " + strconv.Quote(sample.Name)
		}
		trace.Invalid = field.ErrorList{complaint}
	}
	return trace, err
}

// needsAccount reports whether the ServiceAccount plugin looks at such a request.
func (s *seed) needsAccount() bool {
	return s.generator.cluster.Server() == admission.Full && s.Source == nil && kinds.Kind(s.Kind.GroupKind()) == kinds.Pod &&
		(s.operation == "CREATE" || s.addsEphemeral())
}

func (s *seed) getsToken() bool { return s.needsAccount() && s.operation == "CREATE" }

// withAccount gives a stored Pod the account that it got when it was created, where the plugin asks for that.
func (d *draft) withAccount() *draft {
	at := place{objectRoot, "spec", "serviceAccountName"}
	if _, has := d.get(at); has || !d.needsAccount() || d.getsToken() {
		return d
	}
	pod := runtime.DeepCopyJSON(d.roots[objectRoot].written)
	child(pod, "spec")["serviceAccountName"] = "default"
	return d.withRoot(objectRoot, pod)
}

// prerequisites are the account and the classes that a Pod names, as it is sent or as it is mutated, and that the cluster lacks.
// others are the draft's other objects.
func (d *draft) prerequisites(others []map[string]any) (objects []map[string]any) {
	if !d.needsAccount() {
		return nil
	}
	for _, isMutated := range []bool{false, true} {
		pod := d.seen(objectRoot)
		if isMutated { // Mutations run only once the plugins have found what the Pod names itself.
			pod = d.mutated(slices.Concat(others, objects))
		}
		spec, _ := pod["spec"].(map[string]any)
		add := func(nameField, apiVersion, kind, namespace string, fields map[string]any) {
			name, _ := spec[nameField].(string)
			fields["apiVersion"], fields["kind"], fields["metadata"] = apiVersion, kind, withName(nil, name, namespace)
			isNamesake := func(other map[string]any) bool { return other["kind"] == kind && kube.NameOf(other) == name }
			if name != "" && d.generator.find(kube.KindOf(fields), namespace, name) == nil && !slices.ContainsFunc(objects, isNamesake) {
				objects = append(objects, fields)
			}
		}
		if spec["serviceAccountName"] != "default" {
			add("serviceAccountName", "v1", "ServiceAccount", kube.NamespaceOf(d.roots[objectRoot].written), map[string]any{})
		}
		if class, _ := spec["priorityClassName"].(string); !strings.HasPrefix(class, "system-") {
			const usualPriority = int64(1000)
			fields := map[string]any{"value": usualPriority}
			if !isMutated { // By then the plugin has set these for no class.
				copyAs(fields, "value", spec["priority"])
				copyAs(fields, "preemptionPolicy", spec["preemptionPolicy"])
			}
			add("priorityClassName", "scheduling.k8s.io/v1", "PriorityClass", "", fields)
		}
		fields := map[string]any{"handler": "runc"}
		if spec["overhead"] != nil {
			fields["overhead"] = map[string]any{"podFixed": spec["overhead"]}
		}
		add("runtimeClassName", "node.k8s.io/v1", "RuntimeClass", "", fields)
	}
	return objects
}

func copyAs(fields map[string]any, key string, value any) {
	if value != nil {
		fields[key] = value
	}
}

// mutated gives the object as the policies leave it, or nil if they do not change it.
func (d *draft) mutated(others []map[string]any) map[string]any {
	g := d.generator
	if !slices.ContainsFunc(g.subjects, func(s *Subject) bool { return s.Doc.GroupKind().Mutates() }) {
		return nil
	}
	cluster := g.cluster
	if g.contrast != nil && g.contrast.Doc.GroupKind().Mutates() {
		cluster = g.contrast.Cluster
	}
	cluster, err := withObjects(cluster, others)
	if err != nil {
		return nil
	}
	return cluster.Mutated(context.Background(), d.request()) // cost limits bound it
}

var automount = place{objectRoot, "spec", "automountServiceAccountToken"}

// withoutToken gives the edit that keeps the ServiceAccount plugin from adding a volume and its mounts.
func (s *search) withoutToken(d *draft) drafts {
	if _, isSet := d.get(automount); isSet || !d.getsToken() {
		return these()
	}
	return s.allowed(d, d.set(automount, false))
}

// IsPrerequisite reports whether an object of the example is there only for a plugin to find, and is nothing to other requests.
func (e *Example) IsPrerequisite(object map[string]any) bool {
	kind := kube.KindOf(object)
	return kinds.OfObject(object) != kinds.Namespace && e.generator.cluster.Server().IsSetting(kinds.OfObject(object)) &&
		!slices.ContainsFunc(e.generator.params, func(p *param) bool { return p.kind == kind })
}

// Surprises gives the usual requests that a baseline had to depart from for the server's sake: one that a mutation makes
// invalid, and a Pod that has its token.
func (g *Generator) Surprises(ctx context.Context, subject *Subject) (examples []*Example) {
	for _, base := range g.Baselines(ctx, subject) {
		add := func(d *draft, title string) {
			if usual := g.example(ctx, d); usual != nil && usual.Trace.Result.Outcome != base.Trace.Result.Outcome {
				usual.Title, examples = title, append(examples, usual)
			}
		}
		if base.invalidated != nil {
			add(base.invalidated, "that a mutation makes invalid")
		}
		if mounts, _ := base.get(automount); mounts == false && base.getsToken() {
			add(base.set(automount, absent{}), "with the token volume that the ServiceAccount plugin adds")
		}
	}
	return examples
}
