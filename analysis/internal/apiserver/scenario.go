package apiserver

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// scenario is a case in the server's terms: what must be in etcd, and the request.
type scenario struct {
	Case
	target  admission.Target
	crds    []map[string]any
	objects []map[string]any // all else that exists
	verdict *Verdict

	records records // the objects as etcd will hold them
	// revision is that of etcd before the request, or 0 until it is sent, and key that of its object.
	revision int64
	key      string
}

func newScenario(ctx context.Context, c Case, verdict *Verdict) (_ *scenario, err error) {
	if c.Request.OmitObject { // the test had no use for the resulting object, but the comparison has
		c.Request.OmitObject = false
		if c.Result, err = c.Cluster.Admit(ctx, c.Request); err != nil {
			return nil, err
		}
	}
	target, err := c.Cluster.Target(c.Request)
	if err != nil {
		return nil, err
	}
	objects, err := c.Cluster.Objects(c.Request)
	if err != nil {
		return nil, err
	}
	s := &scenario{Case: c, target: target, verdict: verdict}
	if target.Namespace != "" {
		// It comes first, so that a Namespace that the cluster lists replaces it.
		s.objects = append(s.objects, newObject("v1", "Namespace", target.Namespace))
	}
	if target.Namespace != "" && s.isFull() {
		account := unstructured.Unstructured{Object: newObject("v1", "ServiceAccount", "default")}
		account.SetNamespace(target.Namespace)
		s.objects = append(s.objects, account.Object)
	}
	for _, object := range objects {
		if kinds.OfObject(object).IsCRD() {
			s.crds = append(s.crds, object)
		} else {
			s.objects = append(s.objects, object)
		}
	}
	return s, nil
}

func (s *scenario) isFull() bool { return s.Cluster.Server() == admission.Full }

// subject returns the stored object that the request is about, if there is one. Like the evaluator's,
// it takes the name and the UID that it does not give from the request.
func (s *scenario) subject() map[string]any {
	given := s.Request.OldObject
	if given == nil || s.target.Subresource == "scale" && s.Request.Parent != nil {
		given = s.Request.Parent
	}
	if given == nil {
		return nil
	}
	subject := unstructured.Unstructured{Object: runtime.DeepCopyJSON(given)}
	subject.SetName(s.target.Name)
	subject.SetUID(cmp.Or(subject.GetUID(), types.UID(text(s.Request.Object, "metadata", "uid"))))
	return subject.Object
}

// resourceKind returns the kind of the resource that the request goes to.
func (s *scenario) resourceKind() schema.GroupVersionKind {
	if s.Request.Object != nil && s.target.Subresource == "" {
		return kube.KindOf(s.Request.Object)
	}
	return kube.KindOf(s.subject())
}

// noteUnsent records an error that concerns this scenario alone, and returns any other.
func (s *scenario) noteUnsent(err error) error {
	if reason, ok := errors.AsType[unsendable](err); ok {
		s.verdict.Unsent = string(reason)
		return nil
	}
	return err
}

func newObject(apiVersion, kind, name string) map[string]any {
	return map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name}}
}

// text returns the string at a path, or "".
func text(object map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(object, path...)
	return value
}
