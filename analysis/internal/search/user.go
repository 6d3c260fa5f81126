package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/preadmit/preadmit/analysis/internal/admission"
)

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

// An access is a question to the authorizer.
type access struct {
	Group, Resource, Subresource, Namespace, Name string
	Path, Verb                                    string
	// User is empty for the sender of the request.
	User string
}

func (d *draft) requestAccess() *access {
	name, _ := d.read(place{requestRoot, "name"}, false).text()
	return &access{Group: d.Group, Resource: d.Name, Subresource: d.Subresource, Namespace: d.namespace(), Name: name}
}

// ask takes a question one call further.
func (d *draft) ask(function string, question access, operands []value) value {
	var words []string
	for _, operand := range operands {
		word, ok := operand.text()
		if words = append(words, word); !ok {
			return failure("no text: %v", operand.Val)
		}
	}
	fields := map[string]*string{
		"group": &question.Group, "resource": &question.Resource, "subresource": &question.Subresource,
		"namespace": &question.Namespace, "name": &question.Name, "path": &question.Path, "check": &question.Verb,
	}
	switch {
	case fields[function] != nil && len(words) == 1:
		*fields[function] = words[0]
	case function == "serviceAccount" && len(words) == 2:
		question.User = serviceaccount.MakeUsername(words[0], words[1])
	case function == "allowed":
		isMaster := question.User == "" && slices.Contains(d.user().Groups, user.SystemPrivilegedGroup)
		return constant(types.Bool(isMaster || slices.Contains(d.grants, question)))
	case function == "errored":
		return constant(types.False)
	case function == "reason" || function == "error":
		return constant(types.String(""))
	}
	return value{Val: types.NullValue, question: &question}
}

func (d *draft) withAccessToggled(question *access) *draft {
	if question == nil {
		return nil
	}
	grants := slices.DeleteFunc(slices.Clone(d.grants), func(granted access) bool { return granted == *question })
	if len(grants) == len(d.grants) {
		grants = append(grants, *question)
	}
	return &draft{seed: d.seed, roots: d.roots, grants: grants}
}

// roles are the RBAC objects that give the grants.
func (d *draft) roles() (objects []map[string]any) {
	const group = "rbac.authorization.k8s.io"
	for i, granted := range d.grants {
		rule := map[string]any{"verbs": []any{granted.Verb}}
		if granted.Path != "" {
			rule["nonResourceURLs"] = []any{granted.Path}
		} else {
			resource := granted.Resource
			if granted.Subresource != "" {
				resource += "/" + granted.Subresource
			}
			rule["apiGroups"], rule["resources"] = []any{granted.Group}, []any{resource}
		}
		name := fmt.Sprint("grant-", i+1)
		objects = append(objects,
			map[string]any{
				"apiVersion": group + "/v1", "kind": "ClusterRole", "metadata": map[string]any{"name": name}, "rules": []any{rule},
			},
			map[string]any{
				"apiVersion": group + "/v1", "kind": "ClusterRoleBinding", "metadata": map[string]any{"name": name},
				"roleRef":  map[string]any{"apiGroup": group, "kind": "ClusterRole", "name": name},
				"subjects": []any{map[string]any{"kind": "User", "name": cmp.Or(granted.User, d.user().Complete().Username)}},
			})
	}
	return objects
}
