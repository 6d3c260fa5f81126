package ocm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

type status string

const (
	statusTrue    status = "True"
	statusFalse   status = "False"
	statusUnknown status = "Unknown"
)

type reason string

const (
	evaluated       reason = "ConditionRuleEvaluated"
	expressionError reason = "ConditionRuleExpressionError"
	internalError   reason = "ConditionRuleInternalError"
	invalidRule     reason = "ConditionRuleInvalid"
	aggregated      reason = "ConditionRulesAggregated"

	// These are of Available: a manifest's where no rule sets it, and then the work's.
	present        reason = "ResourceAvailable"
	allAvailable   reason = "ResourcesAvailable"
	notAvailable   reason = "ResourcesNotAvailable"
	maybeAvailable reason = "ResourcesStatusUnknown"
)

// manifestBudget is what the rules of one manifest may cost together.
const manifestBudget = celconfig.RuntimeCELCostBudget

// A condition is what a rule says of a manifest, or all of them of the work.
type condition struct {
	Type    string `json:"type"`
	Status  status `json:"status"`
	Reason  reason `json:"reason"`
	Message string `json:"message"`

	// rule is nil for a condition of the work, or of the agent's own.
	rule *source.Node
	// decider is the expression that was false or failed, or else the rule's name.
	decider  *source.Node
	object   map[string]any
	manifest string
	// messageFailed says that Message is an error of the messageExpression.
	messageFailed bool
	// runs are those of the rule's expressions, in order.
	runs []run
	// parts are the conditions that the work's is rolled up from.
	parts []condition
}

// origins lists the conditions of manifests that are behind c.
func (c condition) origins() []condition {
	if c.parts == nil {
		return []condition{c}
	}
	return c.parts
}

func (c condition) errored() bool {
	return c.Reason == expressionError || c.Reason == internalError || c.Reason == invalidRule
}

// A pass is one run of rules on a live object.
type pass struct {
	object map[string]any
	kind   schema.GVK
	budget uint64
}

// conditions runs rules in order. A well-known rule that has no meaning for the object gives no condition.
func (p *pass) conditions(ctx context.Context, rules []*source.Node) []condition {
	var found []condition
	for _, node := range rules {
		r := rule{node: node, written: node.Get("celExpressions").Items(), messageExpression: node.Get("messageExpression").Str()}
		c := condition{Type: node.Get("condition").Str(), rule: node, decider: node.Get("condition"), object: p.object}
		switch typ := node.Get("type"); typ.Str() {
		case CEL:
			r.expressions = node.Get("celExpressions").Strings()
		case WellKnown:
			builtin, ok := Builtin(p.kind, c.Type)
			if !ok {
				continue
			}
			r.expressions, r.written = []string{builtin.Expression}, []*source.Node{typ}
			r.messageExpression = cmp.Or(r.messageExpression, builtin.MessageExpression)
		default:
			c.Status, c.Reason, c.Message, c.decider = statusUnknown, invalidRule, "unrecognized condition rule type "+typ.Str(), typ
			found = append(found, c)
			continue
		}
		found = append(found, p.decide(ctx, r, c))
	}
	return found
}

// A rule is a condition rule as it runs.
type rule struct {
	node              *source.Node
	expressions       []string
	written           []*source.Node // what stands for each expression in the work
	messageExpression string
}

// decide fills in a condition.
func (p *pass) decide(ctx context.Context, r rule, c condition) condition {
	c.Status, c.Reason = statusTrue, evaluated
	for i, expression := range r.expressions {
		holds, err := p.holds(ctx, expression, r.written[i], &c)
		if holds {
			continue
		}
		c.Status, c.decider = statusFalse, r.written[i]
		if err == nil {
			break
		}
		c.Reason, c.Message = expressionError, err.Error()
		if _, ok := errors.AsType[planError](err); ok {
			c.Status, c.Reason = statusUnknown, internalError
		}
		return c
	}
	computed, err := p.message(ctx, r.messageExpression, c.Status == statusTrue)
	if err != nil {
		c.Message, _, _ = strings.Cut(err.Error(), "\n | ")
		c.messageFailed = true
		return c
	}
	fallback := "Manifest is " + c.Type
	if c.Status != statusTrue {
		fallback = "Manifest is not " + c.Type
	}
	c.Message = cmp.Or(computed, r.node.Get("message").Str(), fallback)
	return c
}

// holds runs one expression of a condition, and charges it unless it fails or overruns the budget.
func (p *pass) holds(ctx context.Context, expression string, written *source.Node, c *condition) (bool, error) {
	program, err := compile(expression, false)
	if err != nil {
		return false, err
	}
	input := map[string]any{"object": p.object}
	out, details, err := program.ContextEval(ctx, input)
	var cost uint64
	if actual := details.ActualCost(); actual != nil {
		cost = *actual
	}
	c.runs = append(c.runs, run{written, input, err, cost})
	if cost > p.budget {
		return false, utilerrors.NewAggregate([]error{err, errors.New("CEL evaluation budget exceeded")})
	}
	if err != nil {
		return false, err
	}
	p.budget -= cost
	holds, isBool := out.Value().(bool)
	if !isBool {
		return false, fmt.Errorf("expected bool result, got %T", out.Value())
	}
	return holds, nil
}

func (p *pass) message(ctx context.Context, expression string, result bool) (string, error) {
	if expression == "" {
		return "", nil
	}
	program, err := compile(expression, true)
	if err != nil {
		return "", err
	}
	out, _, err := program.ContextEval(ctx, map[string]any{"object": p.object, "result": result})
	if err != nil {
		return "", err
	}
	message, isText := out.Value().(string)
	if !isText {
		return "", fmt.Errorf("expected message expression to have a string result, got %T", out.Value())
	}
	return message, nil
}
