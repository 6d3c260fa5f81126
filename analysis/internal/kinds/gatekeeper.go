package kinds

// ConstraintTemplate is Gatekeeper's kind of policy. Each defines a kind of constraint, which binds it.
var ConstraintTemplate = Kind{"templates.gatekeeper.sh", "ConstraintTemplate"}

// AnyConstraint stands for them all.
var AnyConstraint = Constraint("Constraint")

// Constraint is the kind of constraint that has a name.
func Constraint(name string) Kind { return Kind{"constraints.gatekeeper.sh", name} }

// IsConstraint reports whether the kind is one that a ConstraintTemplate may define.
func (k Kind) IsConstraint() bool { return k == Constraint(k.Kind) }
