package scaffold

import (
	"regexp"
	"regexp/syntax"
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
		if _, problems := kube.Decode(minimalObject(nil, resource.Kind)); len(problems) > 0 {
			t.Errorf("%s: %+v", resource.Kind, problems)
		}
	}
}

func TestListedObjectsPassTheServersValidation(t *testing.T) {
	validated := 0
	for _, resource := range (*schema.Catalog)(nil).Resources("*") {
		strategy := kube.CreateStrategy(resource.Kind.GroupKind())
		if builtinBodies()[resource.Kind.Kind] == nil || resource.Subresource != "" ||
			strategy == nil || !slices.Contains(resource.Operations, "CREATE") {
			continue
		}
		object, _ := kube.Decode(minimalObject(nil, resource.Kind))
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

func TestShortMatchMatches(t *testing.T) {
	for _, pattern := range []string{`^[A-Z]{2}-\d+$`, `^(https?)://[^/]+(/.*)?$`, `^([0-9]{1,5}(h|m|s|ms)){1,4}$`, `^(?i)arn:.:\S$`} {
		tree, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		if text := shortMatch(tree); !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("%q does not match %s", text, pattern)
		}
	}
}
