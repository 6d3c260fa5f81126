package check

import "github.com/preadmit/preadmit/analysis/internal/diag"

// overBudget tells of an expression that the walk could follow only in part.
func overBudget(x *expression) {
	if n := x.Incomplete; n != nil {
		x.add(x.diagnose(diag.NotChecked, x.callSpan(n),
			"this %s is too complex to tell whether it can fail here, though its names and types are checked; "+
				"split it into several, or read optional fields with `.?` and `orValue`", x.Role.Name))
	}
}
