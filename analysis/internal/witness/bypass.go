package witness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

// escaping finds a request that breaks a validation, and gives a detour to the same end that breaks none.
func (f finding) escaping(detour func(refused *search.Example) *search.Example) (found *search.Example) {
	rules := []policy.Expression{f.expression}
	if !f.expression.Is(policy.Validation) {
		rules = slices.DeleteFunc(slices.Clone(f.subject.Expressions), func(e policy.Expression) bool { return !e.Is(policy.Validation) })
	}
	for _, rule := range rules {
		aim := search.Going(rule, coverage.Way{Node: rule.Root})
		aim.Accept = func(refused *search.Example) bool {
			if found == nil && refused.Request.Object != nil && refused.Base.Request.Object != nil {
				found = admitted(detour(refused))
			}
			return found != nil
		}
		if f.generator.Find(f.ctx, aim); found != nil {
			break
		}
	}
	return found
}

// admitted gives nil unless an example gets through with no rule broken. It accepts nil.
func admitted(example *search.Example) *search.Example {
	if example == nil || !slices.Contains([]admission.Outcome{admission.Allow, admission.Skip}, example.Trace.Result.Outcome) {
		return nil
	}
	return example
}

// moved gives the refused object with the baseline's containers, and the same with its own first container in another list.
// Both are nil unless the first is admitted, so that the containers are what was refused.
func (f finding) moved(refused *search.Example, list string) (without, with map[string]any) {
	without = runtime.DeepCopyJSON(refused.Request.Object)
	spec, good := sample.PodSpec(without), sample.PodSpec(refused.Base.Request.Object)
	if spec == nil || good == nil {
		return nil, nil
	}
	containers, _ := spec["containers"].([]any)
	changed := slices.IndexFunc(containers, func(c any) bool {
		return !slices.ContainsFunc(good["containers"].([]any), func(other any) bool { return objectdiff.Equal(c, other) })
	})
	spec["containers"] = good["containers"]
	request := refused.Request
	if request.Object = without; changed < 0 || admitted(refused.Instead(f.ctx, request, "")) == nil {
		return nil, nil
	}
	container := maps.Clone(containers[changed].(map[string]any))
	container["name"] = strings.TrimSuffix(list, "Containers")
	with = runtime.DeepCopyJSON(without)
	sample.PodSpec(with)[list] = []any{container}
	return without, with
}

func containerBypass(f finding) *search.Example {
	return f.escaping(func(refused *search.Example) *search.Example {
		request := refused.Request
		if _, request.Object = f.moved(refused, "initContainers"); request.Object != nil {
			if example := admitted(refused.Instead(f.ctx, request,
				"with an init container that it would refuse as a container")); example != nil {
				return example
			}
		}
		return f.asEphemeral(refused)
	})
}

func (f finding) asEphemeral(refused *search.Example) *search.Example {
	request := refused.Request
	request.Operation, request.Subresource = admission.Update, "ephemeralcontainers"
	if request.OldObject, request.Object = f.moved(refused, "ephemeralContainers"); request.Object == nil {
		return nil
	}
	return refused.Instead(f.ctx, request, "with a container that it would otherwise refuse")
}

func subresourceBypass(f finding) *search.Example {
	const title = "with a change that it would otherwise refuse"
	return f.escaping(func(refused *search.Example) *search.Example {
		request, stored := refused.Request, refused.Base.Request.Object
		request.Operation, request.OldObject = admission.Update, stored
		switch {
		case strings.Contains(f.Message, "/ephemeralcontainers"):
			return f.asEphemeral(refused)
		case strings.Contains(f.Message, "/scale"):
			replicas, found, _ := unstructured.NestedFieldNoCopy(request.Object, "spec", "replicas")
			if !found {
				return nil
			}
			request.Subresource, request.Parent, request.OldObject = "scale", stored, nil
			request.Object = map[string]any{
				"apiVersion": "autoscaling/v1", "kind": "Scale", "spec": map[string]any{"replicas": replicas},
				"metadata": map[string]any{"name": refused.Trace.Target.Name},
			}
		case strings.Contains(f.Message, "/resize"):
			request.Subresource = "resize"
		default:
			request.Subresource = "status"
		}
		return refused.Instead(f.ctx, request, title)
	})
}

// immutableBypass gives an update that removes a field, or what holds it, although a rule there refuses to change it.
func immutableBypass(f finding) *search.Example {
	refused := f.generator.Find(f.ctx, search.Going(f.expression, coverage.Way{Node: f.expression.Root}))
	if refused == nil || refused.Request.OldObject == nil {
		return nil
	}
	for self := refused.Self(); len(self) > 0; self = self[:len(self)-1] {
		request := refused.Request
		var err error
		removal := []any{map[string]any{"op": "remove", "path": self.Pointer().String()}}
		if request.Object, err = objectdiff.JSONPatch(request.OldObject, removal); err != nil {
			continue
		}
		example := admitted(refused.Instead(f.ctx, request, fmt.Sprintf("that removes %s", self)))
		if example == nil {
			continue
		}
		if _, remains := refused.Self().Pointer().Lookup(example.Trace.Result.Object); !remains {
			return example
		}
	}
	return nil
}
