package search

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/sample"
)

// namesFitting gives a name for each pattern that some matches have under some keys.
func namesFitting(matches []model.Match, keys ...string) (names []string) {
	for _, match := range matches {
		for _, key := range keys {
			for _, pattern := range match.Patterns(key) {
				names = append(names, strings.ReplaceAll(pattern, "*", sample.Name))
			}
		}
	}
	return names
}

// fittingNamespace gives one that the subject's patterns let through, or "" if they let the usual one.
func (s *Subject) fittingNamespace(usual string) string {
	isKeptOut := func(name string) bool {
		return slices.ContainsFunc(s.matches(), func(m model.Match) bool {
			return m.Patterns(model.Namespaces) != nil && !m.FitsAny(name, model.Namespaces) || m.FitsAny(name, model.ExcludedNamespaces)
		})
	}
	if !isKeptOut(usual) {
		return ""
	}
	names := slices.DeleteFunc(append(namesFitting(s.matches(), model.Namespaces), sample.Name, otherName), isKeptOut)
	return append(names, "")[0]
}

// fittingName is "" where any will do.
func (s *seed) fittingName() string {
	if names := namesFitting(s.subject.matches(), model.ObjectName); names != nil {
		return names[0]
	} else if s.isNamespace() {
		return s.subject.fittingNamespace(sample.Name)
	}
	return ""
}

// renamed gives an object each name and namespace that some matches have a pattern for, and another.
func (s *search) renamed(d *draft, matches []model.Match) drafts {
	to := func(field string, keys ...string) drafts {
		names := namesFitting(matches, keys...)
		if names == nil {
			return these()
		}
		return each(slices.Values(append(names, otherName)), func(name string) drafts {
			return s.allowed(d, d.set(place{d.subjectRoot(), "metadata", field}, name))
		})
	}
	switch {
	case d.isNamespace():
		return to("name", model.ObjectName, model.Namespaces, model.ExcludedNamespaces)
	case d.Namespaced:
		return chain(to("namespace", model.Namespaces, model.ExcludedNamespaces), to("name", model.ObjectName))
	}
	return to("name", model.ObjectName)
}
