package check

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

const initContainers, ephemeralContainers = "initContainers", "ephemeralContainers"

var guardedFields = []string{"image", "securityContext"}

// byOtherContainers finds the policies of a library that has one for each list of containers.
var byOtherContainers = &workspace.Index{Keys: func(doc *source.Document, _ workspace.Searcher) []string {
	type key struct{}
	return cache.Once(&doc.Derived, key{}, func() []string { return otherContainersIn(doc) })
}}

func otherContainersIn(doc *source.Document) (keys []string) {
	var all strings.Builder
	for _, site := range hosts.All.Sites(doc) {
		all.WriteString(site.Text)
	}
	text := all.String()
	for _, list := range []string{initContainers, ephemeralContainers} {
		for _, field := range guardedFields {
			if strings.Contains(text, list) && strings.Contains(text, field) && !strings.Contains(text, ".containers") {
				keys = append(keys, list+"."+field)
			}
		}
	}
	return keys
}

// containerBypass reports, once for a policy, that it holds `containers` to a rule on images or security, and no other containers.
func containerBypass(p *pass) {
	if !p.validates() || p.Doc.Partial {
		return
	}
	var first *diag.Diagnostic
	var escaping []string
	var edits []source.Edit
	for _, e := range p.Flow.Expressions {
		missing := map[*policy.Node][]string{} // by loop
		var loops []*policy.Node
		for _, read := range e.Reads {
			lists := p.uncheckedContainers(read)
			if lists == nil || !e.Is(policy.Validation, policy.Variable) {
				continue
			}
			loop := loopOverEach(e, read.Node)
			if loop == nil {
				continue
			}
			if first == nil {
				first = new(diag.New(diag.ContainerBypass, e.Location(read.Node.NameSpan), "`%s` is checked", read.Node.Name))
			}
			loops, missing[loop], escaping = union(loops, loop), union(missing[loop], lists...), union(escaping, lists...)
		}
		var changes []source.Edit
		for _, loop := range loops {
			changes = append(changes, withLists(e, loop, missing[loop])...)
		}
		if changes != nil {
			edits = append(edits, e.Node.ReplaceAll(changes)...)
		}
	}
	if first != nil {
		names := listing(escaping, "and")
		first.Message += " for `containers`, and not for " + names + ", where the same can run; loop over those too"
		p.report(first.WithFix(diag.Fix{Title: "Check " + names + " too", Edits: edits}))
	}
}

func union[T comparable](list []T, items ...T) []T {
	return append(list, slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(list, item) })...)
}

// uncheckedContainers lists the other lists of a Pod spec that no expression reads, for a read of a container's image or security context.
func (p *pass) uncheckedContainers(read flow.Read) (lists []string) {
	spec, field, _ := strings.Cut(read.Path, "containers[].")
	if !slices.Contains(guardedFields, field) || read.Subject.Resource == nil {
		return nil
	}
	var steps []any
	for step := range strings.FieldsFuncSeq(spec, func(r rune) bool { return r == '.' }) {
		steps = append(steps, step)
	}
	if read.Subject.Type.At(append(steps, initContainers)...) == nil {
		return nil
	}
	isUnchecked := func(list string) bool {
		q := workspace.Query{Kind: p.Doc.GroupKind(), By: byOtherContainers, Key: list + "." + field, Keep: workspace.Nearest}
		return p.mentionsOf(spec+list) == nil && len(p.World.Search(p.World.From, q)) == 0
	}
	if isUnchecked(initContainers) {
		lists = append(lists, initContainers)
	}
	canDebug := p.catalog.Subresource(read.Subject.Resource, strings.ToLower(ephemeralContainers)) != nil
	if canDebug && isUnchecked(ephemeralContainers) {
		lists = append(lists, ephemeralContainers)
	}
	return lists
}

// loopOverEach finds the loop in which a field of an item is read, if that demands something of each item. One that
// looks for a container, or picks one by name, does not.
func loopOverEach(e *flow.Expression, field *policy.Node) *policy.Node {
	if field.Kind != policy.Select || field.Target.Declaration() == nil {
		return nil
	}
	item := field.Target.Declaration()
	loop := item.Parent
	for _, read := range fieldsOf(item) {
		if test := read.Parent; read.Name == "name" && isOperandOf(read, nameTests...) {
			if _, negated := polarity(test); negated != (test.Name == operators.NotEquals) || loop.Name == "filter" {
				return nil
			}
		}
	}
	// What becomes of a list that is made from the containers decides.
	last := loop
	for (last.Name == "filter" || last.Name == "map") && last.Parent != nil &&
		last.Parent.Kind == policy.Macro && last.Parent.Target == last {
		last = last.Parent
	}
	top, negated := polarity(last)
	isVerdict, isSecurity := top.Parent == nil && e.Is(policy.Validation), field.Name != "image"
	switch {
	case last.Name == "all" && (!negated || !isVerdict),
		last.Name == "exists" && (negated || !isVerdict && isSecurity),
		last.Name == "filter" && (mustBeEmpty(last) || last.Parent == nil && (isSecurity || last.Args[1].Name == operators.LogicalNot)),
		last.Name == "map" && last.Parent == nil:
		return loop
	}
	return nil
}

var nameTests = []string{operators.Equals, operators.NotEquals, operators.In, "startsWith", "endsWith", "contains", "matches"}

// fieldsOf lists the reads of the fields of a loop's variable.
func fieldsOf(item *policy.Node) (reads []*policy.Node) {
	for n := range item.Parent.All() {
		if n.Kind == policy.Select && n.Target.Declaration() == item {
			reads = append(reads, n)
		}
	}
	return reads
}

// mustBeEmpty recognises `list == []` and `size(list) == 0`.
func mustBeEmpty(list *policy.Node) bool {
	if isOperandOf(list, "size") {
		list = list.Parent
	}
	isNothing := func(n *policy.Node) bool {
		return n.Value == types.IntZero || n.Kind == policy.List && len(n.Args) == 0
	}
	return isOperandOf(list, operators.Equals) && slices.ContainsFunc(list.Parent.Args, isNothing)
}

// withLists adds other lists of the same spec to a loop's range, if that is written as `spec.containers`.
// Other containers cannot have all the fields, so a loop that reads more is left as it is.
func withLists(e *flow.Expression, loop *policy.Node, lists []string) []source.Edit {
	isOther := func(read *policy.Node) bool { return !slices.Contains(guardedFields, read.Name) && read.Name != "name" }
	containers, variables := loop.Target, loop.LoopVariables()
	if slices.ContainsFunc(fieldsOf(variables[len(variables)-1]), isOther) {
		return nil
	}
	if containers.Kind != policy.Select || containers.Name != "containers" || containers.Optional || containers.IsVariable() {
		return nil
	}
	spec, more := e.Text[containers.Target.Outer.Start:containers.Target.Outer.End], ""
	for _, list := range lists {
		more += " + " + spec + ".?" + list + ".orValue([])"
	}
	return surround(containers.Span, "(", more+")")
}
