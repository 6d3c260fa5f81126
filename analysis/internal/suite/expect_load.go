package suite

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// expected is a case's `expect`, with its pointers parsed and its object read.
type expected struct {
	expectation
	node                    *source.Node
	absent, ignore, changed []fieldpath.Pointer
	object                  Object
}

func (l *Loader) expected(node *source.Node, spec expectation) expected {
	for _, field := range node.Fields() {
		if field.IsNull() {
			l.Problemf(field, "`%s` is empty: give it a value or remove it", field.Key.Text)
		}
	}
	if slices.Contains(spec.Message, "") {
		l.Problemf(node.Get("message"), "every message contains the empty text: give some of its words")
	}
	if spec.Ignore != nil && spec.Object.Node == nil {
		l.Problemf(node.Get("ignore"), "`ignore` leaves fields out of the comparison with `object`, and this `expect` has no `object`")
	}
	if !spec.checksSomething() && len(l.problems) == 0 {
		l.Problemf(node, "this `expect` checks nothing: give an outcome, such as `allow` or `deny`")
	}
	return expected{
		expectation: spec,
		node:        node,
		absent:      l.pointers(node.Get("absent")),
		ignore:      l.pointers(node.Get("ignore")),
		changed:     l.pointers(node.Get("changed")),
		object:      l.Object(spec.Object),
	}
}

func (s *admissionSuite) checkDecider(node *source.Node, by *decider) {
	switch {
	case by == nil || len(s.problems) > 0:
	case by.Plugin == "" && by.Policy == "":
		s.Problemf(node, "`by` needs `policy` or `plugin`")
	case by.Plugin != "" && by.Policy+by.Binding != "":
		s.Problemf(node, "an outcome comes from a policy or from a plugin: name only one")
	case by.Plugin != "" && s.server != admission.Full:
		s.Problemf(node.Get("plugin"), "no plugin runs in this file: add `server: full` at its top")
	}
}

func (e expectation) checksSomething() bool {
	return e.Outcome != "" || e.By != nil || e.Allowed != nil || e.Code != nil || e.Reason != nil || len(e.Message) > 0 ||
		e.Violations != nil || e.Warnings != nil || len(e.AuditAnnotations) > 0 || len(e.Contains) > 0 || len(e.Absent) > 0 ||
		e.Object.Node != nil || e.Changed != nil || e.Unchanged != nil || e.Idempotent != nil
}

func (e expectation) checks() coverage.Checks {
	checks := coverage.Checks{Texts: slices.Concat(e.Message, e.Warnings, e.Violations), Violations: e.Violations != nil}
	if e.By != nil {
		checks.Policy = e.By.Policy
	}
	return checks
}

func (e expectation) readsObject() bool {
	return e.Contains != nil || e.Absent != nil || e.Object.Node != nil
}

func (e expected) namesManagedFields() bool {
	field := fieldpath.Pointer{"metadata", "managedFields"}
	_, contained := field.Lookup(e.Contains)
	return contained || slices.ContainsFunc(e.absent, func(absent fieldpath.Pointer) bool { return startsWith(absent, field) })
}

func (l *Loader) pointers(list *source.Node) []fieldpath.Pointer {
	var pointers []fieldpath.Pointer
	for _, item := range list.Items() {
		pointer, err := fieldpath.ParsePointer(item.Text)
		if err != nil {
			l.Problemf(item, "%v", err)
		} else if len(pointer) == 0 {
			l.Problemf(item, "the empty pointer is the whole object: name a field, as in /spec/replicas")
		}
		pointers = append(pointers, pointer)
	}
	return pointers
}
