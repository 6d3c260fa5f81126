package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// readDiscovery reads what a server with every API switched on answers to discovery.
// A resource's most stable version comes first.
func readDiscovery(dir string) []*schema.Resource {
	var resources []*schema.Resource
	for _, file := range must(filepath.Glob(filepath.Join(dir, "api*__v[0-9]*.json"))) {
		var list metav1.APIResourceList
		check(json.Unmarshal(must(os.ReadFile(file)), &list))
		served := must(kubeschema.ParseGroupVersion(list.GroupVersion))
		for _, r := range list.APIResources {
			name, subresource, _ := strings.Cut(r.Name, "/")
			kind := served.WithKind(r.Kind)
			if r.Version != "" {
				kind.Group, kind.Version = r.Group, r.Version
			}
			resources = append(resources, &schema.Resource{
				Group: served.Group, Version: served.Version, Name: name, Subresource: subresource, Kind: kind,
				Namespaced: r.Namespaced, Singular: r.SingularName, ShortNames: r.ShortNames, Operations: operations(r),
			})
		}
	}
	slices.SortStableFunc(resources, func(a, b *schema.Resource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), version.CompareKubeAwareVersionStrings(b.Version, a.Version),
			cmp.Compare(a.Path(), b.Path()))
	})
	return resources
}

func operations(r metav1.APIResource) []string {
	// Whatever the HTTP method, a streaming subresource is admitted as CONNECT, with its options as the object.
	if strings.HasSuffix(r.Kind, "Options") {
		return []string{"CONNECT"}
	}
	var operations []string
	for _, verb := range []string{"create", "update", "delete"} {
		if slices.Contains(r.Verbs, verb) {
			operations = append(operations, strings.ToUpper(verb))
		}
	}
	return operations
}
