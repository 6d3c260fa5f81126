package policy

import (
	"cmp"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Subject is one sort of thing that expressions run on, such as a resource that a policy matches.
type Subject struct {
	// Resource is nil if the catalog does not know it, or if the subject is no resource.
	Resource *schema.Resource
	// Noun names a subject that has no Resource. The default is "object".
	Noun string
	// Type is nil if there is no schema.
	Type *schema.Type

	// These are set under the order AsAdmission.

	Operations []string
	// Entry is the first item of a rule's resources that matches it. It is nil if no rule says what is matched.
	Entry *source.Node
	// Group is the API group of a Resource that is not known, or "*".
	Group string

	// These may be set under the later orders.

	// Samples are some values as they are written. A field that all of them have is there, unless it is AddedLater.
	Samples []*source.Node
	// AddedLater are the top-level fields that a value lacks at first, even if no schema says so.
	AddedLater []string
	// Has tells of a place, such as "status.conditions[].reason", that is there although its schema does not promise it.
	Has func(path string) bool
	// Before gives the conditions that the host runs ahead of a site's sequence, and that are written elsewhere.
	Before func(*Site) []string
	// Bare makes a failure count only on a value that passes none of the tests made of it, as what passes one
	// is taken to be of the sort that the author knows.
	Bare bool
	// Advice is a way to guard a read, besides testing for the field.
	Advice string
	// Doubt, if it is not empty, says why a failure may never happen.
	Doubt string
	// Failure takes the place of the host's, where the document decides it.
	Failure string
	// OneOf are two top-level fields of which a value has exactly one.
	OneOf [2]string
	// Sparse makes every place one that may be absent, even if no schema lists it.
	Sparse bool
	// Lacking tells of the values that lack a place, given the steps to it from the variable. It may be nil.
	Lacking func(steps []any) Absence
}

// An Absence is what a host knows of the subjects that lack a place.
type Absence struct {
	// Who names them in a sentence: "a token with no `groups`". It may be empty.
	Who string
	// Doubt, if it is not empty, says why there may be none.
	Doubt string
	// Harmless is set if there are none, or if the host turns them away whatever the expressions do.
	Harmless bool
}

// Kind is that of the subject's objects, or else its Noun.
func (s *Subject) Kind() string {
	if s.Resource == nil {
		return cmp.Or(s.Noun, "object")
	}
	return s.Resource.Kind.Kind
}

// String names the subject in a message: "Deployment", or "Scale (deployments/scale)".
func (s *Subject) String() string {
	if s.Resource == nil || s.Resource.Subresource == "" {
		return s.Kind()
	}
	return s.Kind() + " (" + s.Resource.Path() + ")"
}

// IsWildcard reports whether the subject stands for all the custom resources that a wildcard may match.
func (s *Subject) IsWildcard() bool {
	return s.Resource == nil && strings.HasPrefix(s.Entry.Str(), "*")
}
