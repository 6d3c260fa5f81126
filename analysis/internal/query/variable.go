package query

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A variable is a policy's or a loop's, with all its mentions. The same text can stand in several scopes: in each reading of a
// template, and wherever a YAML alias repeats it. A variable has all of those, since an edit changes them all.
type variable struct {
	name string
	// declared are the scalars that name a policy's variable, and loops the Idents that declare a loop's.
	declared []*source.Node
	loops    []mention
	mentions []mention
	// scope has the expressions that could mention it.
	scope []*expression
}

// A mention is a variable's name in an expression.
type mention struct {
	expr *expression
	node *policy.Node
	// name is in the expression's Text. In `variables['x']` it has no quotes.
	name source.Span
}

func (m mention) span() source.Span { return m.expr.span(m.name) }

func (v *variable) isLoop() bool { return len(v.loops) > 0 }

// variable finds the variable that is named at an offset of the user's text, or gives nil.
func (d *draft) variable(offset int) *variable {
	e, n := d.wordAt(offset)
	if n == nil {
		if site, _ := d.variableAt(d.repaired.forward(offset)); site != nil {
			return d.policyVariable(site.Name, site)
		}
		return nil
	} else if n.Declaration() != nil {
		return d.loopVariable(mention{e, n, n.NameSpan})
	}
	if name, _, ok := variableReadBy(readOf(n)); ok && e.Declares("variables") {
		if v := d.policyVariable(name, e.Site); len(v.declared) > 0 {
			return v
		}
	}
	return nil
}

// variableReadBy gives the name of the policy's variable that a node reads, and the node that spells it.
func variableReadBy(n *policy.Node) (name string, word *policy.Node, ok bool) {
	holder := n.Target
	if holder != nil && holder.Kind == policy.Call && holder.Name == "dyn" && len(holder.Args) == 1 {
		holder = holder.Args[0]
	}
	switch {
	case !holder.IsRoot("variables"):
	case n.Kind == policy.Select:
		return n.Name, n, true
	case n.Kind == policy.Index:
		name, ok = n.Args[0].StringValue()
		return name, n.Args[0], ok
	}
	return "", nil, false
}

// A siteGroup is the expressions of one owner, in one reading.
type siteGroup []*policy.Site

func (d *draft) siteGroups() (groups []siteGroup) {
	for _, doc := range d.documents(d.whole()) {
		index := map[*source.Node]int{}
		for _, site := range d.sites(doc) {
			if _, ok := index[site.Owner]; !ok {
				index[site.Owner], groups = len(groups), append(groups, nil)
			}
			groups[index[site.Owner]] = append(groups[index[site.Owner]], site)
		}
	}
	return groups
}

// policyVariable starts from the owner of a site, and takes in each other that shares the text of a name.
func (d *draft) policyVariable(name string, from *policy.Site) *variable {
	v := &variable{name: name}
	owners := []source.Span{from.Owner.Extent()}
	var written []source.Span
	isJoined := func(group siteGroup) bool {
		return slices.ContainsFunc(owners, func(owner source.Span) bool { return overlap(owner, group[0].Owner.Extent()) }) ||
			slices.ContainsFunc(group, func(site *policy.Site) bool {
				return slices.ContainsFunc(written, func(span source.Span) bool {
					return site.Node.Span.Covers(span) || site.Is(policy.Variable) && site.Name == name && nameOf(site).Span == span
				})
			})
	}
	join(d.siteGroups(), isJoined, func(group siteGroup) {
		owners = append(owners, group[0].Owner.Extent())
		for _, e := range d.compile(group) {
			if v.scope = append(v.scope, e); e.Is(policy.Variable) && e.Name == name {
				v.declared, written = append(v.declared, nameOf(e.Site)), append(written, nameOf(e.Site).Span)
			}
			for n := range e.Root.All() {
				if read, word, ok := variableReadBy(n); ok && read == name {
					m := mention{e, word, unquoted(e.Text, word)}
					inScalar := e.repaired.back(m.name)
					v.mentions, written = append(v.mentions, m), append(written, e.Node.SpanOf(inScalar.Start, inScalar.End))
				}
			}
		}
	})
	return v
}

// unquoted is the span of a name, or of what a string literal has between its quotes.
func unquoted(text string, word *policy.Node) source.Span {
	span := word.NameSpan
	if word.Kind == policy.Literal {
		literal := text[span.Start:span.End]
		span.Start += len(literal) - len(strings.TrimLeft(strings.TrimLeft(literal, "rR"), `'"`))
		span.End = max(span.Start, span.End-len(literal)+len(strings.TrimRight(literal, `'"`)))
	}
	return span
}

// loopVariable takes in the loop from each reading of the expression.
func (d *draft) loopVariable(first mention) *variable {
	v := &variable{name: first.node.Name}
	var loops [][]mention // each starts with its declaration
	scalar := first.expr.Node.Span
	for _, doc := range d.documents(scalar) {
		all := d.sites(doc)
		for _, site := range all {
			if overlap(site.Node.Span, scalar) {
				e := d.compileOne(site, all)
				v.scope, loops = append(v.scope, e), append(loops, loopsIn(e, v.name)...)
			}
		}
	}
	written := map[source.Span]bool{first.span(): true}
	isJoined := func(loop []mention) bool {
		return slices.ContainsFunc(loop, func(m mention) bool { return written[m.span()] })
	}
	join(loops, isJoined, func(loop []mention) {
		v.loops, v.mentions = append(v.loops, loop[0]), append(v.mentions, loop...)
		for _, m := range loop {
			written[m.span()] = true
		}
	})
	if !v.isLoop() {
		return nil
	}
	return v
}

// loopsIn lists the mentions of each loop variable of a name, its declaration first.
func loopsIn(e *expression, name string) (loops [][]mention) {
	index := map[*policy.Node]int{}
	for n := range e.Root.All() {
		declaration := n.Declaration()
		if declaration == nil || n.Name != name {
			continue
		}
		if _, ok := index[declaration]; !ok {
			index[declaration], loops = len(loops), append(loops, []mention{{e, declaration, declaration.NameSpan}})
		}
		if n != declaration {
			loops[index[declaration]] = append(loops[index[declaration]], mention{e, n, n.NameSpan})
		}
	}
	return loops
}

// join takes each candidate that is joined, until taking one joins no other.
func join[T any](candidates []T, isJoined func(T) bool, take func(T)) {
	for before := -1; len(candidates) != before; {
		before = len(candidates)
		candidates = slices.DeleteFunc(candidates, func(candidate T) bool {
			joined := isJoined(candidate)
			if joined {
				take(candidate)
			}
			return joined
		})
	}
}

func overlap(a, b source.Span) bool { return a.Start < b.End && b.Start < a.End }
