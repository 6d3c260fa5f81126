package analysis

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/manifest"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// checkOther checks a file that holds nothing of ours.
func (s *Snapshot) checkOther(ctx context.Context, view *workspace.View, file *File) ([]Diagnostic, error) {
	skipped := celInPatches(view, file)
	if skipped == nil {
		skipped = nestedIn(file)
	}
	if !s.workspace.IsNamedManifest(file.Path) {
		return s.settle(skipped), nil
	}
	found, err := s.checkManifests(ctx, view, file)
	return s.settleFile(file, append(found, skipped...)), err
}

// checkManifests admits the objects of a file, for each entry of the setting `manifests` that names it.
func (s *Snapshot) checkManifests(ctx context.Context, view *workspace.View, file *File) ([]Diagnostic, error) {
	if view.IsAlone() || !s.workspace.IsNamedManifest(file.Path) {
		return nil, nil
	}
	admitted, err := s.admitNamed(ctx, view, file)
	var found []Diagnostic
	unchecked := map[string]bool{} // One notice in a file is enough for each cause.
	for _, a := range admitted {
		if a.lacksCluster && len(file.Ignores()) == 0 { // Else it is said here too, or the comments would seem unused.
			continue
		}
		for _, finding := range a.Findings {
			if finding.Effect <= manifest.Pruned && !unchecked[finding.Message] {
				found, unchecked[finding.Message] = append(found, finding.Diagnostic), finding.Code == diag.NotChecked
			}
		}
	}
	return found, err
}

// holdsManifests reports whether the settings name a file that has an object in it.
func (s *Snapshot) holdsManifests(file *File) bool {
	return s.workspace.IsNamedManifest(file.Path) && len(s.admitterOf(s.workspace.View(file.Path), file).objectsIn(file)) > 0
}

// An admittedObject is a document, and what one cluster makes of it.
type admittedObject struct {
	doc *source.Document
	manifest.Verdict
	// lacksCluster is set if the settings' cluster does not load. That is reported once, in the settings.
	lacksCluster bool
}

func unadmitted(doc *source.Document, why manifest.Finding) admittedObject {
	return admittedObject{doc: doc, Verdict: manifest.Verdict{Findings: []manifest.Finding{why}}}
}

// An admitter admits the objects of one file.
type admitter struct {
	*Snapshot
	view  *workspace.View
	world *lookup.World
}

func (s *Snapshot) admitterOf(view *workspace.View, file *File) admitter {
	return admitter{s, view, lookup.From(file, view)}
}

// admitNamed admits the objects of a file to the cluster of each entry that names it.
func (s *Snapshot) admitNamed(ctx context.Context, view *workspace.View, file *File) (all []admittedObject, err error) {
	a, config := s.admitterOf(view, file), view.Config()
	objects := a.objectsIn(file)
	for i, entry := range config.Manifests {
		if len(objects) == 0 || !config.Names(entry, file.Path) {
			continue
		}
		listed, err := s.listedCluster(ctx, view, config, i)
		if err != nil {
			return nil, err
		}
		if listed.err != nil {
			broken := manifest.NotChecked(manifest.Head(objects[0].doc), "the `cluster` in %s does not load", workspace.ConfigName)
			broken.Diagnostic = broken.WithRelated(entry.Node().Get("cluster").Head(), "%s", listed.err)
			for _, object := range objects {
				lacking := unadmitted(object.doc, broken)
				lacking.lacksCluster = true
				all = append(all, lacking)
			}
			listed = &manifestCluster{}
		}
		for _, object := range objects {
			admitted, err := a.admitTo(ctx, listed, object, func(path string) bool { return config.Names(entry, path) })
			if err != nil {
				return nil, err
			}
			all = append(all, admitted...)
		}
	}
	return all, nil
}

// admitTo admits an object to a listed cluster, with its CRD, and its Namespace if that is among the manifests.
func (a admitter) admitTo(ctx context.Context, listed *manifestCluster, object candidate,
	isManifest func(path string) bool) ([]admittedObject, error) {
	doc := object.doc
	var added []*source.Document
	crd := listed.definition(doc.GroupKind())
	if crd == nil {
		if crd = definitionOf(a.world, doc.GroupKind()); crd != nil {
			added = append(added, crd)
		}
	}
	isMatched := listed.mayMatch(a.world.Catalog, doc)
	if isOurs(doc) && crd == nil && !isMatched {
		return nil, nil // It has checks of its own.
	} else if object.fault != nil {
		fault := *object.fault
		if crd == nil && !isMatched && doc.Templated() && !source.IsPlaceholder(doc.APIVersion+doc.Kind) {
			fault.Severity = Info // No rule has a say in what it renders.
		}
		return []admittedObject{unadmitted(doc, fault)}, nil
	}
	var all []admittedObject
	if crd == nil && a.isCustomKind(doc) {
		if all = append(all, unadmitted(doc, a.noDefinition(doc))); !isMatched || !strings.Contains(doc.Group(), ".") {
			return all, nil
		}
	}
	if isMatched {
		namespaces := a.namespacesOf(doc)
		if i := slices.IndexFunc(namespaces, func(namespace *source.Document) bool { return isManifest(namespace.File.Path) }); i >= 0 {
			added = append(added, namespaces[i])
		}
	}
	admitted, err := a.admit(ctx, listed, added, doc, false)
	return append(all, admitted), err
}

// admit sends an object to a cluster that has some more documents of the workspace.
func (a admitter) admit(ctx context.Context, base *manifestCluster, added []*source.Document, doc *source.Document,
	gathered bool) (admittedObject, error) {
	cluster, err := a.extendedCluster(ctx, a.view, base, added, doc.File.Path)
	if err != nil {
		return admittedObject{}, err
	}
	if cluster.err != nil {
		return unadmitted(doc, notLoaded(doc, cluster.err)), nil
	}
	verdict, err := manifest.Admit(ctx, cluster.Cluster, doc, manifest.Options{
		Namespace: a.view.KustomizedNamespace(doc.File.Path), Gathered: gathered,
		Targets: a.targets(a.view.Config()),
	})
	return admittedObject{doc: doc, Verdict: verdict}, err
}
