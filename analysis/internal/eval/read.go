package eval

import (
	"errors"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// At places an error at a node, unless it knows a place of its own.
func At(node *source.Node, err error) error {
	if invalid, ok := errors.AsType[*admission.InvalidError](err); ok {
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
	return &source.Error{Location: node.Head(), Message: err.Error()}
}

// Err returns why a step could not be sent, with the place in its manifest, or nil.
func (s *Step) Err() error {
	if s.Invalid == nil {
		return nil
	}
	return At(s.Origin, s.Invalid)
}

// Objects returns the Kubernetes objects in files. A document that lacks its apiVersion or kind is passed over,
// and so are test files and Kustomize's own.
func Objects(files ...*source.File) (objects []admission.Object, err error) {
	for _, file := range files {
		for _, doc := range file.Documents() {
			switch {
			case doc.Err != nil:
				return nil, doc.Err
			case doc.APIVersion == "" || doc.Kind == "" || isLocal(doc):
			case doc.Templated():
				return nil, At(doc.Root, errors.New("this is a template: give what `helm template` makes of it"))
			default:
				objects = append(objects, admission.Object{Value: doc.Value(), Origin: doc.Root})
			}
		}
	}
	return objects, nil
}

// CheckTyped returns an error for a document that Objects passes over, although it is plainly meant as an object.
func CheckTyped(files []*source.File) error {
	for _, file := range files {
		for _, doc := range file.Documents() {
			if (doc.APIVersion == "") != (doc.Kind == "") && doc.Root.Get("metadata") != nil {
				return At(doc.Root, errors.New("an object needs both apiVersion and kind"))
			}
		}
	}
	return nil
}

// isLocal reports whether a document is for a tool, and is never sent to a cluster.
func isLocal(doc *source.Document) bool {
	return doc.APIVersion == "preadmit/v1" || doc.Group() == "kustomize.config.k8s.io" || doc.APIVersion == "builtin"
}
