package model

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A constraint is read as a Binding that is its own param, as in the native policy that Gatekeeper makes of its template.

// The places at which Gatekeeper enforces a constraint.
const (
	AtWebhook = "validation.gatekeeper.sh"
	AtNative  = "vap.k8s.io"
	AtAudit   = "audit.gatekeeper.sh"
	AtGator   = "gator.gatekeeper.sh"
)

// IsParam reports whether the binding is itself the param of its policy.
func (b *Binding) IsParam() bool { return b.Doc.GroupKind().IsConstraint() }

// Parameters is what a constraint gives its template, or nil.
func (b *Binding) Parameters() *source.Node { return b.Spec.Get("parameters") }

// EnforcementAt lists a constraint's actions at one place, in Gatekeeper's words. It is not evaluated where it has none.
func (b *Binding) EnforcementAt(point string) (actions []string) {
	switch action := b.Spec.Get("enforcementAction").Str(); action {
	case "":
		return []string{"deny"}
	case "scoped":
	default:
		return []string{action}
	}
	for _, scoped := range b.Spec.Get("scopedEnforcementActions").Items() {
		isHere := func(item *source.Node) bool { return includes([]string{item.Get("name").Str()}, point) }
		if slices.ContainsFunc(scoped.Get("enforcementPoints").Items(), isHere) {
			actions = append(actions, scoped.Get("action").Str())
		}
	}
	return actions
}

// Actions lists what a false validation leads to, out of Deny, Warn and Audit.
func (b *Binding) Actions() (actions []string) {
	if !b.IsParam() {
		return b.Spec.Get("validationActions").Strings()
	}
	native := map[string]string{"deny": "Deny", "warn": "Warn", "dryrun": "Audit"}
	for _, action := range slices.Concat(b.EnforcementAt(AtWebhook), b.EnforcementAt(AtNative)) {
		actions = append(actions, native[action])
	}
	if actions == nil && b.EnforcementAt(AtAudit) != nil {
		return []string{"Audit"}
	}
	return actions
}

// The keys of a constraint's match that have patterns.
const (
	Namespaces         = "namespaces"
	ExcludedNamespaces = "excludedNamespaces"
	ObjectName         = "name"
)

// Patterns lists those under one of the keys above. Only a constraint has any.
func (m Match) Patterns(key string) []string {
	switch node := m.Get(key); {
	case !m.ByKind():
		return nil
	case node.Str() != "":
		return []string{node.Str()}
	default:
		return node.Strings()
	}
}

// Fits reports whether a name fits a pattern, which may start and end with a star.
func Fits(name, pattern string) bool {
	rest, isSuffix := strings.CutPrefix(pattern, "*")
	rest, isPrefix := strings.CutSuffix(rest, "*")
	switch {
	case isSuffix && isPrefix:
		return strings.Contains(name, rest)
	case isSuffix:
		return strings.HasSuffix(name, rest)
	case isPrefix:
		return strings.HasPrefix(name, rest)
	}
	return name == pattern
}

// FitsAny reports whether a name fits one of the patterns under a key.
func (m Match) FitsAny(name, key string) bool {
	return slices.ContainsFunc(m.Patterns(key), func(pattern string) bool { return Fits(name, pattern) })
}

// Narrowings are the parts of a constraint's match that are neither rules nor selectors.
func (m Match) Narrowings() (parts []*source.Node) {
	for _, key := range []string{Namespaces, ExcludedNamespaces, ObjectName, "scope", "source"} {
		if m.Patterns(key) != nil {
			parts = append(parts, m.Get(key))
		}
	}
	return parts
}
