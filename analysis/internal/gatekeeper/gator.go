package gatekeeper

import (
	"errors"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Gator is a Part that makes templates run as gator runs them: with no webhook to choose the requests, no API server to
// prepare a constraint, and a request's Namespace only for selectors.
type Gator struct{}

// Programs gives none.
func (Gator) Programs([]engine.Part) ([]*engine.Program, []string) { return nil, nil }

// A reading gives the value of a node.
type reading func(*source.Node) any

var asKubectl reading = (*source.Node).Value

// AsGator reads a node by YAML 1.2, in which `yes`, `off` and their like are strings.
func AsGator(node *source.Node) any {
	if node == nil {
		return nil
	}
	switch node.Kind {
	case source.Mapping:
		fields := map[string]any{}
		for _, field := range node.Fields() {
			name, isText := AsGator(field.Key).(string)
			if !isText {
				name = field.Name
			}
			fields[name] = AsGator(field)
		}
		return fields
	case source.Sequence:
		items := make([]any, len(node.Items()))
		for i, item := range node.Items() {
			items[i] = AsGator(item)
		}
		return items
	}
	value := node.Value()
	if _, isBool := value.(bool); isBool && !slices.Contains([]string{"true", "false"}, strings.ToLower(node.Text)) {
		return node.Text
	}
	return value
}

// ErrSchema marks a constraint that has a value which its template's schema does not allow.
var ErrSchema = errors.New("its template's schema does not allow that")

// Accepts gives an *engine.Fault if gator would refuse a template that has CEL, or its constraint.
func Accepts(templateDoc, constraintDoc *source.Document) error {
	t, err := loadTemplate(templateDoc)
	if err != nil {
		return err
	}
	switch _, refusals := t.accept(constraintDoc, true); {
	case len(refusals) == 0:
		return nil
	case refusals[0].isBySchema:
		return errors.Join(refusals[0].fault(), ErrSchema)
	default:
		return refusals[0].fault()
	}
}
