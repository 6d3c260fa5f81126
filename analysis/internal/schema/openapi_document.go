package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// addOpenAPI reads a document such as `kubectl get --raw /openapi/v3/apis/GROUP/VERSION` gives.
func (k *customKinds) addOpenAPI(doc *source.Document) {
	root := definition{raw: doc.Value(), node: doc.Root}
	resources := openAPIResources(root.child("paths"), doc)
	for _, r := range resources {
		if !slices.ContainsFunc(builtinResources().byGroup[r.Group], func(b *Resource) bool { return b.Name == r.Name }) {
			k.add(r)
		}
	}
	models := root.child("components").child("schemas")
	for name := range models.raw {
		for _, entry := range models.child(name).list("x-kubernetes-group-version-kind") {
			kind := kindFrom(entry)
			k.addType(kind, func() *Type {
				tr := &tree{custom: true, models: models, resource: resourceOf(resources, kind)}
				return tr.newType(nil, "", definition{raw: map[string]any{"$ref": name}})
			})
		}
	}
}

func kindFrom(value any) GVK {
	raw, _ := value.(map[string]any)
	d := definition{raw: raw}
	return GVK{Group: d.text("group"), Version: d.text("version"), Kind: d.text("kind")}
}

var actionOperations = map[string]string{"post": "CREATE", "put": "UPDATE", "delete": "DELETE", "connect": "CONNECT"}

// openAPIResources reads paths such as /apis/GROUP/VERSION/namespaces/{namespace}/RESOURCE/{name}/SUBRESOURCE.
func openAPIResources(paths definition, doc *source.Document) []*Resource {
	var resources []*Resource
	for _, url := range slices.Sorted(maps.Keys(paths.raw)) {
		local := strings.Replace(url, "/namespaces/{namespace}", "", 1)
		parts := strings.Split(strings.Replace(local, "/{name}", "", 1), "/")
		if len(parts) < 5 || parts[1] != "apis" {
			continue
		}
		for _, method := range []string{"post", "put", "delete"} {
			action := paths.child(url).child(method)
			operation := actionOperations[action.text("x-kubernetes-action")]
			if operation == "" {
				continue
			}
			r := &Resource{
				Group: parts[2], Version: parts[3], Name: parts[4], Subresource: strings.Join(parts[5:], "/"),
				Kind: kindFrom(action.raw["x-kubernetes-group-version-kind"]), Namespaced: local != url, Source: doc,
			}
			i := slices.IndexFunc(resources, func(seen *Resource) bool {
				return seen.GVR() == r.GVR() && seen.Subresource == r.Subresource
			})
			if i < 0 {
				i, resources = len(resources), append(resources, r)
			}
			if !slices.Contains(resources[i].Operations, operation) {
				resources[i].Operations = append(resources[i].Operations, operation)
			}
		}
	}
	return resources
}
