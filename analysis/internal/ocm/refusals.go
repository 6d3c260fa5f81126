package ocm

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The types below are the part of the ManifestWork CRD that bears on condition rules.

type entrySpec struct {
	ResourceIdentifier identifierSpec `json:"resourceIdentifier"`
	ConditionRules     []ruleSpec     `json:"conditionRules,omitempty"`
}

type identifierSpec struct {
	Group     string `json:"group,omitempty"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

type ruleSpec struct {
	Condition         string   `json:"condition"`
	Type              ruleType `json:"type"`
	CELExpressions    []string `json:"celExpressions,omitempty"`
	Message           string   `json:"message,omitempty"`
	MessageExpression string   `json:"messageExpression,omitempty"`
}

type ruleType string

var entrySchema = sync.OnceValue(func() *shape.Schema {
	return shape.Of[entrySpec](shape.Overrides{reflect.TypeFor[ruleType](): shape.Enum(CEL, WellKnown)})
})

// Refusals lists what the hub's API server refuses in the work's condition rules and their identifiers.
func (w Work) Refusals() []shape.Mistake {
	configs := w.spec.Get("manifestConfigs")
	if configs.IsNull() {
		return nil
	}
	mistakes := shape.Check(configs, "`manifestConfigs`", &shape.Schema{Type: "array"})
	for _, node := range configs.Items() {
		for _, mistake := range shape.Check(node, "an entry of `manifestConfigs`", entrySchema()) {
			// An entry's other keys are about other features, which come and go.
			if otherFeature := mistake.Stray && mistake.Node.Parent == node; !otherFeature && !isDropped(mistake.Node) {
				mistakes = append(mistakes, explainWrapped(mistake))
			}
		}
		mistakes = append(mistakes, Entry{node}.conditionRefusals()...)
	}
	return mistakes
}

// isDropped reports whether a node is an optional field that is null, which the server leaves out.
func isDropped(node *source.Node) bool {
	return node.IsNull() && slices.Contains([]string{"group", "namespace", "message", "messageExpression"}, node.Name)
}

// explainWrapped knows the expression that is written as in an admission policy, under a key.
func explainWrapped(mistake shape.Mistake) shape.Mistake {
	item := mistake.Node
	inner := item.Get("expression")
	if inner == nil || item.Parent.Name != "celExpressions" {
		return mistake
	}
	mistake.Node, mistake.Message = inner.Key, "an entry of `celExpressions` is a plain string: leave out `expression:`"
	if len(item.Fields()) == 1 && inner.Kind == source.Scalar && item.Style != source.Flow {
		_, tagged := inner.Tag()
		key := source.Span{Start: inner.Key.Span.Start, End: inner.Span.Start}
		mistake.Fixes = []diag.Fix{{Title: "Remove `expression:`", Edits: []source.Edit{{Span: key}}, Safe: !tagged}}
	}
	return mistake
}

func (e Entry) conditionRefusals() []shape.Mistake {
	var mistakes []shape.Mistake
	seen := map[string]*source.Node{}
	for _, rule := range e.Rules() {
		node := rule.Get("condition")
		condition, isText := node.Value().(string)
		switch first := seen[condition]; {
		case !isText:
		case condition == "" && rule.Get("type").Str() == CEL:
			mistakes = append(mistakes,
				shape.Mistake{Node: node, Message: "Condition is required for CEL rules: name the condition that this rule sets"})
		case first != nil:
			mistakes = append(mistakes, shape.Mistake{Node: node, Message: fmt.Sprintf(
				"the rule on line %d also sets `%s`, and the hub refuses duplicates; "+
					"one rule can have several expressions, which must all be true",
				first.Line(), condition)})
		default:
			seen[condition] = node
		}
	}
	return mistakes
}
