package gator

import (
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/gatekeeper"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var reviewKind = kinds.Kind{Group: admissionv1.GroupName, Kind: "AdmissionReview"}

// request reads a case's object and its inventory, and records what is wrong with them.
func (l *loader) request(node *source.Node) (r engine.Request) {
	doc := l.first(node, "object")
	if doc == nil {
		return r
	}
	object, _ := gatekeeper.AsGator(doc.Root).(map[string]any)
	var err error
	switch count := len(doc.File.Documents()); {
	case count > 1:
		err = fmt.Errorf("it has %d objects, and a case takes one", count)
	case doc.Kind == "":
		err = errors.New("its object has no `kind`")
	case doc.GroupKind() == reviewKind:
		r, err = requestIn(object)
	default:
		// It has no operation, no resource and no user.
		sent := unstructured.Unstructured{Object: object}
		r.Object, r.Review.Kind = object, metav1.GroupVersionKind(sent.GroupVersionKind())
		r.Review.Name, r.Review.Namespace = sent.GetName(), sent.GetNamespace()
	}
	if err != nil {
		l.Problemf(get(node, "object"), "gator cannot use this file: %v", err)
	}
	r.Namespace = l.namespaceIn(get(node, "inventory"), r.Review.Namespace)
	return r
}

// requestIn takes the request of an AdmissionReview as it is written.
func requestIn(object map[string]any) (r engine.Request, _ error) {
	var review admissionv1.AdmissionReview
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object, &review, true); err != nil {
		return r, err
	} else if review.Request == nil {
		return r, errors.New("the review has no `request`")
	}
	written, _ := object["request"].(map[string]any)
	for _, key := range []string{"object", "oldObject", "options"} {
		if part, _ := written[key].(map[string]any); written[key] != nil && kinds.OfObject(part).Kind == "" {
			return r, fmt.Errorf("`request.%s` has no `kind`", key)
		}
	}
	r.Review = *review.Request
	r.Review.Object, r.Review.OldObject = runtime.RawExtension{}, runtime.RawExtension{}
	r.Object, _ = written["object"].(map[string]any)
	r.OldObject, _ = written["oldObject"].(map[string]any)
	if options, isGiven := written["options"].(map[string]any); isGiven {
		r.Review.Options.Object = &unstructured.Unstructured{Object: options}
	}
	switch operation := r.Review.Operation; {
	case r.OldObject == nil && operation == admissionv1.Delete:
		return r, errors.New("a DELETE needs `request.oldObject`")
	case r.OldObject == nil && r.Object == nil:
		return r, errors.New("the request has neither `object` nor `oldObject`")
	case !slices.Contains(model.Operations, string(operation)):
		r.Review.Operation = ""
	}
	return r, nil
}

// namespaceIn finds the last Namespace of a name in some files, or gives nil.
func (l *loader) namespaceIn(paths *source.Node, name string) (found *corev1.Namespace) {
	for _, path := range paths.Items() {
		for _, doc := range l.File(path) {
			if doc.GroupKind() != kinds.Namespace {
				continue
			}
			namespace := &corev1.Namespace{}
			object, _ := gatekeeper.AsGator(doc.Root).(map[string]any)
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object, namespace); err != nil {
				l.Problemf(path, "gator cannot use the Namespace %s: %v", doc.Name, err)
			} else if doc.Name == name && name != "" {
				found = namespace
			}
		}
	}
	return found
}
