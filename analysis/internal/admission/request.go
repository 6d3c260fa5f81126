package admission

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// A route is a request with its defaults filled in, and the endpoints that it reaches.
type route struct {
	Target
	request  Request
	endpoint *endpoint
	main     *endpoint // the resource; the same as endpoint unless a subresource is asked for
	// subject is the stored object that the request is about, if there is one, and subjectField its case field.
	subject      map[string]any
	subjectField string
}

// Target tells where a request goes.
func (c *Cluster) Target(request Request) (Target, error) {
	r, err := c.route(request)
	if err != nil {
		return Target{}, err
	}
	return r.Target, nil
}

func (c *Cluster) route(request Request) (*route, error) {
	r := &route{request: request, subject: request.OldObject, subjectField: "oldObject"}
	r.Subresource, r.User = request.Subresource, request.User.Complete()
	if request.Parent != nil {
		r.subject, r.subjectField = request.Parent, "parent"
	}
	for _, step := range []func(*Cluster) error{r.findEndpoints, r.chooseOperation, r.checkObjects, r.findName} {
		if err := step(c); err != nil {
			return nil, err
		}
	}
	r.Group, r.Version, r.Resource = r.main.resource.Group, r.main.resource.Version, r.main.resource.Resource
	return r, nil
}

func (r *route) findEndpoints(c *Cluster) (err error) {
	object, field := r.request.Object, "object"
	switch {
	case r.Subresource == "" && r.request.Parent != nil:
		return invalidField("parent", "`parent` is for a request to a subresource: give `subresource`, or use `oldObject`")
	case object == nil && r.subject == nil:
		return invalidField("", "a case needs an `object`, an `oldObject` or both")
	case r.Subresource != "" && (r.subject == nil || r.Subresource == "scale" && isScale(r.subject)):
		return invalidField("subresource", "a request to the subresource %s needs `parent`, the stored object that it is about",
			r.Subresource)
	case object == nil || r.Subresource != "":
		object, field = r.subject, r.subjectField
	}
	if r.main, err = c.endpointOf(object); err != nil {
		return inField(field, err)
	}
	if r.main.guessed() && kube.NamespaceOf(r.subject) != "" {
		r.main = guessEndpoint(r.main.kind, true)
	}
	if r.endpoint = r.main; r.Subresource == "" {
		return nil
	}
	if r.endpoint = r.main.child(r.Subresource); r.endpoint != nil {
		return nil
	}
	if suggestion := diag.Suggest(r.Subresource, r.main.children); suggestion != "" {
		return invalidField("subresource", "%s has no subresource %s: did you mean %s?", r.main.path(), r.Subresource, suggestion)
	}
	return invalidField("subresource", "%s has no subresource %s (it has %s)",
		r.main.path(), r.Subresource, cmp.Or(strings.Join(r.main.children, ", "), "none"))
}

func (r *route) chooseOperation(*Cluster) error {
	possible := r.endpoint.operations
	switch r.Operation = r.request.Operation; {
	case len(possible) == 0:
		return invalidField("subresource", "%s can only be read, and admission never sees a read", r.endpoint.path())
	case r.Operation != "":
	case r.Subresource != "":
		r.Operation = possible[0] // a subresource has one
	case r.request.Object == nil:
		r.Operation = Delete
	case r.request.OldObject == nil:
		r.Operation = Create
	default:
		r.Operation = Update
	}
	if slices.Contains(possible, r.Operation) {
		return nil
	}
	var names []string
	for _, operation := range possible {
		names = append(names, string(operation))
	}
	return invalidField("operation", "no client can send %s to %s, which takes %s",
		r.Operation, r.endpoint.path(), strings.Join(names, ", "))
}

