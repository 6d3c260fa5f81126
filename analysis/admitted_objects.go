package analysis

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/manifest"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A candidate is a document that is meant to be sent to a cluster.
type candidate struct {
	doc *source.Document
	// fault says why it cannot be.
	fault *manifest.Finding
}

// objectsIn reads a file as `eval` reads those of a folder.
func (a admitter) objectsIn(file *File) (objects []candidate) {
	found := (&loader{Snapshot: a.Snapshot, view: a.view}).reader().Found(file)
	for _, doc := range found.Documents {
		if isSent(doc) {
			objects = append(objects, candidate{doc: doc})
		}
	}
	isChecked := holdsOurs(file) // Its broken documents are reported with the others.
	for _, fault := range found.Faults {
		doc, _ := source.Enclosing(fault.Location)
		if doc != nil && !isOurs(doc) && (doc.Err == nil || !isChecked) {
			objects = append(objects, candidate{doc, new(findingOf(doc, fault))})
		}
	}
	for _, doc := range file.Documents() {
		if item := doc.Root.At(0); len(objects) == 0 && !isChecked && item.Get("apiVersion") != nil && item.Get("metadata") != nil {
			finding := manifest.NotChecked(item.Get("apiVersion").Head(),
				"kubectl does not read a YAML list; put `---` between the objects")
			objects = append(objects, candidate{doc, &finding})
		}
	}
	return objects
}

// isSent tells an object from a tool's settings, a patch and a test's assertion, which have a kind too. No policy is
// shown another policy or a binding.
func isSent(doc *source.Document) bool {
	metadata := doc.Root.Get("metadata")
	isLocal := metadata.At("annotations", "config.kubernetes.io/local-config")
	isOnlyStatus := doc.Root.Get("status") != nil && doc.Root.Get("spec") == nil && len(doc.Root.Fields()) <= 4
	return (metadata != nil || doc.Root.Get("spec") != nil) && (isLocal == nil || isLocal.Text == "false") &&
		doc.Root.Get("$patch") == nil && !doc.IsAssertion() && !isOnlyStatus && !doc.GroupKind().IsNative()
}

func findingOf(doc *source.Document, fault *source.Error) manifest.Finding {
	finding := manifest.NotChecked(fault.Location, "%s", fault.Message)
	switch {
	case doc.Templated():
		finding = manifest.NotChecked(manifest.Head(doc),
			"it is a template; admit what is rendered, as in `helm template . | preadmit eval -`")
	case fault.OverLimit:
		finding.Diagnostic = diag.New(diag.OverLimit, fault.Location, "%s", fault.Message)
	case doc.Err != nil || len(doc.Duplicates) > 0:
		finding.Diagnostic = diag.New(diag.YAMLSyntax, fault.Location, "%s", fault.Message)
	}
	return finding
}

// isCustomKind reports whether only a CRD can give a document's kind a meaning.
// A group with no dot is a tool's own, as skaffold is, or else a slip, as in `app/v1`.
func (a admitter) isCustomKind(doc *source.Document) bool {
	hasTheKind := func(resource *schema.Resource) bool { return resource.Kind.Kind == doc.Kind }
	return kube.Scheme(doc.Group()) == nil && !isOurs(doc) &&
		(strings.Contains(doc.Group(), ".") || !slices.ContainsFunc(a.world.Catalog.Resources("*"), hasTheKind))
}

// definitionOf finds the nearest CRD of a kind whose schema no template decides, or else the nearest. It may give nil.
func definitionOf(world *lookup.World, kind kinds.Kind) *source.Document {
	if !strings.Contains(kind.Group, ".") {
		return nil
	}
	crds := world.Definitions(kind)
	if i := slices.IndexFunc(crds, func(crd *source.Document) bool { return templatedPart(crd) == nil }); i >= 0 && schema.Usable(crds[i]) {
		return crds[i]
	}
	return cmp.Or(crds...)
}

// templatedPart finds what keeps a CRD in a chart from being used as it is, or gives nil.
func templatedPart(crd *source.Document) *source.Node {
	for _, field := range crd.Root.Get("spec").Fields() {
		if crd.Templated() && field.Name != "conversion" && field.Templated() {
			return field
		}
	}
	return nil
}

// noDefinition is a warning only where the kind looks like a slip: other projects' resources are common among manifests.
func (a admitter) noDefinition(doc *source.Document) manifest.Finding {
	kind := doc.Root.Nearest("kind")
	finding := manifest.NotChecked(kind.Head(), "it has no CRD")
	finding.Diagnostic = diag.New(diag.NotChecked, kind.Head(), "there is no CRD for %s in %s, so its fields are not checked",
		doc.Kind, doc.Group())
	var siblings []string
	for _, resource := range a.world.Catalog.Resources(doc.Group()) {
		siblings = append(siblings, resource.Kind.Kind)
	}
	inNearGroup := kinds.Kind{Group: diag.NearMiss(doc.Group(), a.view.DefinedGroups()), Kind: doc.Kind}
	if meant := diag.NearMiss(doc.Kind, siblings); meant != "" {
		finding.Diagnostic = finding.Suggesting(kind, meant, false)
	} else if definitionOf(a.world, inNearGroup) != nil {
		finding.Diagnostic = finding.Suggesting(doc.Root.Get("apiVersion"), inNearGroup.Group+doc.APIVersion[len(doc.Group()):], false)
	} else {
		finding.Message, finding.Severity = finding.Message+"; "+diag.SchemaAdvice, Info
	}
	return finding
}

// notLoaded is the finding for an object whose CRD or Namespace cannot be put in a cluster.
func notLoaded(doc *source.Document, err error) manifest.Finding {
	fault, ok := errors.AsType[*source.Error](err)
	if !ok {
		return manifest.NotChecked(manifest.Head(doc), "%v", err)
	}
	finding := manifest.NotChecked(manifest.Head(doc), "what it needs does not load: %s", fault.Message)
	finding.Diagnostic = finding.WithRelated(fault.Location, "the fault is here")
	return finding
}

// namespacesOf lists the workspace's copies of the Namespace that an object is in, nearest first.
func (a admitter) namespacesOf(doc *source.Document) []*source.Document {
	name := cmp.Or(doc.Namespace, a.view.KustomizedNamespace(doc.File.Path), "default")
	return slices.DeleteFunc(slices.Clone(a.world.AllNamed(kinds.Namespace, name)), (*source.Document).Templated)
}
