package check

import (
	"math"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// crdVersionFields are the fields of a CRD's versions that some target drops, with the first that keeps each by default.
var crdVersionFields = map[string]int{"selectableFields": 31}

// needsVersion reports the API versions and fields that the target does not have. What an expression needs is found with its other issues.
func needsVersion(p *pass) {
	target := p.options.KubernetesVersion
	if isPolicy(p.doc) || isBinding(p.doc) || isCRD(p.doc) || p.doc.Group() == admissionGroup && len(p.expressions) > 0 {
		checkAPIVersion(p, target)
	}
	if !isCRD(p.doc) {
		return
	}
	for _, version := range p.doc.Root.At("spec", "versions").Items() {
		for _, field := range version.Fields() {
			if since := crdVersionFields[field.Name]; target < since {
				p.report(diag.New(diag.NeedsVersion, field.Key.Location(), "`%s` needs Kubernetes 1.%d; the target, 1.%d, drops it", field.Name, since, target))
			}
		}
	}
}

// A lifetime is the minor versions from since up to, and not including, until.
type lifetime struct{ since, until int }

func (l lifetime) has(minor int) bool { return l.since <= minor && minor < l.until }

var apiVersions = []string{"v1", "v1beta1", "v1alpha1"}

// lifetimeOf reads the tags of Kubernetes' own types. It is false for a version that never was.
func lifetimeOf(kind schema.GVK) (lifetime, bool) {
	if kind == (schema.GVK{Group: crdGroup, Version: "v1beta1", Kind: crdKind}) {
		return lifetime{7, 22}, true // Too old for the scheme.
	}
	object, err := kube.Scheme(kind.Group).New(kind)
	introduced, ok := object.(interface{ APILifecycleIntroduced() (int, int) })
	if err != nil || !ok {
		return lifetime{}, false
	}
	served := lifetime{until: math.MaxInt}
	_, served.since = introduced.APILifecycleIntroduced()
	if removed, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, served.until = removed.APILifecycleRemoved()
	}
	return served, true
}

func checkAPIVersion(p *pass, target int) {
	node := p.doc.Root.Get("apiVersion")
	written, ok := known(node)
	if !ok {
		return
	}
	kind := schema.GVK{Group: p.doc.Group(), Version: written[len(p.doc.Group())+1:], Kind: p.doc.Kind}
	served, exists := lifetimeOf(kind)
	var d diag.Diagnostic
	switch {
	case !exists:
		d = diag.New(diag.InvalidDocument, node.Location(), "%s has no version `%s`", kind.Kind, kind.Version)
	case served.has(target) || p.doc.Partial: // A chart may test for the version around the document, and a fragment is never sent.
		return
	case target < served.since:
		d = diag.New(diag.NeedsVersion, node.Location(), "%s `%s` needs Kubernetes 1.%d, and the target is 1.%d", kind.Kind, kind.Version, served.since, target)
	default:
		d = diag.New(diag.NeedsVersion, node.Location(), "%s `%s` was removed in Kubernetes 1.%d, and the target is 1.%d", kind.Kind, kind.Version, served.until, target)
	}
	if kind, ok := servedVersion(kind, target); ok {
		d.Message += "; it serves `" + kind.Version + "`"
		if kind.Version != "v1" {
			d.Message += " if that is switched on"
		}
		if !isCRD(p.doc) || !exists { // An old CRD's fields have moved too.
			d = d.WithFix(diag.Fix{Title: "Use " + kind.Version, Edits: respell(node, kind.GroupVersion().String())})
		}
	}
	p.report(d)
}

// servedVersion gives a kind in a version that the target serves: a preferred one, else the most stable.
func servedVersion(kind schema.GVK, target int, preferred ...string) (schema.GVK, bool) {
	for _, kind.Version = range append(preferred, apiVersions...) {
		if served, ok := lifetimeOf(kind); ok && served.has(target) {
			return kind, true
		}
	}
	return kind, false
}
