package query

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
)

// references lists the declarations and the mentions, in the order of the file. Text that stands in several scopes counts once.
func (d *draft) references(v *variable) []Reference {
	var found []Reference
	for _, name := range v.declared {
		found = append(found, Reference{d.locate(name.LocationOf(0, len(name.Text))), true})
	}
	for _, m := range v.mentions {
		found = append(found, Reference{m.expr.location(m.name), m.node == m.node.Declaration()})
	}
	slices.SortStableFunc(found, func(a, b Reference) int { return a.Location.Span.Start - b.Location.Span.Start })
	return slices.CompactFunc(found, func(a, b Reference) bool { return a.Location == b.Location })
}

// References lists the mentions of the variable at an offset, and then the text that keeps it from being renamed.
// At a policy's name it lists its bindings and exceptions.
func (q *Query) References(offset int) []Reference {
	d := q.draft()
	if v := d.variable(offset); v != nil {
		found := d.references(v)
		for _, use := range d.unreadUses(v, v.name) {
			found = append(found, Reference{Location: use.at})
		}
		return found
	}
	node, inKey := d.nodeAt(d.repaired.forward(offset))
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
