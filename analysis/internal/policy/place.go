package policy

import "github.com/preadmit/preadmit/analysis/internal/schema"

// SchemaFrom gives the schema of a path that starts at self or oldSelf, and nil for any other expression.
func (n *Node) SchemaFrom(self *schema.Type) *schema.Type {
	switch {
	case n.Kind == Ident && (n.Name == "self" || n.Name == "oldSelf"):
		return self
	case n.Kind == Select:
		return n.Target.SchemaFrom(self).Field(n.Name).Type()
	case n.Kind == Call && n.Name == "value" && n.Target != nil:
		return n.Target.SchemaFrom(self)
	}
	return nil
}
