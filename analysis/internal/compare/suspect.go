package compare

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A suspect is a part of the other side that may answer otherwise than the own side does.
type suspect struct {
	doc   *source.Document
	unit  *unit // nil for a CRD
	sorts []search.Sort
	cause diag.Related
	// edit is where it stands, and twin what stands for it on the own side, or nil.
	edit, twin *source.Node
	twinPolicy string
	// isBystander is set for a rule that can differ only through another suspect.
	isBystander bool

	// rule is nil for a CRD's keyword, and for what comes before a policy's rules.
	rule           *policy.Expression
	divergences    []divergence
	failsOtherwise bool
	// params are those of its binding that the twin's lacks, or has otherwise.
	params []*source.Document

	// values are those that may show a keyword, at the place that a node of the own side's schema describes.
	values []any
	at     *source.Node
	// refusing is the part of the other side's schema that may refuse them, or nil.
	refusing *source.Node

	found *Difference
}

// mostParams bounds the edited params of one binding that are aimed at.
const mostParams = 8

// pairWith finds the rule that a suspect's is most like, and the places where the two policies differ.
func (s *suspect) pairWith(candidates []*unit) {
	var twin *unit
	if len(candidates) > 0 {
		twin, s.twin = candidates[0], candidates[0].Doc.NameNode()
	}
	if s.rule != nil {
		var rules []policy.Expression
		owners := map[*source.Node]*unit{}
		for _, u := range slices.Backward(candidates) {
			for _, e := range u.expressionsFor(s.rule.Role.Purpose) {
				owners[e.Node] = u
			}
			rules = append(u.expressionsFor(s.rule.Role.Purpose), rules...)
		}
		if s.twin = nil; s.pairRule(rules, s.unit.expressionsFor(s.rule.Role.Purpose)) {
			twin = owners[s.twin]
		}
	}
	if twin == nil {
		return
	}
	s.twinPolicy, s.failsOtherwise = twin.Doc.Name, twin.IgnoresFailure(nil) != s.unit.IgnoresFailure(nil)
	s.params = slices.DeleteFunc(slices.Clone(s.unit.picked), func(param *source.Document) bool {
		return slices.ContainsFunc(twin.picked, func(other *source.Document) bool { return objectdiff.Equal(param.Value(), other.Value()) })
	})
	if s.params = s.params[:min(len(s.params), mostParams)]; len(s.params) == 0 {
		s.params = nil
	} else if s.isUnedited() {
		param := s.params[0]
		s.cause = diag.Related{Location: param.NameNode().Head(), Message: "the param " + param.Name + ", in " + s.cause.Message}
	}
	for _, e := range s.unit.expressionsFor(policy.Variable, policy.MatchCondition) {
		if other, found := mostLike(e, twin.expressionsFor(e.Role.Purpose), s.unit.expressionsFor(e.Role.Purpose)); found {
			s.divergences = append(s.divergences, divergencesBetween(e, other)...)
		}
	}
}

func (s *suspect) isUnedited() bool { return s.twin != nil && s.twin.Text == s.edit.Text }

// isUneditedMutation reports whether it is a mutation whose own text is as before.
func (s *suspect) isUneditedMutation() bool {
	return s.rule != nil && s.rule.IsMutation() && s.isUnedited()
}

// isRewritten reports whether a rule differs from its twin in many places, or as a whole.
func (s *suspect) isRewritten() bool {
	if len(s.divergences) == 0 || len(s.divergences) > 2 {
		return true
	}
	first := s.divergences[0].Mutant
	return first.Node.Parent == nil && first.Node.Name != first.Replacement.Name
}