func (r *route) checkObjects(*Cluster) error {
	object, old := r.request.Object, r.request.OldObject
	switch {
	case r.Operation == Delete && object != nil:
		return invalidField("object", "a DELETE sends no object: give the stored one as `oldObject`")
	case r.Operation == Delete:
		return nil
	case r.Operation == Create && r.Subresource == "" && old != nil:
		return invalidField("oldObject", "a CREATE has no `oldObject`")
	case r.Operation == Update && r.subject == nil:
		return invalidField("operation", "an UPDATE needs `oldObject`, the stored object")
	case object == nil && r.Operation != Connect:
		return invalidField("", "%s of %s needs an `object`, the %s that the client sends",
			r.Operation, r.endpoint.path(), r.endpoint.kind.Kind)
	case old != nil && r.request.Parent != nil && r.Operation != Update:
		return invalidField("oldObject", "%s of %s has no `oldObject` beside its `parent`", r.Operation, r.endpoint.path())
	}
	want := r.endpoint.kind
	for _, sent := range []struct {
		field string
		value map[string]any
	}{{"object", object}, {"oldObject", old}} {
		got := kube.KindOf(sent.value)
		isSubject := sent.field == r.subjectField
		// The server takes an Eviction in either version.
		if sent.value == nil || isSubject || got == want || got.GroupKind() == want.GroupKind() && r.Subresource == "eviction" {
			continue
		}
		return &InvalidError{Field: sent.field, Path: []any{"kind"},
			Message: r.endpoint.path() + " takes " + describeKind(want) + ", not " + describeKind(got)}
	}
	if r.request.Parent != nil && old != nil && !isScale(old) {
		r.subject, r.subjectField = old, "oldObject"
	}
	return nil
}

func (r *route) findName(c *Cluster) error {
	for _, value := range []map[string]any{r.subject, r.request.OldObject, r.request.Object} {
		name, namespace := kube.NameOf(value), kube.NamespaceOf(value)
		if r.Name = cmp.Or(r.Name, name); name != "" && name != r.Name {
			return &InvalidError{
				Field: "object", Path: []any{"metadata", "name"},
				Message: "one request cannot be about both " + r.Name + " and " + name + ": give the objects the same name",
			}
		}
		if !r.main.namespaced {
			continue
		}
		if r.Namespace = cmp.Or(r.Namespace, namespace); namespace != "" && namespace != r.Namespace {
			return &InvalidError{
				Field: "object", Path: []any{"metadata", "namespace"},
				Message: "one request cannot be in both " + r.Namespace + " and " + namespace + ": give the objects the same namespace",
			}
		}
	}
	if r.main.namespaced {
		r.Namespace = cmp.Or(r.Namespace, r.request.Namespace, c.namespace)
	}
	return nil
}

// admissionNamespace is the namespace in the request's URL. For a Namespace, that is its own name.
func (r *route) admissionNamespace() string {
	if r.main.kind == namespaceKind {
		return r.Name
	}
	return r.Namespace
}

// decodeSent gives the object of the request as the handler has it. An error may be the server's refusal.
func (r *route) decodeSent() (runtime.Object, []string, error) {
	value := r.request.Object
	if value == nil {
		value = map[string]any{"apiVersion": r.endpoint.kind.GroupVersion().String(), "kind": r.endpoint.kind.Kind}
	}
	object, warnings, err := r.endpoint.codec.decode(value)
	if errors.IsBadRequest(err) {
		return nil, nil, err
	}
	if err != nil {
		return nil, nil, inField("object", err)
	}
	if metadata, err := meta.Accessor(object); err == nil {
		metadata.SetNamespace(r.Namespace)
		if r.Subresource != "token" {
			metadata.SetName(r.Name)
		}
	}
	return object, warnings, nil
}

// Complete fills in the default name, and the groups that authentication adds.
func (u User) Complete() User {
	u.Username = cmp.Or(u.Username, "preadmit")
	if namespace, _, err := serviceaccount.SplitUsername(u.Username); err == nil && len(u.Groups) == 0 {
		u.Groups = serviceaccount.MakeGroupNames(namespace)
	}
	if !slices.Contains(u.Groups, user.AllAuthenticated) {
		u.Groups = append(slices.Clip(u.Groups), user.AllAuthenticated)
	}
	return u
}

func (u User) info() user.Info {
	return &user.DefaultInfo{Name: u.Username, UID: u.UID, Groups: u.Groups, Extra: u.Extra}
}
