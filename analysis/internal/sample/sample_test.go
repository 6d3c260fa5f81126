package sample

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	endpoints "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

func TestEveryBuiltInObjectDecodes(t *testing.T) {
	for _, resource := range (*schema.Catalog)(nil).Resources("*") {
		if len(resource.Operations) == 0 {
			continue
		}
		if _, problems := kube.Decode(Object(nil, resource.Kind)); len(problems) > 0 {
			t.Errorf("%s: %+v", resource.Kind, problems)
		}
	}
}

func TestListedObjectsPassTheServersValidation(t *testing.T) {
	validated := 0
	for _, resource := range (*schema.Catalog)(nil).Resources("*") {
		strategy := kube.CreateStrategy(resource.Kind.GroupKind())
		if builtinKinds()[resource.Kind.Kind] == nil || resource.Subresource != "" ||
			strategy == nil || !slices.Contains(resource.Operations, "CREATE") {
			continue
		}
		object, _ := kube.Decode(Object(nil, resource.Kind))
		accessor, err := meta.Accessor(object)
		if err != nil {
			t.Fatal(err)
		}
		rest.FillObjectMetaSystemFields(accessor)
		ctx := endpoints.WithRequestInfo(t.Context(),
			&endpoints.RequestInfo{APIGroup: resource.Group, APIVersion: resource.Version, Resource: resource.Name})
		if resource.Namespaced {
			accessor.SetNamespace("default")
		}
		strategy.PrepareForCreate(ctx, object)
		if problems := strategy.Validate(ctx, object); len(problems) > 0 {
			t.Errorf("%s: %v", resource.Kind, problems)
		}
		validated++
	}
	if validated < 25 {
		t.Errorf("only %d kinds were validated", validated)
	}
}

func TestAPatternGivesSeveralMatches(t *testing.T) {
	for _, pattern := range []string{`^[A-Z]{2}-\d+$`, `^(https?)://[^/]+(/.*)?$`, `^([0-9]{1,5}(h|m|s|ms)){1,4}$`, `^(?i)arn:.:\S$`} {
		if len(Matches(pattern)) < 2 {
			t.Errorf("%s has only %q", pattern, Matches(pattern))
		}
	}
}

func TestEveryListedPartIsUsedAndDecodes(t *testing.T) {
	used := map[string]bool{}
	var visit func(kind schema.GVK, typ *schema.Type, wrap func(any) any)
	visit = func(kind schema.GVK, typ *schema.Type, wrap func(any) any) {
		if part := builtinPart(typ); part != nil {
			used[fmt.Sprint(part)] = true
			object := wrap(part).(map[string]any)
			object["apiVersion"], object["kind"] = kind.ToAPIVersionAndKind()
			if _, problems := kube.Decode(object); len(problems) > 0 {
				t.Errorf("%s %s: %+v", kind.Kind, typ.Path, problems)
			}
		}
		if typ.Kind == schema.List {
			visit(kind, typ.Elem(), func(item any) any { return wrap([]any{item}) })
		}
		for _, field := range typ.Fields() {
			visit(kind, field.Type(), func(value any) any { return wrap(map[string]any{field.JSONName: value}) })
		}
	}
	var builtin *schema.Catalog
	for _, r := range builtin.Match([]string{"", "apps", "networking.k8s.io", "rbac.authorization.k8s.io"}, []string{"v1"}, []string{"*"}) {
		visit(r.Kind, builtin.Type(r.Kind), func(root any) any { return root })
	}
	for key, part := range builtinParts() {
		if !used[fmt.Sprint(part)] {
			t.Errorf("no field takes the part %s", key)
		}
	}
}
