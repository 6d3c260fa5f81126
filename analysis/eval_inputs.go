package analysis

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/olm"
	"github.com/preadmit/preadmit/analysis/internal/stream"
)

// An evalInput is an operator bundle, or else files of manifests.
type evalInput struct {
	bundle *olm.Bundle
	files  []*stream.File
	// required is the path of the files, if it must have an object.
	required string
}

// inputsAt lists what a path has: manifests, and then each bundle that it is, holds, or is the manifests of.
// What lies beneath it and is named for another purpose, as the policies are, is no input.
func (l *loader) inputsAt(ctx context.Context, path string, named []string) ([]evalInput, error) {
	if bundle, err := l.operatorBundle(ctx, path, ""); bundle != nil || err != nil {
		return []evalInput{{bundle: bundle}}, err
	}
	files, err := l.workspace.Locate(path)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file string) bool { return isNamed(file, path, named) })
	var bundles []evalInput
	seen := map[string]bool{}
	for _, file := range slices.Clone(files) {
		folder := filepath.Dir(file)
		if file == path || seen[folder] {
			continue
		}
		seen[folder] = true
		root := filepath.Dir(folder)
		bundle, err := l.operatorBundle(ctx, root, folder)
		if err != nil {
			return nil, err
		}
		if bundle != nil {
			bundles = append(bundles, evalInput{bundle: bundle})
			// What else a bundle's own folder has, such as its scorecard, is for tools.
			files = slices.DeleteFunc(files, func(file string) bool { return isBeneath(file, root) })
		}
	}
	manifests := evalInput{files: streamFiles(files, path)}
	if len(bundles) == 0 {
		manifests.required = path
	}
	return append([]evalInput{manifests}, bundles...), nil
}

// withoutNamed drops the files of a folder that are at or under one of the named paths beneath it.
func withoutNamed(files []*File, folder string, named []string) []*File {
	return slices.DeleteFunc(files, func(file *File) bool { return isNamed(file.Path, folder, named) })
}

func isNamed(file, folder string, named []string) bool {
	return slices.ContainsFunc(named, func(path string) bool { return isBeneath(path, folder) && isAtOrBeneath(file, path) })
}

func isBeneath(path, folder string) bool {
	return strings.HasPrefix(path, folder+string(filepath.Separator))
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
