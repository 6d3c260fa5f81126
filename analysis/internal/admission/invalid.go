package admission

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// InvalidError says why a cluster or a request cannot be evaluated.
type InvalidError struct {
	Node    *source.Node // the place at fault in an Object's Origin, or nil
	Field   string       // or the case field at fault: "object", "oldObject", "parent", "params", "operation", "subresource"
	Path    []any        // and the keys and indexes below that field, if known
	Other   *source.Node // the place in another Object that Node conflicts with, or nil
	Message string
}

func (e *InvalidError) Error() string { return e.Message }

func invalidAt(node *source.Node, format string, args ...any) error {
	return &InvalidError{Node: node, Message: fmt.Sprintf(format, args...)}
}

func invalidField(field, format string, args ...any) error {
	return &InvalidError{Field: field, Message: fmt.Sprintf(format, args...)}
}

// invalidPath is about part of an object. The caller knows which, and adds it with locate or inField.
func invalidPath(path []any, format string, args ...any) error {
	return &InvalidError{Path: path, Message: fmt.Sprintf(format, args...)}
}

// asInvalid gives a copy, since errors are cached with the content that caused them.
func asInvalid(err error) *InvalidError {
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		clone := *invalid
		return &clone
	}
	return &InvalidError{Message: err.Error()}
}

func locate(err error, origin *source.Node) error {
	invalid := asInvalid(err)
	invalid.Node, invalid.Path = cmp.Or(invalid.Node, origin.Nearest(invalid.Path...)), nil
	return invalid
}

func inField(field string, err error) error {
	invalid := asInvalid(err)
	invalid.Field = field
	return invalid
}
