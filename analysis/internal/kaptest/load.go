package kaptest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

type loader struct {
	*suite.Loader
	loaded              suite.Suite
	policies, resources []*source.Document
	// surroundings are the Namespaces and CRDs: all that a policy learns about besides the request.
	surroundings []admission.Object
}

func load(base *suite.Loader) *suite.Suite {
	l := &loader{Loader: base, loaded: suite.Suite{Doc: base.Doc, WarningCode: diag.KaptestDiffers}}
	root := l.Doc.Root
	if _, ok := l.check(root, "a kaptest manifest", shape.Shallow(schema(), "testSuites", "vapTestSuites", "mapTestSuites")); ok {
		l.policies = l.read("validatingAdmissionPolicies", "policies")
		l.resources = lastOfEach(l.read("resources"))
		for _, doc := range slices.Concat(l.resources, l.read("crds")) {
			if doc.Kind == "Namespace" || doc.GroupKind().IsCRD() {
				l.surroundings = append(l.surroundings, admission.Object{Value: doc.Value(), Origin: doc.Root})
			}
		}
	}
	l.loaded.Problems = l.TakeProblems()
	for _, field := range root.Fields() {
		switch field.Key.Text {
		case "testSuites", "vapTestSuites":
			l.policySuites(field, kinds.ValidatingPolicy.Kind)
		case "mapTestSuites":
			l.policySuites(field, kinds.MutatingPolicy.Kind)
		}
	}
	if len(l.loaded.Cases) == 0 && len(l.loaded.Problems) == 0 {
		l.loaded.Problems = []suite.Failure{suite.Failf(root, "the manifest has no tests")}
	}
	return &l.loaded
}

// check is Loader.Check, but as kaptest does it passes over keys that it does not know, unless they look misspelt.
func (l *loader) check(node *source.Node, name string, schema *shape.Schema) (ignored []string, ok bool) {
	mistakes := slices.DeleteFunc(shape.Check(node, name, schema), func(mistake shape.Mistake) bool {
		if mistake.Stray {
			ignored = append(ignored, fmt.Sprintf("the key %q is ignored", mistake.Node.Text))
		}
		return mistake.Stray
	})
	return ignored, l.Report(mistakes...)
}

func (l *loader) read(keys ...string) []*source.Document {
	var all []*source.Document
	seen := map[*source.Document]bool{}
	for _, key := range keys {
		for _, path := range l.Doc.Root.Get(key).Items() {
			for _, doc := range l.Files(path) {
				if !seen[doc] {
					seen[doc], all = true, append(all, doc)
				}
			}
		}
	}
	return all
}

func (l *loader) policySuites(list *source.Node, kind string) {
	suiteSchema := schema().Properties["testSuites"].Items
	for _, node := range list.Items() {
		var policy *testedPolicy
		if _, ok := l.check(node, "a suite", shape.Shallow(suiteSchema, "tests")); ok && len(l.loaded.Problems) == 0 {
			policy = l.policy(node.Get("policy"), kind)
		}
		problems := l.TakeProblems()
		tests := node.Get("tests").Items()
		if len(tests) == 0 {
			l.loaded.Problems = append(l.loaded.Problems, problems...)
		}
		for _, test := range tests {
			c := &testCase{Case: &suite.Case{Node: test, Label: cmp.Or(test.Get("expect"), test)}, policy: policy}
			c.Name = l.name(node.Get("policy").Str(), test)
			var ok bool
			if c.ignored, ok = l.check(test, "a test", suiteSchema.Properties["tests"].Items); ok && policy != nil {
				l.resolve(c)
			}
			c.Problems, c.Run = slices.Concat(problems, l.TakeProblems()), c.run
			l.loaded.Cases = append(l.loaded.Cases, c.Case)
		}
	}
}

func (l *loader) policy(name *source.Node, kind string) *testedPolicy {
	var names []string
	for _, doc := range l.policies {
		if doc.Kind != kind {
			continue
		}
		if names = append(names, doc.Name); doc.Name != name.Text {
			continue
		}
		for _, other := range l.policies {
			if other.Kind == kind && other.Name == doc.Name && !objectdiff.Equal(other.Value(), doc.Value()) {
				l.Problemf(name, "the %s %q is in %s and in %s, and the two differ: leave one out, or rename it",
					kind, doc.Name, objectfile.Place(doc), objectfile.Place(other))
			}
		}
		if !slices.Contains(l.loaded.Subjects, doc.Root) {
			l.loaded.Subjects = append(l.loaded.Subjects, doc.Root)
		}
		policy := &testedPolicy{
			Object:       admission.Object{Value: doc.Value(), Origin: doc.Root, UnderTest: true},
			surroundings: l.surroundings, mutates: doc.GroupKind().Mutates(),
		}
		policy.cluster = sync.OnceValues(func() (*admission.Cluster, error) { return policy.onServer(l.Namespace) })
		return policy
	}
	l.Report(shape.Unknown(name, fmt.Sprintf("%s %q is not found in the policy files", kind, name.Text), names))
	return nil
}

// name makes up what kaptest's cases lack: "replicas: UPDATE Deployment shop/web".
func (l *loader) name(policy string, test *source.Node) string {
	object, old := test.Get("object"), test.Get("oldObject")
	spell := func(reference *source.Node) string {
		return strings.TrimPrefix(reference.Get("namespace").Str()+"/"+reference.Get("name").Str(), "/")
	}
	absent := func(reference *source.Node) bool {
		return reference.Get("kind").Str() == "" || reference.Get("name").Str() == ""
	}
	var name string
	switch {
	case absent(old):
		name = fmt.Sprintf("CREATE %s %s", object.Get("kind").Str(), spell(object))
	case absent(object):
		name = fmt.Sprintf("DELETE %s %s", old.Get("kind").Str(), spell(old))
	default:
		name = fmt.Sprintf("UPDATE %s %s to %s", object.Get("kind").Str(), spell(old), spell(object))
	}
	if param := spell(test.Get("param")); param != "" {
		name += " with " + param
	}
	if user := test.At("userInfo", "name").Str(); user != "" {
		name += " as " + user
	}
	name = strings.TrimSpace(policy + ": " + name)
	return l.Numbered(name)
}
