package query

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A variable is a policy's or a loop's, with all its mentions.
type variable struct {
	name string
	// declared is the scalar that names a policy's variable, and loop the Ident that declares a loop's.
	declared *source.Node
	loop     *policy.Node
	mentions []mention
	// scope has the expressions that could mention it.
	scope []*expression
}

// A mention is a variable's name in an expression.
type mention struct {
	expr *expression
	node *policy.Node
}

// variable finds the variable that is named at an offset of the user's text, or gives nil.
func (d *draft) variable(offset int) *variable {
	e, n := d.wordAt(offset)
	switch {
	case n == nil:
		if site, _ := d.variableAt(d.mended.forward(offset)); site != nil {
			return d.policyVariable(site)
		}
	case n.Declaration() != nil:
		v := &variable{name: n.Name, loop: n.Declaration(), scope: []*expression{e}}
		v.gather(func(other *policy.Node) bool { return other.Declaration() == v.loop })
		return v
	case e.variable(n) != nil:
		return d.policyVariable(e.variable(n).Site)
	}
	return nil
}

func (d *draft) policyVariable(site *policy.Site) *variable {
	v := &variable{name: site.Name, declared: nameOf(site)}
	// Each branch of a template is a document of its own.
	for _, doc := range d.documents(v.declared.Span) {
		if doc.Span.Covers(v.declared.Span) {
			v.scope = append(v.scope, d.compile(d.sites(doc))...)
		}
	}
	v.gather(func(n *policy.Node) bool { return n.IsVariable() && n.Name == v.name })
	return v
}

// gather finds the mentions. One under an alias, or in two readings of a template, counts once.
func (v *variable) gather(isMention func(*policy.Node) bool) {
	seen := map[source.Span]bool{}
	for _, e := range v.scope {
		for n := range e.Root.All() {
			if isMention(n) && !seen[e.span(n.NameSpan)] {
				seen[e.span(n.NameSpan)], v.mentions = true, append(v.mentions, mention{e, n})
			}
		}
	}
}

// references lists the declaration and the mentions, in the order of the file.
func (d *draft) references(v *variable) []Reference {
	var found []Reference
	if v.declared != nil {
		found = append(found, Reference{d.locate(v.declared.LocationOf(0, len(v.declared.Text))), true})
	}
	for _, m := range v.mentions {
		found = append(found, Reference{m.expr.location(m.node.NameSpan), m.node == v.loop})
	}
	slices.SortFunc(found, func(a, b Reference) int { return a.Location.Span.Start - b.Location.Span.Start })
	return found
}

// References lists the mentions of the variable at an offset, or the bindings and exceptions of the policy that is named there.
func (q *Query) References(offset int) []Reference {
	d := q.draft()
	if v := d.variable(offset); v != nil {
		return d.references(v)
	}
	node, inKey := d.nodeAt(d.mended.forward(offset))
	if node == nil || inKey {
		return nil
	}
	if reference, ok := model.PolicyRefWith("name", node); ok && reference.Policy(d.World) != nil {
		node = reference.Policy(d.World).NameNode()
	}
	named := model.PolicyOf(node.Doc)
	if binding := model.BindingOf(node.Doc); binding != nil && node == binding.PolicyName() {
		named = binding.Policy(d.World)
	} else if node != node.Doc.NameNode() && (!named.BindingsAreParams() || node != named.ParamKindNode().Get("kind")) {
		return nil
	}
	if named == nil {
		return nil
	}
	found := []Reference{{d.locate(headOf(named.Doc)), true}}
	for _, binding := range named.BindingsByName(d.World) {
		found = append(found, Reference{Location: binding.PolicyName().Location()})
	}
	for _, exception := range d.World.All(kinds.KyvernoException) {
		for _, reference := range model.PolicyRefsOf(exception) {
			if reference.Names(named.Doc) {
				found = append(found, Reference{Location: d.locate(reference.Get("name").Location())})
			}
		}
	}
	return found
}
