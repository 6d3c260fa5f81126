package model

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Excepts reports whether a document is an exception that names a policy.
func Excepts(exception, policy *source.Document) bool {
	return exception.GroupKind() == kinds.KyvernoException &&
		slices.ContainsFunc(exception.Root.At("spec", "policyRefs").Items(), func(reference *source.Node) bool {
			return reference.Get("kind").Str() == policy.Kind && reference.Get("name").Str() == policy.Name
		})
}
