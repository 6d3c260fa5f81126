package eval

import (
	"errors"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// At places an error at a node, unless it knows a place of its own.
func At(node *source.Node, err error) error {
	message := err.Error()
	if invalid, ok := errors.AsType[*admission.InvalidError](err); ok {
		if invalid.Other != nil {
			message += "; the other is at " + invalid.Other.Head().String()
		}
		switch {
		case invalid.Node != nil:
			node = invalid.Node
		case invalid.Field == "object":
			node = node.Nearest(invalid.Path...)
		}
	}
	if node == nil {
		return err
	}
	return &source.Error{Location: node.Head(), Message: message}
}

// Err returns why a step could not be sent, with the place in its manifest, or nil.
func (s *Step) Err() error {
	if s.Invalid == nil {
		return nil
	}
	return At(s.Origin, s.Invalid)
}
