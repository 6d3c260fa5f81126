package policy

import (
	"context"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	apiextensionscel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
)

// HoldsOf reports whether a CRD's rule is plainly true of a value that has not changed.
// False proves nothing: only the server's validator knows all that the schema means.
func (e Expression) HoldsOf(ctx context.Context, value any) bool {
	if e.Checked == nil || e.OptionalOldSelf || e.self == nil {
		return false
	}
	program, err := e.Env.Program(e.Checked, cel.CostLimit(e.Role.CostLimit))
	if err != nil {
		return false
	}
	self := apiextensionscel.UnstructuredToVal(value, &e.self.structural)
	result, _, _ := program.ContextEval(ctx, map[string]any{"self": self, "oldSelf": self})
	return result == types.True
}
