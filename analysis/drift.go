package analysis

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/fleet"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// DriftOptions say what a Fleet bundle is deployed into.
type DriftOptions struct {
	// Cluster has the paths of what exists: policies, bindings, params, CRDs, Namespaces, RBAC.
	Cluster []string
	// Namespace replaces "default" for objects that get none from fleet.yaml.
	Namespace string
	// Rendered has the paths of the manifests of a Helm or Kustomize bundle.
	Rendered []string
	// Live has the paths of objects exported from a cluster, to compare with instead of what the policies would make.
	Live []string
	// Target names the entry of targetCustomizations that holds.
	Target string
	// AgentNamespace is where Fleet's agent runs. The default is "cattle-fleet-system".
	AgentNamespace string
}

// Drift is what Fleet would report of a bundle. As JSON it is the report of `preadmit drift`.
type Drift struct {
	Objects []DriftObject `json:"objects"`
	// Notes tell what was left out.
	Notes []string `json:"notes,omitempty"`
}

// DriftObject is the state of one object.
type DriftObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	// State is "clean", "modified", "missing", "not-owned" or "denied". What Fleet may call extra is in the report's notes.
	State string `json:"state"`
	// Patch is the one that Fleet prints.
	Patch map[string]any `json:"patch,omitempty"`
	// Policies are those that cause the state.
	Policies []string `json:"policies"`
	// Message is the API server's refusal.
	Message string `json:"message,omitempty"`
	// Suggestion makes a modified object clean.
	Suggestion *ComparePatch `json:"suggestion,omitempty"`
	// Permanent is set where the policies modify the object again when Fleet rewrites it.
	Permanent bool `json:"permanent,omitempty"`
	// VersionDependent is set where older releases of Fleet come to another state.
	VersionDependent bool     `json:"versionDependent,omitempty"`
	Notes            []string `json:"notes,omitempty"`
	Location         Location `json:"-"`
}

// ComparePatch is an entry of diff.comparePatches in fleet.yaml.
type ComparePatch struct {
	APIVersion   string   `json:"apiVersion"`
	Kind         string   `json:"kind"`
	Namespace    string   `json:"namespace,omitempty"`
	Name         string   `json:"name"`
	JSONPointers []string `json:"jsonPointers"`
}

// YAML spells the entry as an item of a list.
func (p ComparePatch) YAML() string {
	fields := source.Ordered{
		{Key: "apiVersion", Value: p.APIVersion}, {Key: "kind", Value: p.Kind}, {Key: "namespace", Value: p.Namespace},
		{Key: "name", Value: p.Name}, {Key: "jsonPointers", Value: p.JSONPointers},
	}
	fields = slices.DeleteFunc(fields, func(field source.Field) bool { return field.Key == "namespace" && p.Namespace == "" })
	return source.Format([]any{fields})
}

// Drift tells what Fleet would report of the bundle in a folder, which may also be named by its fleet.yaml.
func (s *Snapshot) Drift(ctx context.Context, path string, options DriftOptions) (*Drift, error) {
	l := &loader{Snapshot: s}
	cluster, existing, err := l.clusterAt(ctx, options.Cluster, options.Namespace)
	if err != nil {
		return nil, err
	}
	if options.Live == nil { // an export is compared as it is, and policies only name the causes
		if err := l.checkHasRules(cluster, options.Cluster, false); err != nil {
			return nil, err
		}
	}
	bundle, err := s.fleetBundle(path, options.Rendered, options.Live, fleet.Options{
		Target: options.Target, Namespace: options.Namespace, AgentNamespace: options.AgentNamespace, Cluster: existing,
		Reader: l.reader(),
	})
	if err != nil {
		return nil, err
	}
	var findings []fleet.Finding
	if options.Live == nil {
		findings, err = bundle.Simulate(ctx, cluster)
	} else {
		findings, err = l.compareWithExport(ctx, bundle, cluster, options.Live)
	}
	if err != nil {
		return nil, eval.At(nil, err)
	}
	drift := &Drift{Notes: slices.Concat(bundle.Notes, l.notes)}
	for _, f := range findings {
		object := DriftObject{
			APIVersion: f.APIVersion, Kind: f.Kind, Namespace: f.Namespace, Name: f.Name, State: string(f.State), Patch: f.Patch,
			Policies: append([]string{}, f.Policies...), Message: f.Message, Permanent: f.Permanent, VersionDependent: f.VersionDependent,
			Notes: f.Notes, Location: f.Origin.Head(),
		}
		if p := f.Suggestion; p != nil {
			object.Suggestion = &ComparePatch{p.APIVersion, p.Kind, p.Namespace, p.Name, p.JSONPointers}
		}
		drift.Objects = append(drift.Objects, object)
	}
	return drift, nil
}

func (l *loader) compareWithExport(ctx context.Context, bundle *fleet.Bundle, cluster *admission.Cluster, paths []string,
) ([]fleet.Finding, error) {
	var live []admission.Object // there may well be none
	for _, path := range paths {
		objects, err := l.anyObjectsAt(path)
		if err != nil {
			return nil, err
		}
		live = append(live, objects...)
	}
	return bundle.Compare(ctx, cluster, live)
}

func (s *Snapshot) fleetBundle(dir string, rendered, live []string, options fleet.Options) (*fleet.Bundle, error) {
	var files []*File
	options.Unreadable = map[string]error{}
	for _, path := range s.workspace.FilesAt(dir) {
		if path != dir && !fleet.Reads(path) {
			continue
		}
		file, err := s.workspace.View(dir).Read(path)
		if err != nil && path == dir {
			return nil, err
		} else if err != nil {
			file, options.Unreadable[path] = source.NewFile(path, ""), err
		}
		files = append(files, file)
	}
	if len(files) == 1 && files[0].Path == dir {
		if dir = filepath.Dir(dir); fleet.IsConfig(files[0].Path) {
			return s.fleetBundle(dir, rendered, live, options)
		}
	}
	files = withoutNamed(files, dir, live)
	var err error
	if options.Rendered, err = s.filesAt(rendered...); err != nil {
		return nil, err
	}
	if rendered != nil && options.Rendered == nil {
		return nil, fmt.Errorf("%s: no YAML or JSON file is there", rendered[0])
	}
	return fleet.Read(dir, files, options)
}
