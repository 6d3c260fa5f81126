package ocm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/secret"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A run is what it takes to run one of a rule's expressions again.
type run struct {
	written *source.Node
	input   map[string]any
	err     error
	cost    uint64
}

func expressionsOf(work *source.Document) map[*source.Node]policy.Expression {
	expressions := map[*source.Node]policy.Expression{}
	for _, expression := range policy.Compile(Host.Sites(work), policy.Newest()) {
		expressions[expression.Node] = expression
	}
	return expressions
}

// steps runs the expressions behind some conditions again, and keeps every step. A well-known rule has no text to show.
func (s *testSuite) steps(ctx context.Context, conditions ...condition) []admission.Evaluation {
	var evaluations []admission.Evaluation
	for _, c := range conditions {
		for _, origin := range c.origins() {
			for _, r := range origin.runs {
				if expression, ok := s.expressions()[r.written]; ok && expression.Checked != nil {
					frame := interpret.Trace(ctx, expression.Compiled, r.input, r.err)
					evaluations = append(evaluations, admission.Evaluation{
						Expression: expression, Value: frame.Computed(expression.Root), Err: r.err, Cost: r.cost, Steps: frame,
						Secrets: secret.Scope{"object": secret.Of(r.input["object"])}.Follow(expression.Root),
					})
				}
			}
		}
	}
	return evaluations
}

// why names what decided a condition on each manifest that counts, with the values that mattered.
func (s *testSuite) why(ctx context.Context, c condition) []diag.Related {
	var places []diag.Related
	for _, origin := range c.origins() {
		if origin.rule == nil || origin.Status != c.Status && !origin.errored() {
			continue
		}
		lines := []string{fmt.Sprintf("for %s, %s is %s", origin.manifest, origin.Type, origin.account())}
		if origin.Status != statusTrue {
			origin.runs = slices.DeleteFunc(slices.Clone(origin.runs), func(r run) bool { return r.written != origin.decider })
		}
		for _, evaluation := range s.steps(ctx, origin) {
			lines = append(lines, explain.Reasons(evaluation)...)
		}
		places = append(places, diag.Related{Location: origin.decider.Head(), Message: strings.Join(lines, "\n")})
	}
	return places
}
