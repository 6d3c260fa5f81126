package ocm

import (
	"cmp"
	"slices"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// A testSuite is what the cases of a file share.
type testSuite struct {
	*suite.Loader
	work    Work
	cluster Cluster
	// expressions gives the work's, by their place. A verdict does not need them.
	expressions func() map[*source.Node]policy.Expression
	crds        []*source.Document
	prover      coverage.Prover
}

func load(l *suite.Loader) *suite.Suite {
	s := &testSuite{Loader: l}
	var subjects []*source.Node
	if l.CheckHeader(testSchema()) {
		if doc := s.readWork(); doc != nil {
			s.work, subjects = workOf(doc), []*source.Node{doc.Root}
			s.expressions = sync.OnceValue(func() map[*source.Node]policy.Expression { return expressionsOf(doc) })
		}
		for _, path := range l.Doc.Root.Get("cluster").Items() {
			s.crds = append(s.crds, l.Files(path)...)
		}
		s.cluster = s.work.In(schema.NewCatalog(func() []*source.Document { return s.crds }))
	}
	loaded := l.Suite(testSchema(), s.loadCase)
	loaded.Subjects, loaded.Problems = subjects, append(loaded.Problems, s.refusals()...)
	loaded.Lacking = s.lacking
	for _, entry := range s.work.Entries() {
		for _, rule := range entry.Rules() {
			if condition := rule.Get("condition").Str(); condition != "" {
				loaded.ExpectKeys = append(loaded.ExpectKeys, condition)
			}
		}
	}
	for _, c := range loaded.Cases {
		c.Unfinished = c.Run != nil && c.Node.Get("expect") == nil && len(c.Problems) == 1
	}
	return loaded
}

// workField is where to report a fault of the work that is in another file.
func (s *testSuite) workField() *source.Node {
	return cmp.Or(s.Doc.Root.Get("work"), s.Doc.Root.Get("kind"))
}

// readWork gives nil once it has recorded why.
func (s *testSuite) readWork() *source.Document {
	var docs []*source.Document
	var picked pickedWork
	switch given := s.Doc.Root.Get("work"); {
	case given == nil:
		docs = s.Adjacent("work")
	case given.Kind == source.Scalar:
		docs = s.File(given)
	case given.Get("apiVersion") != nil:
		docs = []*source.Document{source.Embedded(given)}
	default:
		shape.Decode(given, &picked)
		docs = s.File(given.Get("from"))
	}
	works := slices.DeleteFunc(slices.Clone(docs), func(doc *source.Document) bool {
		return Host.KindOf(doc) == nil || picked.Name != "" && doc.Name != picked.Name
	})
	switch {
	case len(docs) == 0:
	case len(works) == 1:
		return works[0]
	case len(works) > 1:
		s.Problemf(s.workField(), "%d works could be meant (%s); pick one with `work: {from: PATH, name: NAME}`",
			len(works), suite.List(works))
	case picked.Name != "":
		s.Problemf(s.workField(), "%s has no work named %q; it has %s", picked.From, picked.Name, suite.List(docs))
	default:
		s.Problemf(s.workField(),
			"the work must be a ManifestWork, a ManifestWorkReplicaSet or an AddOnTemplate of open-cluster-management.io, "+
				"but this gives %s", suite.List(docs))
	}
	return nil
}

// refusals lists what the hub would refuse. A rule of an unknown type is let through: the agent has an answer to it.
func (s *testSuite) refusals() []suite.Failure {
	var problems []suite.Failure
	for _, refusal := range s.work.Refusals() {
		if _, isText := refusal.Node.Value().(string); isText && refusal.Node.Name == "type" {
			continue
		}
		problems = append(problems, s.Blame(refusal.Node, s.workField(), "the hub would refuse the work: "+refusal.Message))
	}
	return problems
}

type testCase struct {
	*testSuite
	*suite.Case
	objects []liveObject
	// rolledUp says that the case is about the work's conditions.
	rolledUp bool
	expect   *source.Node
}

type liveObject struct {
	Manifest
	value map[string]any
}

func (s *testSuite) loadCase(loaded *suite.Case) {
	node := loaded.Node
	c := &testCase{testSuite: s, Case: loaded, rolledUp: !node.Get("objects").IsNull(), expect: node.Get("expect")}
	sources := node.Get("objects").Items()
	switch one := node.Get("object"); {
	case c.rolledUp && !one.IsNull():
		s.Problemf(one, "give `object` for the conditions of one manifest, or `objects` for the work's, but not both")
	case !one.IsNull():
		sources = []*source.Node{one}
	case len(sources) == 0:
		s.Problemf(loaded.Label, "the case has no manifest: give `object`, or a list `objects`")
	}
	for _, given := range sources {
		c.addObject(given)
	}
	if c.expect == nil {
		s.Problemf(loaded.Label, "the case has no `expect`: write one, or let `preadmit test --update` fill it in")
	} else {
		c.checkExpect()
	}
	loaded.Run = c.run
}

func (c *testCase) addObject(given *source.Node) {
	if given.IsNull() {
		c.Problemf(given, "an entry of `objects` is empty")
		return
	}
	object := c.Object(suite.ObjectSource{Raw: shape.Raw{Node: given}})
	if object.Value == nil {
		return
	}
	m := c.cluster.Identify(object.Value)
	isSame := func(other liveObject) bool {
		return other.Kind.GroupKind() == m.Kind.GroupKind() && other.Namespace == m.Namespace && other.Name == m.Name
	}
	switch {
	case m.Kind.Version == "" || m.Kind.Kind == "":
		c.Problemf(given, "the object needs an `apiVersion`, such as batch/v1, and a `kind`")
	case m.Name == "":
		c.Problemf(given, "the object needs a `metadata.name`, by which rules are tied to it")
	case slices.ContainsFunc(c.objects, isSame):
		c.Problemf(given, "%s is in `objects` twice, and a cluster holds it once", m)
	default:
		c.objects = append(c.objects, liveObject{m, object.Value})
	}
}

func (c *testCase) checkExpect() {
	if len(c.expect.Fields()) == 0 {
		c.Problemf(c.expect, "this `expect` checks nothing: name a condition, as in `Complete: true`")
	}
	for _, want := range c.expect.Fields() {
		message := want.Get("message")
		switch {
		case want.Kind == source.Mapping && len(want.Fields()) == 0:
			c.Problemf(want, "`%s` checks nothing: give `status`, `reason` or `message`", want.Name)
		case message != nil && (len(textsOf(message)) == 0 || slices.Contains(textsOf(message), "")):
			c.Problemf(message, "every message contains the empty text: give some of its words")
		}
	}
}

func textsOf(node *source.Node) []string {
	var all texts
	shape.Decode(node, &all)
	return all
}
