package flow

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// An Excuse is a reason why a failure does no harm.
type Excuse int

// The excuses.
const (
	NoExcuse      Excuse = iota
	EmptyShell           // only objects that nobody sends fail, such as one with no spec
	FalseAnyway          // the CRD's rule would not hold of an empty value either, and its message is shown
	InvalidAnyway        // the CRD requires the field, and refuses the object after mutation
	RefusedAnyway        // another rule refuses the same requests, in its own words
	RefusedLater         // a rule would refuse them too, but runs only after what fails
)

// harm tells on which requests a failure matters, or why it matters on none.
type harm struct {
	when      cond
	excuse    Excuse
	refusedBy *Expression
}

// harmOf weighs a failure against the rules that may refuse a request first. applies is what it takes for its rule to run.
func (w *walker) harmOf(f failure, applies cond, refusals refusalSet) harm {
	if f.when == never || f.when == undecided ||
		!slices.Contains([]Problem{Absent, Null, EmptyOptional, NotInParam, UnknownField}, f.problem) {
		return harm{when: f.when}
	}
	if t := f.term; f.problem == Absent && t.field != nil && t.field.Node() != nil && t.field.Presence == schema.Validated &&
		slices.Contains(t.parent.schema.Node.Get("required").Strings(), t.field.JSONName) {
		return harm{excuse: InvalidAnyway} // Only a mutating policy or webhook sees such an object.
	}
	when := w.and(f.when, w.notAShell(f.term))
	if !w.Overlap(when, applies) {
		return harm{excuse: EmptyShell}
	}
	left, by := w.unrefused(when, applies, refusals, f.expr)
	switch {
	case left != never:
		if w.isPart && w.reachability == reachable {
			w.unexcused = w.signaturesOf(when, append(w.unexcused, everything))
		}
		return harm{when: left}
	case by == f.expr:
		return harm{excuse: FalseAnyway}
	}
	return harm{excuse: RefusedAnyway, refusedBy: by}
}

// alwaysNamed are resources that others refer to by name, so that hardly anyone leaves it to generateName.
var alwaysNamed = []string{"deployments", "statefulsets", "daemonsets", "cronjobs", "services", "ingresses", "serviceaccounts"}

// notAShell holds when the object around a place has what every object of use has.
func (w *walker) notAShell(t *term) cond {
	if t == nil {
		return always
	}
	has := func(holder *term, name string) cond {
		if holder.schema.Field(name) == nil {
			return always
		}
		return w.field(holder, name).present
	}
	when := always
	if root := t.root; root.schema != nil && root.schema.Parent == nil {
		when = has(root, "spec")
		if root == w.object && w.subject.Resource != nil && w.subject.Resource.Subresource == "status" {
			when = w.and(when, has(root, "status"))
		}
	}
	if t.path == "object.metadata.name" && w.subject.Resource != nil && slices.Contains(alwaysNamed, w.subject.Resource.Name) {
		when = w.and(when, t.present)
	}
	if t.field != nil && t.field.Name == "image" && t.parent.schema.Node == nil && strings.HasSuffix(t.parent.schema.Name, "Container") {
		when = w.and(when, t.present)
	}
	return when
}

var emptyScalars = map[schema.Kind]ref.Val{
	schema.String: types.String(""), schema.Int: types.IntZero, schema.Double: types.Double(0), schema.Bool: types.False,
}

// emptyValue is what Go code would see in place of an absent value: ”, 0, false, [] or {}.
func (w *walker) emptyValue(when cond, typ *schema.Type) variant {
	if typ != nil && emptyScalars[typ.Kind] != nil {
		return constant(when, emptyScalars[typ.Kind])
	}
	v := variant{when: when, Type: Type{CEL: celType(typ, 0), Schema: typ}, term: w.newTerm(len(w.groups))}
	if isCollection(v) {
		v.contents = &contents{}
	}
	return v
}
