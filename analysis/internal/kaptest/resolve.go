package kaptest

import (
	"fmt"
	"slices"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// lastOfEach leaves out each resource that a later one of the same identity replaces.
func lastOfEach(resources []*source.Document) []*source.Document {
	identity := func(doc *source.Document) [4]string {
		return [4]string{doc.APIVersion, doc.Kind, doc.Namespace, doc.Name}
	}
	last := map[[4]string]*source.Document{}
	for _, doc := range resources {
		last[identity(doc)] = doc
	}
	return slices.DeleteFunc(resources, func(doc *source.Document) bool { return last[identity(doc)] != doc })
}

// resolve makes a case's request of the resources that it refers to.
func (l *loader) resolve(c *testCase) {
	shape.Decode(c.Node, &c.test)
	c.request.Namespace = l.Namespace
	l.resolveObjects(c)
	l.resolveParam(c)
	if c.UserInfo != nil {
		c.request.User = admission.User{Username: c.UserInfo.Name, Groups: c.UserInfo.Groups, Extra: c.UserInfo.Extra}
	}
	if !c.policy.mutates {
		return
	}
	if c.request.Object == nil && c.request.OldObject != nil {
		l.Problemf(c.Node.Get("oldObject"), "a mutating policy is never shown a DELETE: give an `object`")
	}
	switch {
	case c.Expect == failure:
		// In a suite of a mutating policy, kaptest answers `error` to a case that it cannot set up.
		for _, problem := range l.TakeProblems() {
			c.unsent = true
			c.warnings = append(c.warnings, "kaptest answers error before the policy runs: "+problem.Message)
		}
	case c.Expect == mutate && c.ExpectObject.given():
		c.wantObject = l.find(c, c.Node.Get("expectObject"), *c.ExpectObject)
	case c.Expect == mutate:
		l.Problemf(c.Label, "`mutate` needs `expectObject`, with the kind and the name of the result in `resources`")
	}
}

func (l *loader) resolveObjects(c *testCase) {
	if !c.Object.given() && !c.OldObject.given() {
		l.Problemf(c.Node, "the test has no request: give `object` to create, `oldObject` to delete, or both to update, "+
			"each with a kind and a name")
		return
	}
	resolve := func(key string, wanted, other *reference) map[string]any {
		switch {
		case wanted == nil || *wanted == reference{}:
		case !wanted.given():
			c.warnings = append(c.warnings, fmt.Sprintf("kaptest runs the case with no `%s`: give it both a kind and a name", key))
		case len(l.matching(*wanted)) == 0 && other.given() && len(l.matching(*other)) > 0:
			c.warnings = append(c.warnings, fmt.Sprintf("kaptest runs the case with no `%s`: %s", key, l.notFound(*wanted)))
		default:
			return l.find(c, c.Node.Get(key), *wanted)
		}
		return nil
	}
	c.request.Object, c.request.OldObject = resolve("object", c.Object, c.OldObject), resolve("oldObject", c.OldObject, c.Object)
	if object, old := c.request.Object, c.request.OldObject; object != nil && old != nil &&
		kube.NamespaceOf(object) != kube.NamespaceOf(old) {
		l.Problemf(c.Node.Get("oldObject"), "`object` is in the namespace %q and `oldObject` in %q: give them the same one",
			kube.NamespaceOf(object), kube.NamespaceOf(old))
	}
}

func (l *loader) resolveParam(c *testCase) {
	paramKind := c.policy.Origin.At("spec", "paramKind")
	if len(paramKind.Fields()) == 0 {
		return
	}
	kind := kubeschema.FromAPIVersionAndKind(paramKind.Get("apiVersion").Str(), paramKind.Get("kind").Str())
	if c.Param == nil || c.Param.Name == "" {
		l.Problemf(c.Label, "the policy has a paramKind: give `param`, with the name of a %s in `resources`", kind.Kind)
		return
	}
	c.request.Params = l.find(c, c.Node.Get("param"), reference{kind.Group, kind.Version, kind.Kind, c.Param.Namespace, c.Param.Name})
}

func (l *loader) find(c *testCase, node *source.Node, wanted reference) map[string]any {
	found := l.matching(wanted)
	switch {
	case len(found) == 0:
		l.Problemf(node, "%s", l.notFound(wanted))
		return nil
	case len(found) > 1:
		l.Problemf(node, "%s is found %d times in `resources`: give its namespace, or its group and version", wanted, len(found))
		return nil
	}
	value := found[0].Value()
	if c.policy.mutates {
		if _, err := kube.Typed(value); err != nil {
			l.Problemf(node, "%s does not fit its kind: %v", wanted, err)
		}
	}
	return value
}

func (l *loader) matching(wanted reference) (found []*source.Document) {
	fits := func(want, got string) bool { return want == "" || want == got }
	for _, doc := range l.resources {
		if doc.Kind != wanted.Kind || doc.Name != wanted.Name || !fits(wanted.Namespace, doc.Namespace) {
			continue
		}
		kind := kubeschema.FromAPIVersionAndKind(doc.APIVersion, doc.Kind)
		if wanted.Group == "" || wanted.Group == kind.Group && fits(wanted.Version, kind.Version) {
			found = append(found, doc)
		}
	}
	return found
}

func (l *loader) notFound(wanted reference) string {
	ofKind := slices.DeleteFunc(slices.Clone(l.resources), func(doc *source.Document) bool { return doc.Kind != wanted.Kind })
	if len(ofKind) == 0 {
		return fmt.Sprintf("%s is not found in `resources`, which has no %s", wanted, wanted.Kind)
	}
	return fmt.Sprintf("%s is not found in `resources`, which has %s", wanted, suite.List(ofKind))
}

func (r reference) String() string {
	return suite.Describe(r.Kind, kube.QualifiedName(r.Namespace, r.Name))
}
