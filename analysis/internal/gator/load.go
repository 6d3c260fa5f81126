package gator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/gatekeeper"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

type loader struct {
	*suite.Loader
	loaded suite.Suite
	// notes are for every result of the file.
	notes []string
}

// A pair is the template and the constraint of one test.
type pair struct {
	template, constraint *source.Document
	// problems keep all its cases from running.
	problems []suite.Failure
	offline  func() (*admission.Offline, error)
}

func load(base *suite.Loader) *suite.Suite {
	l := &loader{Loader: base, loaded: suite.Suite{Doc: base.Doc, WarningCode: diag.VacuousTest}}
	root := l.Doc.Root
	ignored, _ := l.check(root, "a suite", shape.Shallow(schema(), "tests"))
	switch {
	case get(root, "skip").Value() == true:
		l.loaded.Problems = l.TakeProblems()
		return &l.loaded
	case len(get(root, "tests").Items()) == 0:
		l.Problemf(root, "the suite has no tests")
	}
	l.loaded.Problems = l.TakeProblems()
	for i, node := range get(root, "tests").Items() {
		l.test(node, cmp.Or(get(node, "name").Str(), fmt.Sprint("test ", i+1)), ignored)
	}
	return &l.loaded
}

// get finds a field in any case of letters, as gator does. It gives nil for one that is null.
func get(node *source.Node, key string) *source.Node {
	if field := node.AtAnyCase(key); !field.IsNull() {
		return field
	}
	return nil
}

// check is Loader.Check for what gator refuses. It passes over an unknown key, so one that looks misspelt gets a warning.
func (l *loader) check(node *source.Node, name string, schema *shape.Schema) (warnings []string, ok bool) {
	mistakes := slices.DeleteFunc(shape.Check(node, name, schema), func(mistake shape.Mistake) bool {
		at := mistake.Node
		isKey := at.Parent != nil && slices.ContainsFunc(at.Parent.Fields(), func(field *source.Node) bool { return field.Key == at })
		switch {
		case !isKey:
			return at.IsNull() || at.Kind == source.Scalar && gatekeeper.AsGator(at) != at.Value() && !isFlag(at)
		case schema.Properties[strings.ToLower(at.Text)] != nil:
		case mistake.Stray:
			l.notes = append(l.notes, fmt.Sprintf("gator ignores the key `%s` on line %d", at.Text, at.Line()))
		default:
			warnings = append(warnings, fmt.Sprintf("gator ignores line %d, since %s", at.Line(), mistake.Message))
		}
		return true
	})
	return warnings, l.Report(mistakes...)
}

func isFlag(node *source.Node) bool { return node.Name == "skip" || node.Name == "invalid" }

// isSkipped also leaves a note, since a report has no place for a case that does not run.
func (l *loader) isSkipped(node *source.Node, name string) bool {
	if get(node, "skip").Value() != true {
		return false
	}
	l.notes = append(l.notes, fmt.Sprintf("%q has `skip: true`, and is not run", name))
	return true
}

func (l *loader) test(node *source.Node, name string, warnings []string) {
	if l.isSkipped(node, name) {
		return
	}
	testSchema := schema().Properties["tests"].Items
	var p *pair
	more, ok := l.check(node, "a test", shape.Shallow(testSchema, "cases"))
	if warnings = slices.Concat(warnings, more); ok {
		p = l.pair(node)
	}
	if get(node, "invalid").Value() == true {
		l.expectRefusal(l.newCase(node, name), p)
		return
	}
	if p != nil && p.problems == nil {
		if err := gatekeeper.Accepts(p.template, p.constraint); err != nil {
			p.problems = []suite.Failure{l.blame(err, node)}
		}
	}
	shared := l.TakeProblems()
	if p != nil {
		shared = append(shared, p.problems...)
	}
	cases := get(node, "cases").Items()
	if len(cases) == 0 && len(shared) > 0 {
		l.newCase(node, name).Problems = shared
	}
	for i, item := range cases {
		full := name + "/" + cmp.Or(get(item, "name").Str(), fmt.Sprint("case ", i+1))
		if l.isSkipped(item, full) {
			continue
		}
		c := &verification{Case: l.newCase(item, full), pair: p, notes: &l.notes}
		caseSchema := testSchema.Properties["cases"].Items
		more, ok := l.check(item, "a case", shape.Shallow(caseSchema, "assertions"))
		for _, assertion := range get(item, "assertions").Items() {
			inner, _ := l.check(assertion, "an assertion", caseSchema.Properties["assertions"].Items)
			more = append(more, inner...)
		}
		if c.warnings = slices.Concat(warnings, more); ok {
			c.assertions, c.request = l.assertions(item), l.request(item)
		}
		c.Problems, c.Run = slices.Concat(shared, l.TakeProblems()), c.run
	}
}

