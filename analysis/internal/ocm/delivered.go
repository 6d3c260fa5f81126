package ocm

import (
	"encoding/base64"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// A delivery is a manifest as it stands once the agent has applied it, and the means to make its later states.
type delivery struct {
	liveObject
	// editor is nil if no server could store the manifest.
	editor *search.Editor
	// unread are the fields that the server adds and no rule mentions, which would only make a test longer.
	unread []fieldpath.Pointer
}

// deliver makes a manifest what it is in a cluster where an entry matches it.
func (s *testSuite) deliver(m Manifest, entry Entry) delivery {
	written, _ := m.Node.Value().(map[string]any)
	object := unstructured.Unstructured{Object: kube.WithoutUnknownFields(runtime.DeepCopyJSON(written))}
	if m.ofAddOn {
		object.Object, _ = filledIn(object.Object).(map[string]any)
		id := identityOf(entry.Node)
		if !strings.Contains(id.Name, "*") {
			object.SetName(id.Name)
		}
		if !strings.Contains(id.Namespace, "*") {
			object.SetNamespace(id.Namespace)
		}
	}
	withoutSecrets(object.Object)
	d := delivery{liveObject: liveObject{s.cluster.Identify(object.Object), object.Object}}
	var crds []admission.Object
	if m.Resource != nil && m.Resource.Source != nil && m.Resource.Source.GroupKind().IsCRD() {
		crds = append(crds, admission.Object{Value: m.Resource.Source.Value()})
	}
	cluster, err := admission.NewCluster(crds, "")
	if err != nil {
		return d
	}
	stored, err := cluster.AsStored(d.value, sample.Name)
	if err != nil {
		return d
	}
	rules := fmt.Sprint(entry.Get("conditionRules").Value())
	for _, change := range objectdiff.Diff(d.value, stored) {
		name := fmt.Sprint(change.Path[len(change.Path)-1])
		if change.Kind == objectdiff.Added && change.Path[0] != "status" && !strings.Contains(rules, name) {
			d.unread = append(d.unread, change.Path.Pointer())
		}
	}
	d.value, d.editor = d.tidy(stored), search.NewEditor(cluster, m.Kind, m.Type)
	return d
}

// tidy gives a stored object as a test is to have it. It gets no namespace that its manifest lacks, since identifiers go by that.
func (d delivery) tidy(stored map[string]any) map[string]any {
	object := unstructured.Unstructured{Object: objectdiff.Without(objectdiff.WithoutNulls(stored).(map[string]any), d.unread...)}
	object.SetNamespace(d.Namespace)
	return object.Object
}

// filledIn gives each variable of an add-on's manifest a value.
func filledIn(value any) any {
	switch value := value.(type) {
	case string:
		return variable().ReplaceAllLiteralString(strings.ReplaceAll(value, "{{CLUSTER_NAME}}", "cluster1"), sample.Name)
	case map[string]any:
		for key, field := range value {
			value[key] = filledIn(field)
		}
	case []any:
		for i, item := range value {
			value[i] = filledIn(item)
		}
	}
	return value
}

// withoutSecrets keeps a Secret's values from being copied into a test.
func withoutSecrets(object map[string]any) {
	mask := secret.Of(object)
	standIns := map[string]string{"data": base64.StdEncoding.EncodeToString([]byte(sample.Name)), "stringData": sample.Name}
	for field, standIn := range standIns {
		values, _ := object[field].(map[string]any)
		for key := range values {
			if mask.At(field, key) == secret.Hidden {
				values[key] = standIn
			}
		}
	}
}
