package explain

import (
	"fmt"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// failure says where a failed run went wrong, and how.
func (r reader) failure() (source.Location, []string) {
	if at, lines := r.origin(r.Root); lines != nil {
		return at, lines
	}
	if r.Steps == nil && r.Role.CostLimit > 0 && r.Cost > r.Role.CostLimit {
		return r.Node.Head(), []string{fmt.Sprintf("it went over the cost limit of %d for one expression", r.Role.CostLimit)}
	}
	return r.Node.Head(), append([]string{r.mask.Text(r.Err.Error())}, patchAdvice(r.Err.Error())...)
}

// patchAdvice says how to fix a mutation whose value the server could not apply.
func patchAdvice(message string) []string {
	for _, known := range [][2]string{
		{
			"add operation does not apply: doc is missing path",
			"`add` makes no parents: where the parent is absent, add it first. A / inside a key is written ~1",
		},
		{
			"replace operation does not apply",
			"`replace` needs the field to be there: test it with has(), or use `add`, which also overwrites",
		},
		{"remove nonexistent key", "`remove` needs the field to be there: test it with has() first"},
		{"may not mutate atomic", "an apply configuration cannot set that field: use a JSONPatch"},
	} {
		if strings.Contains(message, known[0]) {
			return []string{known[1]}
		}
	}
	return nil
}

// origin follows an error down to the node that raised it. It gives no lines if none at or below n did.
func (r reader) origin(n *policy.Node) (source.Location, []string) {
	value := r.frame.Computed(n)
	// A node with no value may still be on the way: in a.b.c, only the step that fails and the last are recorded.
	if n == nil || r.frame == nil || value != nil && !types.IsError(value) {
		return source.Location{}, nil
	}
	if variable, ok := r.variable(n); ok && value != nil {
		at, lines := variable.failure()
		return at, heading("in "+Name(variable.Site), lines)
	}
	for _, child := range append([]*policy.Node{n.Target}, n.Args...) {
		if at, lines := r.origin(child); lines != nil {
			return at, lines
		}
	}
	for _, round := range r.frame.Rounds(n) {
		for _, arg := range n.Args[1:] {
			if at, lines := r.in(round).origin(arg); lines != nil {
				return at, heading(r.item(n, round), lines)
			}
		}
	}
	if value == nil {
		return source.Location{}, nil
	}
	return r.Location(n.Span), r.raised(n, value)
}

func (r reader) raised(n *policy.Node, err ref.Val) []string {
	message := r.errorText(n, err)
	if n.Kind != policy.Select && n.Kind != policy.Index {
		return []string{r.annotated(n) + " fails: " + message}
	}
	target, holder := r.text(n.Target), r.frame.Value(n.Target)
	var key ref.Val = types.String(n.Name)
	if n.Kind == policy.Index {
		key = r.frame.Value(n.Args[0])
	}
	switch holder := holder.(type) {
	case types.Null:
		return []string{fmt.Sprintf("%s is read, but %s is null", r.text(n), target), r.nullAdvice(n.Target)}
	case traits.Lister:
		size := r.brief(n.Target, holder.Size())
		return []string{fmt.Sprintf("%s is read, but the size of %s is %s: %s", r.text(n), target, size, message)}
	case traits.Mapper:
		if strings.HasPrefix(message, "no such key") && key != nil {
			return r.missingKey(n, holder, key)
		}
	case nil:
	default:
		return []string{fmt.Sprintf("%s is read, but %s is %s, which has no fields", r.text(n), target, r.brief(n.Target, holder))}
	}
	return []string{r.text(n) + " fails: " + message}
}

func (r reader) missingKey(n *policy.Node, holder traits.Mapper, key ref.Val) []string {
	target := r.text(n.Target)
	var keys []string
	for _, present := range interpret.SortedKeys(holder) {
		keys = append(keys, r.mask.Key(fmt.Sprint(present)))
	}
	has := "it is empty"
	if len(keys) > 0 {
		has = "it has " + listing(keys, 4*maxListed)
	}
	advice := fmt.Sprintf("test has(%s) first, or read it as %s.?%s", r.text(n), target, n.Name)
	if n.Kind == policy.Index {
		advice = fmt.Sprintf("test %s in %s first, or read it as %[2]s[?%[1]s]", r.text(n.Args[0]), target)
	}
	if suggestion := diag.Suggest(fmt.Sprint(key), keys); suggestion != "" {
		advice = fmt.Sprintf("did you mean %s? If not, %s", suggestion, advice)
	}
	return []string{fmt.Sprintf("%s has no key %s (%s)", target, r.brief(nil, key), has), advice}
}

func (r reader) nullAdvice(n *policy.Node) string {
	test := "test " + r.text(n) + " != null first"
	switch {
	case n.Kind == policy.Call && n.Target.IsRoot("resource"):
		return "there is no such object: add it to the test, or test dyn(" + r.text(n) + ") != null first"
	case r.StandsFor(n, "params"):
		return "the constraint has no parameters: give it some, or " + test
	case n.Kind != policy.Ident:
	case n.Name == "object":
		return "a DELETE has no object: " + test
	case n.Name == "oldObject":
		return "only an UPDATE and a DELETE have one: " + test
	case n.Name == "params":
		return "the binding has no paramRef: give it one, or give the case `params`"
	case n.Name == "namespaceObject" && r.Is(policy.MatchCondition):
		return "it always is in a match condition: use a namespaceSelector, or move the test into a validation"
	case n.Name == "namespaceObject":
		return "a cluster-scoped request has none: " + test
	}
	return test
}
