package gatekeeper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// mismatch gives nil twice if a constraint matches either object of a request.
func mismatch(match model.Match, r *engine.Request) (skip *engine.Skip, err error) {
	for _, object := range []map[string]any{r.Object, r.OldObject} {
		if object == nil {
			continue
		}
		found, err := candidate{&unstructured.Unstructured{Object: object}, match, r.Namespace}.mismatch()
		if found == nil {
			return nil, err
		}
		skip = cmp.Or(skip, found)
	}
	return skip, nil
}

// A candidate is an object that a constraint is held against.
type candidate struct {
	*unstructured.Unstructured
	match model.Match
	// namespace is nil if it is in none, or if that is not known.
	namespace *corev1.Namespace
}

func (c candidate) isNamespace() bool { return kinds.OfObject(c.Object) == kinds.Namespace }

// home is the namespace by which it is judged, or "".
func (c candidate) home() string {
	switch {
	case c.isNamespace():
		return c.GetName()
	case c.namespace != nil:
		return c.namespace.Name
	}
	return c.GetNamespace()
}

func (c candidate) mismatch() (*engine.Skip, error) {
	m, home := c.match, c.home()
	skip := func(key, format string, args ...any) (*engine.Skip, error) {
		return &engine.Skip{Node: m.Get(key), Reason: fmt.Sprintf("the constraint's `%s` ", key) + fmt.Sprintf(format, args...)}, nil
	}
	isInNamespace, hasHome := home != "" && !c.isNamespace(), home != "" || c.isNamespace()
	switch scope := m.Get("scope").Str(); {
	case !c.isOfKind():
		return skip("kinds", "do not have the %s %s", c.GetAPIVersion(), c.GetKind())
	case scope == "Cluster" && isInNamespace:
		return skip("scope", "is Cluster, and the object is in the namespace %s", home)
	case scope == "Namespaced" && !isInNamespace:
		return skip("scope", "is Namespaced, and the object is in no namespace")
	case hasHome && m.Patterns(model.Namespaces) != nil && !m.FitsAny(home, model.Namespaces):
		return skip(model.Namespaces, "do not have %s", home)
	case hasHome && m.FitsAny(home, model.ExcludedNamespaces):
		return skip(model.ExcludedNamespaces, "have %s", home)
	}
	if wanted := unmet(m.ObjectSelector(), c.GetLabels()); wanted != "" {
		return skip("labelSelector", "wants %s, but the object has %s", wanted, spell(c.GetLabels()))
	}
	if !m.NamespaceSelector().IsNull() && hasHome {
		has := c.GetLabels()
		if isInNamespace && c.namespace == nil {
			// These are Gatekeeper's words, which a test may look for.
			return nil, fmt.Errorf("unable to match constraints: error matching the requested object: %s :failed to run Match criteria: "+
				"namespace selector for namespace-scoped object but missing Namespace", c.GetName())
		} else if isInNamespace {
			has = c.namespace.Labels
		}
		if wanted := unmet(m.NamespaceSelector(), has); wanted != "" {
			return skip("namespaceSelector", "wants %s, but the namespace %s has %s", wanted, home, spell(has))
		}
	}
	switch {
	case !c.isNamed(m.Get(model.ObjectName).Str()):
		return skip(model.ObjectName, "does not fit %s", cmp.Or(c.GetName(), c.GetGenerateName()))
	case m.Get("source").Str() == "Generated":
		return skip("source", "is Generated, so it is only for what an ExpansionTemplate makes")
	}
	return nil, nil
}

func (c candidate) isNamed(pattern string) bool {
	return pattern == "" || model.Fits(c.GetName(), pattern) || strings.HasSuffix(pattern, "*") && model.Fits(c.GetGenerateName(), pattern)
}

func (c candidate) isOfKind() bool {
	rules := c.match.Rules()
	return len(rules) == 0 || slices.ContainsFunc(rules, func(rule model.Rule) bool {
		return rule.HasKind(schema.GVK{Group: kinds.OfObject(c.Object).Group, Kind: c.GetKind()})
	})
}

// unmet spells a selector that some labels do not meet, and else gives "".
func unmet(node *source.Node, has map[string]string) string {
	var written metav1.LabelSelector
	_ = kube.ViaJSON(AsGator(node), &written) // The constraint was accepted, so it has only strings however it is read.
	if selector, err := metav1.LabelSelectorAsSelector(&written); err == nil && !selector.Matches(labels.Set(has)) {
		return selector.String()
	}
	return ""
}

func spell(has map[string]string) string { return cmp.Or(labels.Set(has).String(), "no labels") }
