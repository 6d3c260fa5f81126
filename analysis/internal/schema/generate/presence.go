package main

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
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
	return slices.MaxFunc([]string{optional, validated, always, nullable}, func(a, b string) int { return counts[a] - counts[b] })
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
	}
	e := p.newExperiment(at, variations)
	for _, f := range fields {
		key := name + "." + f
		path := strings.NewReplacer(item, "[]", entry, "[]").Replace(at.child(f).String())
		if !slices.Contains(handled, path) && !e.forbidden() {
			if p.found[key] == nil {
				p.found[key] = map[string]string{}
			}
			p.found[key][kindKey(p.resource.Kind)+" "+path] = e.judge(f, slices.Contains(model.Required, f))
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

// An experiment is the smallest request with an object at one place, and its variations.
type experiment struct {
	resource   *schema.Resource
	at         place
	request    any
	base       *outcome
	variations []variation
	varied     map[int]*outcome
}

func (p prober) newExperiment(at place, variations []variation) *experiment {
	request := place{"metadata", "name"}.with(at.with(nil, map[string]any{}), "a")
	if p.resource.Namespaced {
		request = place{"metadata", "namespace"}.with(request, "a")
	}
	return &experiment{
		resource: p.resource, at: at, request: request, base: probe(p.resource, request),
		variations: variations, varied: map[int]*outcome{},
	}
}

// forbidden reports whether validation looks no further than that the object may not be there, as with
// a probe of an init container. Such a place goes by what holds of its model elsewhere.
func (e *experiment) forbidden() bool {
	return e.base == nil || slices.ContainsFunc(e.base.errors, func(err *field.Error) bool {
		return err.Type == field.ErrorTypeForbidden && strings.Contains(strings.ToLower(err.Detail), " container") && within(e.at.String(), err.Field)
	})
}

func (e *experiment) judge(name string, required bool) string {
	f := e.at.child(name)
	defaulted := func(o *outcome) bool { return f.in(o.defaulted) != nil || e.at.in(o.defaulted) == nil && o != e.base }
	if e.holds(f, defaulted, false) {
		return always
	}
	insisted := required || e.holds(f, func(o *outcome) bool {
		return f.in(o.prepared) != nil || o.blames(f) || e.at.in(o.prepared) == nil && o != e.base
	}, true)
	object, _ := e.at.in(e.base.defaulted).(map[string]any)
	value, kept := object[name]
	kept = kept && value == nil
	switch {
	case kept && insisted:
		return always
	case kept:
		return nullable
	case insisted:
		return validated
	}
	return optional
}

// holds reports whether a claim about the field f is true of the smallest request and of its variations.
func (e *experiment) holds(f place, claim func(*outcome) bool, validOnly bool) bool {
	if !claim(e.base) {
		return false
	}
	for i, v := range e.variations {
		if within(f.String(), v.at.String()) {
			continue
		}
		o, ok := e.varied[i]
		if !ok {
			o = probe(e.resource, v.at.with(e.request, v.value))
			e.varied[i] = o
		}
		if o == nil || claim(o) {
			continue
		}
		// Validation stops early on a second member of a union or on a bad value, which proves nothing.
		derailed := func(err *field.Error) bool { return err.Field == v.at.String() || within(e.at.String(), err.Field) }
		if !validOnly || !slices.ContainsFunc(o.newErrors(e.base), derailed) {
			return false
		}
	}
	return true
}
