package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
)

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
