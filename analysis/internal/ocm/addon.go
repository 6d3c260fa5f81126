package ocm

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The add-on manager makes a ManifestWork of an AddOnTemplate for each cluster. Not every rule gets there.

const (
	addOnGroup    = "addon.open-cluster-management.io"
	preDeleteMark = addOnGroup + "/addon-pre-delete"
)

var addOnTemplate = kinds.Kind{Group: addOnGroup, Kind: "AddOnTemplate"}

func (w Work) isAddOn() bool { return w.spec != nil && w.spec.Doc.GroupKind() == addOnTemplate }

func isPreDeleteHook(object unstructured.Unstructured) bool {
	isMarked := func(field string) bool {
		_, found, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", field, preDeleteMark)
		return found
	}
	return (object.GetKind() == jobKind.Kind || object.GetKind() == podKind.Kind) && (isMarked("labels") || isMarked("annotations"))
}

// variable matches what the manager fills in, such as {{CLUSTER_NAME}}. It does so within manifests only.
var variable = pattern.Lazy(`\{\{[^{}]*\}\}`)

// asWildcard gives the pattern that matches a manifest's text on every cluster.
func asWildcard(text string) string { return variable().ReplaceAllLiteralString(text, "*") }

// mayMatchFilledIn reports whether some values for the variables of a text make a pattern match it.
func mayMatchFilledIn(pattern, text string) bool {
	switch filled := asWildcard(text); {
	case variable().MatchString(pattern):
		return false
	case filled == text:
		return matchesWildcard(pattern, text)
	case !strings.Contains(pattern, "*"):
		return matchesWildcard(filled, pattern)
	default: // Each side's wildcards can take all that the other has between its ends.
		a, b := strings.Split(pattern, "*"), strings.Split(filled, "*")
		endA, endB := a[len(a)-1], b[len(b)-1]
		return (strings.HasPrefix(a[0], b[0]) || strings.HasPrefix(b[0], a[0])) &&
			(strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
	}
}

// matchesEverywhere reports whether the entry matches a manifest whatever its variables stand for.
func (e Entry) matchesEverywhere(m Manifest) bool {
	id := e.Identifier()
	return matchesWildcard(id.Get("name").Str(), m.Name) && matchesWildcard(id.Get("namespace").Str(), m.Namespace)
}

// A loss is why the manager keeps an entry's rules from a manifest that it matches.
type loss struct {
	reason, advice string
	// mergedInto is the template's own entry that it is merged into, or nil.
	mergedInto *source.Node
	// wildcardHelps is set where the manager has an entry of its own.
	wildcardHelps bool
}

// lossOn gives nil if the rules reach the manifest.
func (e Entry) lossOn(m Manifest) *loss {
	if !m.ofAddOn {
		return nil
	}
	id := identityOf(e.Node)
	isProbed := m.Kind.Group == "apps" && (m.Kind.Kind == "Deployment" || m.Kind.Kind == "DaemonSet")
	switch first := slices.IndexFunc(e.Parent.Items(), func(other *source.Node) bool { return identityOf(other) == id }); {
	case m.isHook:
		return &loss{
			reason: fmt.Sprintf("%s is a pre-delete hook, which goes into a work of its own without the template's `manifestConfigs`", m),
			advice: "remove them",
		}
	case isProbed && !strings.Contains(id.Name+id.Namespace, "*"):
		return &loss{
			reason: fmt.Sprintf("the add-on manager has its own entry for %s, and merges this one into it without its `conditionRules`", m),
			advice: "put a `*` in the name, so that the two identifiers differ", wildcardHelps: true,
		}
	case first < e.Index:
		into := e.Parent.At(first)
		return &loss{
			reason: fmt.Sprintf("the entry on line %d has the same identifier, and the add-on manager merges this one into it "+
				"without its `conditionRules`", into.Line()),
			advice: "move them there", mergedInto: into,
		}
	}
	return nil
}

func identityOf(entry *source.Node) identifierSpec {
	field := func(key string) string { return entry.At("resourceIdentifier", key).Str() }
	return identifierSpec{Group: field("group"), Resource: field("resource"), Namespace: field("namespace"), Name: field("name")}
}
