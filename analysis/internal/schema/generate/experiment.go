package main

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// An experiment is the smallest request with an object at one place, and its variations.
type experiment struct {
	resource   *schema.Resource
	at         place
	request    any
	base       *outcome
	variations []variation
	varied     map[int]*outcome
	narrowed   map[string]*experiment
}

func (p prober) newExperiment(at place, variations []variation) *experiment {
	request := place{"metadata", "name"}.with(at.with(nil, map[string]any{}), "a")
	if p.resource.Namespaced {
		request = place{"metadata", "namespace"}.with(request, "a")
	}
	return &experiment{
		resource: p.resource, at: at, request: request, base: probe(p.resource, request),
		variations: variations, varied: map[int]*outcome{}, narrowed: map[string]*experiment{},
	}
}

// given is the experiment with one field of the object set throughout.
func (e *experiment) given(name string, value any) *experiment {
	key := fmt.Sprint(name, "=", value)
	if e.narrowed[key] == nil {
		request := e.at.child(name).with(e.request, value)
		e.narrowed[key] = &experiment{
			resource: e.resource, at: e.at, request: request, base: probe(e.resource, request),
			variations: e.variations, varied: map[int]*outcome{},
		}
	}
	return e.narrowed[key]
}

// forbidden reports whether validation looks no further than that the object may not be there, as with
// a probe of an init container. Such a place goes by what holds of its model elsewhere.
func (e *experiment) forbidden() bool {
	return e.base == nil || slices.ContainsFunc(e.base.errors, func(err *field.Error) bool {
		return err.Type == field.ErrorTypeForbidden && strings.Contains(strings.ToLower(err.Detail), " container") &&
			within(e.at.String(), err.Field)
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
		if _, magic := magicValues[v.at[len(v.at)-1]]; magic {
			// Only a complaint about the value itself counts, not that its older twin, clusterIP, is unset.
			derailed = func(err *field.Error) bool { return err.Field == v.at.child(item).String() }
		}
		if !validOnly || !slices.ContainsFunc(o.newErrors(e.base), derailed) {
			return false
		}
	}
	return true
}
