package admission

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/apis/apps"
	"k8s.io/kubernetes/pkg/apis/autoscaling"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// scalePaths say where a parent keeps what its Scale shows, as a CRD does.
type scalePaths struct{ wanted, observed, selector string }

var workloadScale = scalePaths{wanted: ".spec.replicas", observed: ".status.replicas"}

func isScale(value map[string]any) bool {
	return kube.KindOf(value).GroupKind() == autoscaling.Kind("Scale")
}

// scale updates the parent. Mutation sees the Scale that was sent; validation sees the new parent's.
func (x *exchange) scale(ctx context.Context, object runtime.Object) (runtime.Object, error) {
	if isScale(x.request.OldObject) {
		if err := x.adoptOldScale(); err != nil {
			return nil, inField("oldObject", err)
		}
	}
	old, err := x.main.scaleOf(x.stored)
	if err != nil {
		return nil, inField(x.subjectField, err)
	}
	if err := x.checkUID(object); err != nil {
		return nil, err
	}
	if err := x.mutateWrite(ctx, object, old, x.updateOptions()); err != nil {
		return nil, err
	}
	if x.main.definition == nil {
		if err := x.checkSent(ctx, object); err != nil {
			return nil, err
		}
	}
	sent := object.(*autoscaling.Scale)
	parent, err := x.main.withReplicas(x.stored, map[string]int32{x.main.scale.wanted: sent.Spec.Replicas})
	if err != nil {
		return nil, err
	}
	metadataOf(parent).SetResourceVersion(sent.ResourceVersion)
	if err := x.replaceStored(ctx, x.main, parent); err != nil {
		return nil, err
	}
	scale, err := x.main.scaleOf(parent)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return scale, x.validate(ctx, x.attributes(scale, old, x.updateOptions()))
}

// adoptOldScale makes the parent agree with a Scale that the case gives as `oldObject`.
func (x *exchange) adoptOldScale() error {
	decoded, _, err := x.endpoint.codec.decode(x.request.OldObject)
	if err != nil {
		return err
	}
	old := decoded.(*autoscaling.Scale)
	replicas := map[string]int32{x.main.scale.wanted: old.Spec.Replicas}
	if x.request.OldObject["status"] != nil {
		replicas[x.main.scale.observed] = old.Status.Replicas
	}
	x.stored, err = x.main.withReplicas(x.stored, replicas)
	return err
}

func (e *endpoint) withReplicas(parent runtime.Object, byPath map[string]int32) (runtime.Object, error) {
	value, err := e.encode(parent)
	if err != nil {
		return nil, err
	}
	for path, replicas := range byPath {
		if err := unstructured.SetNestedField(value, int64(replicas), fieldsOf(path)...); err != nil {
			return nil, err
		}
	}
	changed, _, err := e.codec.decode(value)
	return changed, err
}

func (e *endpoint) scaleOf(parent runtime.Object) (*autoscaling.Scale, error) {
	value, err := e.encode(parent)
	if err != nil {
		return nil, err
	}
	wanted, _, err := unstructured.NestedInt64(value, fieldsOf(e.scale.wanted)...)
	if err != nil {
		return nil, err
	}
	observed, _, err := unstructured.NestedInt64(value, fieldsOf(e.scale.observed)...)
	if err != nil {
		return nil, err
	}
	selector, err := e.selectorOf(parent)
	if err != nil {
		return nil, fmt.Errorf("reading the selector: %w", err)
	}
	metadata := metadataOf(parent)
	return &autoscaling.Scale{
		ObjectMeta: metav1.ObjectMeta{
			Name: metadata.GetName(), Namespace: metadata.GetNamespace(), UID: metadata.GetUID(),
			ResourceVersion: metadata.GetResourceVersion(), CreationTimestamp: metadata.GetCreationTimestamp(),
		},
		Spec:   autoscaling.ScaleSpec{Replicas: int32(wanted)},
		Status: autoscaling.ScaleStatus{Replicas: int32(observed), Selector: selector},
	}, nil
}

func (e *endpoint) selectorOf(parent runtime.Object) (string, error) {
	var written *metav1.LabelSelector
	switch parent := parent.(type) {
	case *unstructured.Unstructured:
		text, _, err := unstructured.NestedString(parent.Object, fieldsOf(e.scale.selector)...)
		return text, err
	case *core.ReplicationController:
		return labels.SelectorFromSet(parent.Spec.Selector).String(), nil
	case *apps.Deployment:
		written = parent.Spec.Selector
	case *apps.ReplicaSet:
		written = parent.Spec.Selector
	case *apps.StatefulSet:
		written = parent.Spec.Selector
	}
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return "", err
	}
	return selector.String(), nil
}

func fieldsOf(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }
