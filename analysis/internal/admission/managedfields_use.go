package admission

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// mayUseManagedFields is false only for an expression whose outcome cannot depend on metadata.managedFields.
func mayUseManagedFields(e policy.Expression) bool {
	for n := range e.Root.All() {
		switch {
		case n.Kind == policy.Ident && (n.Name == "object" || n.Name == "oldObject") && reaches(n, managedFields...):
			return true
		case n.Kind == policy.Entry && (n.Name == "path" || n.Name == "from") && n.Parent.Name == "JSONPatch":
			start, pointer := leadingText(n.Args[0]), managedFields.String()
			if strings.HasPrefix(pointer, start) || strings.HasPrefix(start, pointer) {
				return true
			}
		}
	}
	return false
}

// reaches reports whether what is done with a node's value may involve the field at a path below it.
func reaches(n *policy.Node, path ...string) bool {
	use := n.Parent
	switch {
	case len(path) == 0 || use == nil:
		return true
	case use.Name == "has" && use.Kind == policy.Macro:
		return false
	case use.Name == operators.Equals || use.Name == operators.NotEquals:
		return !slices.ContainsFunc(use.Args, func(operand *policy.Node) bool { return operand.Value == types.NullValue })
	case use.Target == n && use.Kind == policy.Select:
		return use.Name == path[0] && reaches(use, path[1:]...)
	case use.Target == n && use.Kind == policy.Index:
		key, constant := use.Args[0].StringValue()
		return !constant || key == path[0] && reaches(use, path[1:]...)
	}
	return true
}

// leadingText is what a string expression is certain to start with.
func leadingText(n *policy.Node) string {
	for n.Name == operators.Add {
		n = n.Args[0]
	}
	text, _ := n.StringValue()
	return text
}
