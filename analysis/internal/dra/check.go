package dra

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	resourceapi "k8s.io/api/resource/v1"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// check finds what the server refuses in a list of selectors, and domains that no selected device has.
func check(r *policy.Review) {
	for _, owner := range r.Kind.Owners(r.Doc.Root) {
		checkSelectors(r, owner.Owner.Get("selectors"))
	}
	for _, e := range r.Expressions {
		if len(e.Text) > e.Role.MaxLength && !e.Node.Templated() {
			r.Report(diag.New(diag.InvalidDocument, e.Node.Head(),
				"this %s has %d bytes, and the server takes at most %d; split it", e.Role.Name, len(e.Text), e.Role.MaxLength))
		}
	}
	misspeltDomains(r)
}

func checkSelectors(r *policy.Review, list *source.Node) {
	if count := len(list.Items()); count > resourceapi.DeviceSelectorsMaxSize {
		r.Report(diag.New(diag.InvalidDocument, list.Head(),
			"there are %d selectors, and the server takes at most %d; join some with `&&`", count, resourceapi.DeviceSelectorsMaxSize))
	}
	for _, item := range list.Items() {
		// Whatever else stands in the place of the expression has been reported.
		last := item.Nearest("cel", "expression")
		if isEmpty := last.IsNull() || last.Kind == source.Mapping && len(last.Fields()) == 0; isEmpty && !r.Doc.Partial {
			r.Report(diag.New(diag.InvalidDocument, last.Head(), "a selector needs `cel: {expression: ...}`; write one, or remove it"))
		}
	}
}

// misspeltDomains finds a domain that is one slip away from a driver that the same selectors ask for.
func misspeltDomains(r *policy.Review) {
	drivers := map[*source.Node][]string{}
	for _, e := range r.Expressions {
		for n := range e.Root.All() {
			if driver, ok := n.StringValue(); ok && n.Parent != nil && n.Parent.Name == operators.Equals &&
				slices.ContainsFunc(n.Parent.Args, func(arg *policy.Node) bool { return isField(arg, "driver") }) {
				drivers[e.Owner] = append(drivers[e.Owner], driver)
			}
		}
	}
	for _, e := range r.Expressions {
		for n := range e.Root.All() {
			if n.Kind != policy.Index || !isField(n.Target, "attributes") && !isField(n.Target, "capacity") {
				continue
			}
			key := n.Args[0]
			domain, ok := key.StringValue()
			driver := diag.NearMiss(domain, drivers[e.Owner])
			if !ok || driver == "" || slices.Contains(drivers[e.Owner], domain) || source.IsPlaceholder(domain+" "+driver) {
				continue
			}
			edits := e.Node.Replace(key.Span.Start, key.Span.End, strings.Replace(e.Text[key.Span.Start:key.Span.End], domain, driver, 1))
			d := diag.New(diag.UnknownField, e.Location(key.Span),
				"the driver's own domain is `%s`, and any other is empty unless the driver fills it; did you mean that?", driver)
			r.Report(d.As(diag.Warning).WithFix(diag.Fix{Title: "Change to " + driver, Edits: edits}))
		}
	}
}

func isField(n *policy.Node, name string) bool {
	return n.Kind == policy.Select && n.Name == name && n.Target.IsRoot("device")
}
