package policy

import (
	"slices"

	"github.com/google/cel-go/cel"
)

// A Purpose is what is done with the result of an expression.
type Purpose int

// The purposes.
const (
	MatchCondition     Purpose = iota + 1 // false skips the policy
	Variable                              // later expressions read it from `variables`
	Validation                            // false refuses a request
	Rule                                  // false refuses a value that a schema node describes
	Condition                             // false ends its sequence
	Message                               // words the verdict of the expression before it
	AuditAnnotation                       // is logged
	ApplyConfiguration                    // is merged into the object
	JSONPatch                             // is applied to the object
	Attribute                             // is computed for what has passed its sequence
	Identity                              // names a subject, which is meant to be rejected if it gets no name
	Mapping                               // describes a subject that has a name
)

// A Role is one use that a host has for expressions. It decides the variables in scope and the type of the result.
type Role struct {
	Name    string // as in a sentence: "match condition"
	Purpose Purpose
	// Inputs are the most that can be in scope. The first is what the expression is about.
	Inputs []*Input
	// Results are the types of which the result must have exactly one. Any will do if there are none.
	Results []*cel.Type
	// Usable are the types that the host can use when the expression runs, if its compiler takes any.
	Usable []*cel.Type
	// IfTrue and IfFalse say what each result does, as in the title of a fix: "Admit", "Refuse". They may be empty.
	IfTrue, IfFalse string
	// Unignorable is set if its failure counts whatever the policy's failurePolicy says.
	Unignorable bool
	// CostLimit is that of one evaluation, and MaxLength counts bytes. Either is 0 if there is none.
	CostLimit uint64
	MaxLength int
	// Budget is nil unless several expressions share a limit.
	Budget *Budget
}

// A Budget is a limit on the cost of the expressions of one owner together.
type Budget struct {
	// Name says what shares it: "the match conditions".
	Name  string
	Limit uint64
	// PerExpression gives each expression the whole limit, for itself and the variables that it reads.
	PerExpression bool
	// PerDocument makes all the owners in a document share it.
	PerDocument bool
}

// An Input is a variable that a host provides.
type Input struct {
	Name string
	// Doc is Markdown.
	Doc string
	// Declare gives the type that the compiler sees. It is dyn if this is nil.
	Declare func(*Declarer) *cel.Type
	// In tells whether a site has the variable. All do if this is nil.
	In func(*Site) bool
	// IsVerdict is set for the result of the conditions that a message is about.
	IsVerdict bool
	// IsExternal is set if its value comes from other objects of the cluster, or from outside it.
	IsExternal bool
	// Empty, if it is not nil, is its value as plain data where nothing adds to it.
	Empty any
}

// TakesDyn reports whether the compiler lets a result of unknown type pass, so that only the walk can tell if it is wrong.
func (r *Role) TakesDyn() bool {
	return slices.Contains(r.Results, cel.DynType) || slices.Contains(r.Results, cel.AnyType)
}
