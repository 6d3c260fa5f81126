package search

import (
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A subjectKey tells a policy from its copies.
type subjectKey struct {
	root *source.Node
	copy string
}

func keyOf(e policy.Expression) subjectKey { return subjectKey{e.Node.Doc.Root, e.Copy.Title()} }

// A Subject is a policy, a copy of one, or a CRD.
type Subject struct {
	Doc *source.Document
	// Expressions are those that a request can run.
	Expressions []policy.Expression

	underTest bool
	policy    *model.Policy // nil for a CRD
	copy      *policy.Copy
	binding   *model.Binding
	param     *param
	variables map[string]policy.Expression
	byNode    map[*source.Node]policy.Expression
	seeds     []*seed
	related   map[string]*seed
	libraries map[string]ref.Val
}

// newSubject takes a nil policy for a CRD.
func newSubject(doc *source.Document, p *model.Policy, binding *model.Binding) *Subject {
	s := &Subject{Doc: doc, policy: p, binding: binding}
	if p != nil {
		s.copy = p.Copy
	}
	return s
}

func (s *Subject) key() subjectKey { return subjectKey{s.Doc.Root, s.copy.Title()} }

// Subjects lists the policies and CRDs under test, by kind and name.
func (g *Generator) Subjects() (subjects []*Subject) {
	for _, subject := range g.subjects {
		if subject.underTest && subject.copy == nil {
			subjects = append(subjects, subject.compiled())
		}
	}
	return subjects
}

// Copies lists those that an engine makes of a policy.
func (g *Generator) Copies(original *Subject) (copies []*Subject) {
	for _, subject := range g.subjects {
		if subject.Doc == original.Doc && subject.copy != nil {
			copies = append(copies, subject.compiled())
		}
	}
	return copies
}

func (g *Generator) subjectOf(e policy.Expression) *Subject {
	return g.byKey[keyOf(e)].compiled()
}

// librariesOf gives none for an expression of no subject, such as an exception's, or one that an Editor is given.
func (g *Generator) librariesOf(e policy.Expression) map[string]ref.Val {
	subject := g.byKey[keyOf(e)]
	if subject == nil {
		return nil
	} else if subject.libraries == nil {
		subject.libraries = g.cluster.Libraries(subject.Doc, g.namespace)
	}
	return subject.libraries
}

func (s *Subject) compiled() *Subject {
	if s.byNode != nil {
		return s
	}
	s.Expressions = coverage.ExpressionsIn(s.Doc, s.copy)
	s.byNode, s.variables = map[*source.Node]policy.Expression{}, map[string]policy.Expression{}
	for _, e := range s.Expressions {
		if s.byNode[e.Node] = e; e.Is(policy.Variable) {
			s.variables[e.Name] = e
		}
	}
	return s
}

// matches lists what a policy and its binding match. A CRD has none.
func (s *Subject) matches() []model.Match {
	if s.policy == nil {
		return nil
	}
	return s.policy.Matches(s.binding)
}
