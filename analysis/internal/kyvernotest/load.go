package kyvernotest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

type loader struct {
	*suite.Loader
	*world
	policies []*source.Document
	// unsupported says why no case of the test can be run. It is usually nil.
	unsupported *suite.Failure
}

func load(base *suite.Loader) *suite.Suite {
	l := &loader{Loader: base}
	root := l.Doc.Root
	loaded := &suite.Suite{Doc: l.Doc, WarningCode: diag.VacuousTest}
	// A test of other sorts of policy is not ours to find fault with.
	if l.unsupported = l.whyNotRun(); l.unsupported == nil {
		l.policies = l.read(at(root, "policies"))
	}
	if l.unsupported == nil && check(l.Loader, root, "a Kyverno test", shape.Shallow(schema(), "results")) {
		l.world = l.newWorld()
		if len(at(root, "results").Items()) == 0 {
			l.Problemf(cmp.Or(at(root, "results"), root.Get("kind"), root), "the test has no `results`")
		}
	}
	loaded.Problems = l.TakeProblems()
	for _, doc := range l.policies {
		if admission.Forms(doc) != nil {
			loaded.Subjects = append(loaded.Subjects, doc.Root)
		}
	}
	for _, node := range at(root, "results").Items() {
		loaded.Cases = append(loaded.Cases, l.casesOf(node, len(loaded.Problems) == 0)...)
	}
	if len(loaded.Cases) == 0 && l.unsupported != nil {
		loaded.Problems = append(loaded.Problems, *l.unsupported)
	}
	return loaded
}

// whyNotRun looks at the policies as they are, since the files of a ClusterPolicy often read as templates.
func (l *loader) whyNotRun() *suite.Failure {
	root := l.Doc.Root
	for _, key := range []string{"targetResources", "jsonPayload", "jsonPayloads", "httpPayloads", "envoyPayloads"} {
		if node := at(root, key); node.Str() != "" || len(node.Items()) > 0 {
			return new(suite.Unsupportedf(node, "a test with `%s` is not run: use `kyverno test`", key))
		}
	}
	var other *suite.Failure
	hasOurs := false
	for _, path := range at(root, "policies").Items() {
		if strings.Contains(path.Text, "://") {
			return new(suite.Unsupportedf(path, "this test is not run, since preadmit never fetches a policy: name a file"))
		}
		for _, doc := range l.Peek(path) {
			cause := notRun(doc)
			switch {
			case cause == "":
				hasOurs = hasOurs || doc.GroupKind().IsRunnablePolicy()
			case len(policy.Descend(doc.Root, "spec.rules.*.mutate")) > 0: // The others would see what it makes of a resource.
				return new(suite.Unsupportedf(path, "%s", cause))
			default:
				other = cmp.Or(other, new(suite.Unsupportedf(path, "%s", cause)))
			}
		}
	}
	if hasOurs {
		return nil
	}
	return other
}

// read gives the objects in a list of paths, each once.
func (l *loader) read(paths *source.Node) (all []*source.Document) {
	for _, path := range paths.Items() {
		docs := l.Peek(path)
		if slices.ContainsFunc(docs, func(doc *source.Document) bool { return !isLegacy(doc) }) || len(docs) == 0 {
			docs = l.Files(path)
		}
		for _, doc := range docs {
			if !slices.Contains(all, doc) {
				all = append(all, doc)
			}
		}
	}
	return all
}

func isLegacy(doc *source.Document) bool { return doc.Group() == kinds.KyvernoPolicy.Group }

// casesOf gives a case for each resource that an entry of `results` names, or for each of the test's if it names none.
func (l *loader) casesOf(node *source.Node, isLoaded bool) (cases []*suite.Case) {
	expected := &expectation{node: node}
	if l.unsupported == nil && check(l.Loader, node, "a result", schema().Properties["results"].Items) && isLoaded {
		l.resolve(expected)
	}
	problems := l.TakeProblems()
	if path := at(node, "patchedResources"); path.Str() != "" && expected.policy != "" && expected.unsupported == nil {
		expected.patched = l.resourcesIn(l.File(path))
		expected.unreadable = l.TakeProblems()
	}
	if unsupported := cmp.Or(l.unsupported, expected.unsupported); unsupported != nil {
		problems = append(problems, *unsupported)
	}
	add := func(label *source.Node, name string, resources []*resource, doubt string) {
		c := &testCase{Case: &suite.Case{Name: l.name(node, name), Node: node, Label: label, Problems: problems}}
		c.world, c.expectation, c.resources, c.doubt, c.Run = l.world, expected, resources, doubt, c.run
		c.Doubts = func() []suite.Failure { return expected.unreadable }
		cases = append(cases, c.Case)
	}
	names := slices.Concat(at(node, "resources").Items(), at(node, "resourceSpecs").Items())
	isAnyFound := slices.ContainsFunc(names, func(name *source.Node) bool { return l.named(name) != nil })
	for _, name := range names {
		text := cmp.Or(name.Str(), name.Get("name").Str())
		switch found := l.named(name); {
		case found != nil || l.world == nil:
			add(name, text, found, "")
		case isAnyFound:
			add(name, text, nil, l.lacks(text)+", so Kyverno checks nothing for it")
		default:
			add(name, text, l.resources,
				l.lacks(text)+", nor any other that this result lists, so Kyverno checks all the resources instead")
		}
	}
	if label := cmp.Or(at(node, "result"), node); len(names) == 0 && (l.world == nil || len(l.resources) == 0) {
		if len(problems) == 0 && isLoaded {
			problems = []suite.Failure{suite.Failf(label, "the test has no `resources`, so this checks nothing")}
		}
		add(label, "every resource", nil, "")
	} else if len(names) == 0 {
		for _, r := range l.resources {
			add(label, r.GetName(), []*resource{r}, "")
		}
	}
	return cases
}

// resolve finds the policies that an entry of `results` names.
func (l *loader) resolve(e *expectation) {
	written := at(e.node, "policy")
	e.policy = written.Text[strings.LastIndex(written.Text, "/")+1:]
	var names []string
	for _, doc := range l.policies {
		cause := notRun(doc)
		if cause == "" && !doc.GroupKind().IsPolicy() {
			continue
		}
		if names = append(names, doc.Name); doc.Name == e.policy && cause != "" {
			e.unsupported = new(suite.Unsupportedf(written, "%s", cause))
		}
		e.isNative = e.isNative || doc.Name == e.policy && doc.GroupKind().IsNativePolicy()
	}
	if !slices.Contains(names, e.policy) {
		l.Report(shape.Unknown(written, fmt.Sprintf("no policy %q is among the test's `policies`", e.policy), names))
	}
}

// notRun is admission.NotRun, but for what `kyverno test` runs although no webhook would.
func notRun(doc *source.Document) string { return admission.NotRun(doc, &kyverno.CLI{}) }

func (l *loader) lacks(name string) string {
	var names []string
	for _, r := range l.resources {
		names = append(names, r.GetName())
	}
	text := fmt.Sprintf("the test has no resource %q", name)
	if meant := diag.Suggest(name, names); meant != "" {
		text += fmt.Sprintf(" (did you mean %q?)", meant)
	}
	return text
}

// name makes up what Kyverno's cases lack: "require-labels: fail for web".
func (l *loader) name(node *source.Node, resource string) string {
	name := fmt.Sprintf("%s: %s for %s", at(node, "policy").Str(), at(node, "result").Str(), resource)
	if operation := at(node, "operation").Str(); operation != "" {
		name += " on " + operation
	}
	return l.Numbered(name)
}
