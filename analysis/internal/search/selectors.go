package search

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// otherName is that of a label's value, an object or a namespace that is not the usual one.
const otherName = "other"

// Unselected gives, for each selector of a policy and its binding, a request that it keeps from the policy.
func (g *Generator) Unselected(ctx context.Context, subject *Subject) (examples []*Example) {
	baselines := g.Baselines(ctx, subject)
	if len(baselines) == 0 || baselines[0].Trace.Result.Outcome == admission.Skip {
		return nil
	}
	s, d := g.newSearch(ctx), baselines[0].draft
	s.effort = briefEfforts[0]
	var ways []drafts
	for root, selector := range selectorsOf(d, subject.matches()) {
		ways = append(ways, s.relabelled(d, root, selector))
	}
	for _, way := range append(ways, s.renamed(d, subject.matches())) {
		s.begin()
		for next := range way {
			if example := g.example(ctx, next); example != nil && example.Trace.Result.Outcome == admission.Skip && example.isValid() {
				examples = append(examples, example)
				break
			}
		}
	}
	return examples
}

func (e *Example) isValid() bool { return len(e.Trace.Invalid) == 0 }

// selectorsOf yields those of some matches, each with the root whose labels it looks at.
func selectorsOf(d *draft, matches []model.Match) func(yield func(root string, selector *source.Node) bool) {
	namespace := namespaceRoot
	if d.isNamespace() {
		namespace = d.subjectRoot()
	}
	return func(yield func(string, *source.Node) bool) {
		for _, match := range matches {
			if !yield(d.subjectRoot(), match.ObjectSelector()) || !yield(namespace, match.NamespaceSelector()) {
				return
			}
		}
	}
}

// labelChoices has, for each key that some selectors name, the values that they name.
func labelChoices(selectors ...*source.Node) map[string][]string {
	choices := map[string][]string{}
	for _, selector := range selectors {
		for _, field := range selector.Get("matchLabels").Fields() {
			choices[field.Name] = append(choices[field.Name], field.Text)
		}
		for _, term := range selector.Get("matchExpressions").Items() {
			key := term.Get("key").Str()
			choices[key] = append(choices[key], term.Get("values").Strings()...)
		}
	}
	return choices
}

// relabelled takes away each label that some selectors name, and gives it each value that they name, and another.
func (s *search) relabelled(d *draft, root string, selectors ...*source.Node) drafts {
	choices := labelChoices(selectors...)
	return each(slices.Values(slices.Sorted(maps.Keys(choices))), func(key string) drafts {
		at := place{root, "metadata", "labels", key}
		values := each(slices.Values(append(choices[key], otherName)), func(value string) drafts {
			switch {
			case key == corev1.LabelMetadataName && root == namespaceRoot:
				return s.allowed(d, d.set(place{d.subjectRoot(), "metadata", "namespace"}, value))
			case key == corev1.LabelMetadataName && d.isNamespace():
				return s.allowed(d, d.set(place{root, "metadata", "name"}, value))
			}
			return s.allowed(d, d.set(at, value))
		})
		switch labels := labelsOf(d.root(root)); {
		case labels[key] == "":
			return values
		case len(labels) == 1:
			return chain(s.allowed(d, d.set(at[:len(at)-1], absent{})), values)
		}
		return chain(s.allowed(d, d.set(at, absent{})), values)
	})
}
