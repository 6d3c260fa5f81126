package search

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

func (d *draft) namespace() string {
	if !d.Namespaced {
		return ""
	}
	return cmp.Or(kube.NamespaceOf(d.roots[d.subjectRoot()].written), d.generator.namespace)
}

func (d *draft) request() admission.Request {
	written := func(name string) map[string]any {
		if r := d.root(name); r != nil {
			return r.written
		}
		return nil
	}
	request := admission.Request{
		Object: written(objectRoot), OldObject: written(oldRoot), Parent: written(parentRoot),
		Subresource: d.Subresource, User: d.user(), DryRun: written(requestRoot)["dryRun"] == true, Namespace: d.generator.namespace,
	}
	if d.Subresource != "" {
		request.Operation = admission.Operation(d.operation)
	}
	for _, p := range d.generator.params {
		if p.unbound && d.roots[p.root] != nil {
			request.Params = written(p.root)
		}
	}
	return request
}

// clusterObjects are the Namespace and the bound params, where the request looks for them, the RBAC objects, and what plugins need.
func (d *draft) clusterObjects() (objects []map[string]any) {
	if r := d.roots[namespaceRoot]; r != nil {
		namespace := maps.Clone(r.written)
		namespace["metadata"] = withName(metadata(r.written), d.namespace(), "")
		// One that has lost its labels must still take the place of the one that has them.
		hadLabels := d.baseline != nil && len(labelsOf(d.baseline.roots[namespaceRoot])) > 0 ||
			d.generator.find(kube.KindOf(namespace), "", d.namespace()) != nil
		if len(metadata(namespace)) > 1 || len(namespace) > 3 || hadLabels {
			objects = append(objects, namespace)
		}
	}
	for _, p := range d.generator.params {
		if r := d.roots[p.root]; r != nil && !p.unbound && !p.fixed {
			object := maps.Clone(r.written)
			if p.besideRequest && d.Namespaced && d.namespace() != cmp.Or(kube.NamespaceOf(object), d.generator.namespace) {
				object["metadata"] = withName(metadata(r.written), kube.NameOf(object), d.namespace())
			}
			objects = append(objects, object)
		}
	}
	objects = append(objects, d.roles()...)
	return append(objects, d.prerequisites(objects)...)
}

// extraObjects are those that the cluster lacks, or has otherwise.
func (d *draft) extraObjects() []map[string]any {
	return slices.DeleteFunc(d.clusterObjects(), func(object map[string]any) bool { return d.generator.findEqual(object) != nil })
}

// user is who sends the request, as a test would write it.
func (d *draft) user() (sender admission.User) {
	written, _ := d.roots[requestRoot].written["userInfo"].(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(written, &sender) // Each edit fitted the schema.
	sender.Groups = slices.DeleteFunc(sender.Groups, func(group string) bool { return group == user.AllAuthenticated })
	return sender
}

// seenRequest is the variable `request`, less the fields that aliasOf finds elsewhere.
func (d *draft) seenRequest() map[string]any {
	kind := map[string]any{"group": d.Kind.Group, "version": d.Kind.Version, "kind": d.Kind.Kind}
	resource := map[string]any{"group": d.Group, "version": d.Version, "resource": d.Name}
	request := map[string]any{
		"operation": d.operation, "kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource, "dryRun": false,
	}
	if d.Subresource != "" {
		request["subResource"], request["requestSubResource"] = d.Subresource, d.Subresource
	}
	maps.Copy(request, d.roots[requestRoot].written)
	request["userInfo"], _ = runtime.DefaultUnstructuredConverter.ToUnstructured(new(d.user().Complete()))
	return request
}

// aliasOf gives the place in the request's object that another place repeats, or nil.
func (d *draft) aliasOf(at place) place {
	subject := place{d.subjectRoot(), "metadata"}
	switch {
	case len(at) == 2 && at[0] == requestRoot && at[1] == "namespace" && d.isNamespace():
		return subject.Child("name")
	case len(at) == 2 && at[0] == requestRoot && (at[1] == "name" || at[1] == "namespace"):
		return subject.Child(at[1])
	case at[0] == namespaceRoot && isIdentity(at):
		return subject.Child("namespace")
	}
	return nil
}
