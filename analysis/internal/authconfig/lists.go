package authconfig

import (
	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// checkLists finds a mapping whose result comes straight from `split` or `findAll`. Those give a Go []string,
// which the server's convertCELValueToStringList does not take for a list of strings.
func checkLists(r *policy.Review, e policy.Expression) {
	if e.Role != groupsMapping && e.Role != extraMapping {
		return
	}
	for n := range e.Root.All() {
		if n.Kind != policy.Call || n.Name != "split" && n.Name != "findAll" || !isResult(n) {
			continue
		}
		const copied = ".map(item, item)"
		d := diag.New(diag.TypeMismatch, e.Location(n.NameSpan),
			"the server cannot use the list that `%s` gives, and rejects the token with %q; copy it with `%s`",
			n.Name, "expression must return a string or a list of strings", copied)
		edits := e.Node.ReplaceAll([]source.Edit{source.Insertion(n.Span.End, copied)})
		r.Report(d.WithFix(diag.Fix{Title: "Copy the list with map", Edits: edits, Safe: true}))
	}
}

// isResult reports whether the value of a node is handed on unchanged as that of the expression.
func isResult(n *policy.Node) bool {
	switch parent := n.Parent; {
	case parent == nil:
		return true
	case parent.Name == operators.Conditional, parent.Kind == policy.Macro && parent.Name == "optMap" && n != parent.Target,
		parent.Kind == policy.Call && (parent.Name == "dyn" || parent.Name == "orValue" || parent.Name == "value"):
		return isResult(parent)
	}
	return false
}