func (l *loader) newCase(node *source.Node, name string) *suite.Case {
	c := &suite.Case{Name: l.Numbered(name), Node: node, Label: cmp.Or(get(node, "name"), node)}
	l.loaded.Cases = append(l.loaded.Cases, c)
	return c
}

// first reads the file that a key names, of which gator takes the first document. If it gives nil, it has recorded why.
func (l *loader) first(holder *source.Node, key string) *source.Document {
	path := get(holder, key)
	if path.Str() == "" {
		l.Problemf(holder, "this needs `%s`, the path of a file", key)
		return nil
	}
	return l.Document(path)
}

// pair gives nil if either cannot be read.
func (l *loader) pair(node *source.Node) *pair {
	p := &pair{template: l.first(node, "template"), constraint: l.first(node, "constraint")}
	switch {
	case p.template == nil || p.constraint == nil:
		return nil
	case p.template.GroupKind() != kinds.ConstraintTemplate:
		l.Problemf(get(node, "template"), "this file does not start with a %s", kinds.ConstraintTemplate.Kind)
		return nil
	case !p.constraint.GroupKind().IsConstraint():
		l.Problemf(get(node, "constraint"), "this file does not start with a constraint, whose group is %s", kinds.AnyConstraint.Group)
		return nil
	}
	if cause := admission.NotRun(p.template); cause != "" {
		p.problems = []suite.Failure{suite.Unsupportedf(get(node, "template"), "%s", cause)}
		return p
	} else if expansion := get(node, "expansion"); expansion.Str() != "" {
		p.problems = []suite.Failure{suite.Unsupportedf(expansion, "this test is not run, since preadmit does not expand workloads")}
	}
	if !slices.Contains(l.loaded.Subjects, p.template.Root) {
		l.loaded.Subjects = append(l.loaded.Subjects, p.template.Root)
	}
	p.offline = sync.OnceValues(func() (*admission.Offline, error) {
		cluster, err := admission.NewCluster([]admission.Object{
			{Value: p.template.Value(), Origin: p.template.Root, UnderTest: true}, {Value: p.constraint.Value(), Origin: p.constraint.Root},
		}, "")
		if err != nil {
			return nil, err
		}
		return cluster.Offline(gatekeeper.Gator{}), nil
	})
	return p
}

func (l *loader) blame(err error, fallback *source.Node) suite.Failure {
	if fault, ok := errors.AsType[*engine.Fault](err); ok {
		return l.Blame(fault.Node, fallback, fault.Message)
	}
	return suite.Failf(fallback, "%v", err)
}

// expectRefusal makes the one case of a test with `invalid: true`. Only a value that the schema does not allow counts.
func (l *loader) expectRefusal(c *suite.Case, p *pair) {
	if c.Problems = l.TakeProblems(); p == nil {
		return
	}
	c.Problems = append(c.Problems, p.problems...)
	c.Run = func(context.Context, suite.Options) suite.Result {
		var failures []suite.Failure
		summary, at := "refused", get(c.Node, "invalid")
		switch err := gatekeeper.Accepts(p.template, p.constraint); {
		case err == nil:
			summary = "accepted"
			failures = []suite.Failure{suite.Failf(at, "expected the schema to refuse the constraint, but it is valid")}
		case !errors.Is(err, gatekeeper.ErrSchema):
			failures = []suite.Failure{suite.Failf(at, "expected a value that the schema does not allow, but gator stops at this: %v", err)}
		}
		return suite.Judged(nil, summary, failures)
	}
}
