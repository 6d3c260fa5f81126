package analysis

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/olm"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// install installs a bundle, and returns the samples to admit after it.
func (e *Evaluation) install(ctx context.Context, run *eval.Run, bundle *olm.Bundle,
	existing []admission.Object, targets release.Set, options EvalOptions) ([]admission.Object, error) {
	given := options.Operator
	settings := olm.Options{
		Namespace: options.Namespace, OLMNamespace: given.OLMNamespace, Replaces: given.Replaces, Catalog: given.Catalog,
		Cluster: existing, Kubernetes: targets,
	}
	if given.Catalog != "" && !strings.Contains(given.Catalog, "/") {
		return nil, fmt.Errorf("the catalog %q is not NAMESPACE/NAME", given.Catalog)
	}
	for _, property := range given.Properties {
		name, value, _ := strings.Cut(property, "=")
		if !json.Valid([]byte(value)) {
			return nil, fmt.Errorf("the value of the property %s is not JSON, and OLM would retry the bundle without end", name)
		}
		settings.Properties = append(settings.Properties, olm.Property{Type: name, Value: json.RawMessage(value)})
	}
	outcome, err := bundle.Install(ctx, run, settings)
	if err != nil {
		return nil, err
	}
	install := OperatorInstall{CSV: outcome.CSV, NotSimulated: outcome.NotSimulated}
	if f := outcome.Failure; f != nil {
		install.Failure = &InstallFailure{
			Phase: f.Phase, Kind: f.Kind, Name: f.Name, Reason: f.Reason, Consequence: f.Consequence, Location: f.Origin.Head(),
		}
	}
	e.Installs, e.Notes = append(e.Installs, install), slices.Concat(e.Notes, bundle.Notes, outcome.Notes)
	if !given.Samples || install.Failure != nil {
		return nil, nil
	}
	return bundle.Samples()
}

// operatorBundle reads the bundle in a folder, and returns nil for any other path. If the search started from a folder of
// files, that must be the bundle's manifests, and have its CSV.
func (s *Snapshot) operatorBundle(ctx context.Context, dir, from string) (*olm.Bundle, error) {
	layout, err := s.bundleLayout(dir)
	if err != nil {
		if from != "" && !s.hasCSV(ctx, from) {
			return nil, nil
		}
		return nil, err
	}
	folder := filepath.Join(dir, filepath.FromSlash(layout.Manifests()))
	if from != "" && from != folder || (from != "" || !layout.Declared()) && !s.hasCSV(ctx, folder) {
		return nil, nil
	}
	var files []*File
	for _, path := range s.workspace.FilesAt(folder) { // OLM reads them whatever their names
		if filepath.Dir(path) != folder {
			continue
		}
		file, err := s.workspace.View(folder).Read(path)
		if err == nil {
			files = append(files, file)
		} else if slices.Contains(s.workspace.ManifestsAt(folder), path) {
			return nil, err
		}
	}
	return layout.Read(folder, files)
}

func (s *Snapshot) bundleLayout(dir string) (olm.Layout, error) {
	annotations, err := s.optionalFile(filepath.Join(dir, "metadata", "annotations.yaml"))
	if err != nil {
		return olm.Layout{}, err
	}
	return olm.ReadLayout(annotations)
}

// largestCSV is well over what etcd stores. A larger file is an export.
const largestCSV = 4 << 20

// hasCSV keeps no file, since the folder may hold a whole cluster. What cannot be read is reported when it is read in earnest.
func (s *Snapshot) hasCSV(ctx context.Context, folder string) bool {
	paths, _ := s.workspace.Locate(folder)
	found, _ := filterFiles(ctx, paths, func(path string) bool {
		if filepath.Dir(path) != folder || s.workspace.Size(path) > largestCSV {
			return false
		}
		file, err := s.workspace.ReadOnce(path)
		return err == nil && olm.HasCSV(file)
	})
	return len(found) > 0
}
