package authconfig

import (
	"strings"

	authenticationcel "k8s.io/apiserver/pkg/authentication/cel"
	authorizationcel "k8s.io/apiserver/pkg/authorization/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// A parser stands in for the compilers in the server's validation. What they would refuse is reported by the checks of
// expressions, for the target's version and at its place. The validation needs only the tree, to look for `email_verified`.
type parser struct{}

func (parser) CompileClaimsExpression(e authenticationcel.ExpressionAccessor) (authenticationcel.CompilationResult, error) {
	if strings.TrimSpace(e.GetExpression()) == "" {
		return authenticationcel.CompilationResult{}, &apiservercel.Error{Type: apiservercel.ErrorTypeRequired}
	}
	env := libraries(policy.Newest())
	tree, issues := env.Parse(e.GetExpression())
	if issues.Err() != nil {
		tree, _ = env.Parse("claims.email_verified") // It may, once it is fixed.
	}
	return authenticationcel.CompilationResult{AST: tree}, nil
}

func (p parser) CompileUserExpression(e authenticationcel.ExpressionAccessor) (authenticationcel.CompilationResult, error) {
	return p.CompileClaimsExpression(e)
}

func (parser) CompileCELExpression(authorizationcel.ExpressionAccessor) (authorizationcel.CompilationResult, error) {
	return authorizationcel.CompilationResult{}, nil
}
