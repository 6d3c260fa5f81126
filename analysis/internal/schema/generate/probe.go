package main

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	_ "k8s.io/kubernetes/pkg/controlplane" // registers the declarative validation of every group

	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// A place is a path into an object: field names, with item for a list's item and entry for a map's value.
type place []string

const (
	item  = "[0]"
	entry = "[a]"
)

func (p place) child(step string) place { return append(slices.Clip(p), step) }

// String spells the place as validation errors do.
func (p place) String() string { return strings.ReplaceAll(strings.Join(p, "."), ".[", "[") }

// with returns value with leaf put at p, sharing what it does not change.
func (p place) with(value, leaf any) any {
	if len(p) == 0 {
		if value != nil {
			return value
		}
		return leaf
	}
	if p[0] == item {
		return []any{p[1:].with(p[:1].in(value), leaf)}
	}
	object, _ := value.(map[string]any)
	if object = maps.Clone(object); object == nil {
		object = map[string]any{}
	}
	key := strings.Trim(p[0], "[]")
	object[key] = p[1:].with(object[key], leaf)
	return object
}

// in returns what value has at p, or nil.
func (p place) in(value any) any {
	for _, step := range p {
		switch v := value.(type) {
		case map[string]any:
			value = v[strings.Trim(step, "[]")]
		case []any:
			if len(v) == 0 {
				return nil
			}
			value = v[0]
		default:
			return nil
		}
	}
	return value
}

var anyIndex = regexp.MustCompile(`\[\d+\]`)

// outcome is what the server's code makes of one object.
type outcome struct {
	// defaulted is what a mutating policy sees, and prepared what a validating one does.
	defaulted, prepared map[string]any
	errors              field.ErrorList
}

// probe sends an object down the server's create path. It returns nil if the object does not decode.
func probe(r *schema.Resource, value any) *outcome {
	scheme := kube.Scheme(r.Kind.Group)
	external := must(scheme.New(r.Kind))
	if runtime.DefaultUnstructuredConverter.FromUnstructured(value.(map[string]any), external) != nil {
		return nil
	}
	scheme.Default(external)
	internal, err := scheme.ConvertToVersion(external, runtime.InternalGroupVersioner)
	if err != nil {
		return nil
	}
	serialize := func() map[string]any {
		return must(runtime.DefaultUnstructuredConverter.ToUnstructured(must(scheme.ConvertToVersion(internal, r.Kind.GroupVersion()))))
	}
	result := &outcome{defaulted: serialize()}
	if strategy := kube.CreateStrategy(r.Kind.GroupKind()); strategy != nil {
		ctx := request.WithRequestInfo(request.WithNamespace(context.Background(), "a"), &request.RequestInfo{
			IsResourceRequest: true, Verb: "create", APIGroup: r.Group, APIVersion: r.Version, Resource: r.Name,
		})
		strategy.PrepareForCreate(ctx, internal)
		result.errors = validate(ctx, internal, strategy)
		for _, err := range result.errors {
			err.Field = anyIndex.ReplaceAllString(err.Field, item) // A strategy may add items ahead of ours.
		}
		result.prepared = serialize()
	}
	return result
}

// validate finds no fault where a strategy panics for want of a client, so its fields stay optional.
func validate(ctx context.Context, internal runtime.Object, strategy rest.RESTCreateStrategy) field.ErrorList {
	defer func() {
		if cause := recover(); cause != nil {
			unvalidated[fmt.Sprintf("%T", internal)]++
		}
	}()
	return rest.ValidateCreate(ctx, internal, strategy)
}

// unvalidated counts those panics by kind.
var unvalidated = map[string]int{}

// blames reports whether validation objects to what is, or is not, at p.
func (o *outcome) blames(p place) bool {
	return slices.ContainsFunc(o.errors, func(err *field.Error) bool { return within(err.Field, p.String()) })
}

// newErrors are the errors of o that before does not have.
func (o *outcome) newErrors(before *outcome) field.ErrorList {
	identity := func(err *field.Error) string { return fmt.Sprint(err.Type, err.Field, err.Detail) }
	known := map[string]bool{}
	for _, err := range before.errors {
		known[identity(err)] = true
	}
	return slices.DeleteFunc(slices.Clone(o.errors), func(err *field.Error) bool { return known[identity(err)] })
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
