package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// OpenAPI does not say which fields are always there, so the server's own code
// is asked. For each object in a kind, the smallest request that has that object
// is defaulted, prepared and validated. A field is "always" there if it comes
// out of defaulting, and "validated" if it comes out of the strategy or
// validation misses it. Either must stay so when any one field beside it or
// beside one of its ancestors is set: a Deployment's rollingUpdate is defaulted,
// but not under `type: Recreate`.
const (
	optional  = "optional"
	validated = "validated"
	always    = "always"
	// nullable fields are never omitted, and are null when they are not set.
	nullable = "nullable"
)

// handled are filled in by the request handlers, for which the schema package has rules.
var handled = []string{"apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.uid", "metadata.managedFields[].operation"}

// magicValues change what validation asks for, and are in no enum: a headless Service needs no ports.
var magicValues = map[string]any{"clusterIPs": []any{"None"}}

// A variation sets one more field of the smallest request.
type variation struct {
	at    place
	value any
}

type prober struct {
	*api
	resource *schema.Resource
	// found maps "model.field" to the verdict at each "apiVersion kind path" where it is used.
	found map[string]map[string]string
}

func (a *api) presenceRows(resources []*schema.Resource) map[string]string {
	found := map[string]map[string]string{}
	done := map[schema.GVK]bool{}
	for _, r := range resources {
		if !done[r.Kind] {
			done[r.Kind] = true
			p := prober{api: a, resource: r, found: found}
			p.visit(a.kinds[r.Kind], nil, nil, nil)
		}
	}
	rows := map[string]string{}
	for key, verdicts := range found {
		usual := commonest(verdicts)
		if usual != optional {
			rows[key] = usual
		}
		for at, verdict := range verdicts {
			if verdict != usual {
				rows[at] = verdict
			}
		}
	}
	return rows
}

func commonest(verdicts map[string]string) string {
	counts := map[string]int{}
	for _, verdict := range verdicts {
		counts[verdict]++
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
}

// visit judges the fields of the model at a place, then those of the objects below it.
func (p prober) visit(name string, at place, ancestors []string, variations []variation) {
	model := p.models[name]
	if len(model.Properties) == 0 || slices.Contains(ancestors, name) {
		return
	}
	fields := slices.Sorted(maps.Keys(model.Properties))
	variations = slices.Clip(variations)
	for _, f := range fields {
		property := model.Properties[f]
		for _, value := range p.samples(&property) {
			variations = append(variations, variation{at.child(f), value})
		}
		if value, ok := magicValues[f]; ok {
			variations = append(variations, variation{at.child(f), value})
		}
	}
	e := p.newExperiment(at, variations)
	for _, f := range fields {
		key := name + "." + f
		path := strings.NewReplacer(item, "[]", entry, "[]").Replace(at.child(f).String())
		if !slices.Contains(handled, path) && !e.forbidden() {
			verdict := e.judge(f, slices.Contains(model.Required, f))
			p.record(key, path, verdict)
			if verdict == optional {
				p.record(key+" if", path+" if", p.implications(e, model, f))
			}
		}

		property := model.Properties[f]
		inner, below := &property, at.child(f)
		for {
			if inner.Items != nil {
				inner, below = inner.Items.Schema, below.child(item)
			} else if inner.AdditionalProperties != nil {
				inner, below = inner.AdditionalProperties.Schema, below.child(entry)
			} else {
				break
			}
		}
		if next := referent(inner); next != "" {
			p.visit(next, below, append(slices.Clip(ancestors), name), variations)
		}
	}
}

func (p prober) record(key, path, verdict string) {
	if p.found[key] == nil {
		p.found[key] = map[string]string{}
	}
	p.found[key][kindKey(p.resource.Kind)+" "+path] = verdict
}

// implications lists the enumerated values of a field's neighbours under which it is certain, as "type=RollingUpdate:always".
func (p prober) implications(e *experiment, model *spec.Schema, name string) string {
	var found []string
	for _, neighbour := range slices.Sorted(maps.Keys(model.Properties)) {
		for _, value := range model.Properties[neighbour].Enum {
			if neighbour == name {
				continue
			}
			if given := e.given(neighbour, value); !given.forbidden() {
				if verdict := given.judge(name, false); verdict == always || verdict == validated {
					found = append(found, fmt.Sprintf("%s=%v:%s", neighbour, value, verdict))
				}
			}
		}
	}
	return cmp.Or(strings.Join(found, " "), optional)
}

// samples are the values worth trying for a field.
func (a *api) samples(s *spec.Schema) []any {
	if name := referent(s); name != "" {
		s = a.models[name]
	}
	switch {
	case len(s.Enum) > 0:
		return s.Enum
	case s.Items != nil:
		var lists []any
		for _, value := range a.samples(s.Items.Schema) {
			lists = append(lists, []any{value})
		}
		return lists
	case s.AdditionalProperties != nil:
		return []any{map[string]any{"a": a.samples(s.AdditionalProperties.Schema)[0]}}
	case s.Properties["metadata"].Default != nil:
		// A claim template with no name would stand in for the volume with no name.
		return []any{map[string]any{"metadata": map[string]any{"name": "b"}}}
	case s.Type.Contains("object"):
		return []any{map[string]any{}}
	case s.Type.Contains("boolean"):
		return []any{true, false}
	case s.Format == "date-time":
		return []any{"2000-01-01T00:00:00.000000Z"}
	case s.Format == "byte":
		return []any{"YQ=="}
	case s.Type.Contains("string"):
		return []any{"a"}
	}
	return []any{int64(1)}
}
