package check

import (
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// needsVersion reports an API version that the target does not have. What an expression needs is found with its other issues.
func needsVersion(p *pass) {
	if isBuiltin := kube.Scheme(p.Kind.Group) != nil; isBuiltin && (p.Kind.Validated || len(p.Expressions) > 0) {
		checkAPIVersion(p)
	}
}

// A lifetime is the minor versions from since up to, and not including, until.
type lifetime struct{ since, until int }

func (l lifetime) versions() release.Set { return release.From(l.since) & release.Before(l.until) }

var apiVersions = []string{"v1", "v1beta2", "v1beta1", "v1alpha1"}

// outdated are versions that are too old for the scheme, and whose fields have moved since.
var outdated = map[schema.GVK]lifetime{kubeschema.GroupKind(kinds.CRD).WithVersion("v1beta1"): {7, 22}}

// lifetimeOf is false for a version that never was.
func lifetimeOf(kind schema.GVK) (lifetime, bool) {
	if served, ok := outdated[kind]; ok {
		return served, true
	}
	since, until, known := kube.Lifetime(kind)
	return lifetime{since, until}, known
}

func checkAPIVersion(p *pass) {
	node := p.Doc.Root.Get("apiVersion")
	written, ok := node.Known()
	if !ok {
		return
	}
	kind := schema.GVK{Group: p.Doc.Group(), Version: written[len(p.Doc.Group())+1:], Kind: p.Doc.Kind}
	served, exists := lifetimeOf(kind)
	lacking, suited := p.Targets&^served.versions(), p.Targets
	var d diag.Diagnostic
	switch {
	case !exists:
		d = diag.New(diag.InvalidDocument, node.Location(), "%s has no version `%s`", kind.Kind, kind.Version)
	case p.Doc.Partial: // A chart may test for the version around the document, and a fragment is never sent.
		return
	case lacking == 0 && served.until > release.Newest:
		return
	case lacking == 0:
		d = diag.New(diag.BreaksOnUpgrade, node.Location(), "%s `%s` is removed in Kubernetes 1.%d", kind.Kind, kind.Version, served.until)
		suited = release.Only(served.until)
	case lacking.First() < served.since:
		d = diag.New(diag.NeedsVersion, node.Location(), "%s `%s` needs Kubernetes 1.%d, and the target is %s",
			kind.Kind, kind.Version, served.since, p.Targets.Setting())
	default:
		d = diag.New(diag.NeedsVersion, node.Location(), "%s `%s` was removed in Kubernetes 1.%d, and the target is %s",
			kind.Kind, kind.Version, served.until, p.Targets.Setting())
	}
	_, hasMoved := outdated[kind]
	if kind, ok := servedVersion(kind, suited); ok {
		d.Message += "; it serves `" + kind.Version + "`"
		if kind.Version != "v1" {
			d.Message += " if that is switched on"
		}
		if served, _ := lifetimeOf(kind); !hasMoved && p.Targets&^served.versions() == 0 {
			d = d.WithFix(diag.Fix{Title: "Use " + kind.Version, Edits: node.SetText(kind.GroupVersion().String())})
		}
	}
	p.report(d)
}

// servedVersion gives a kind in a version that all the targets serve: a preferred one, else the most stable.
func servedVersion(kind schema.GVK, targets release.Set, preferred ...string) (schema.GVK, bool) {
	for _, kind.Version = range append(preferred, apiVersions...) {
		if served, ok := lifetimeOf(kind); ok && targets&^served.versions() == 0 {
			return kind, true
		}
	}
	return kind, false
}
