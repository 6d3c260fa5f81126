package analysis

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/olm"
)

// An evalInput is an operator bundle, or else manifests.
type evalInput struct {
	bundle    *olm.Bundle
	manifests []admission.Object
}

// inputsAt reads a path: the manifests there, and then each bundle that it is, holds, or is the manifests of.
// What lies beneath it and is named for another purpose, as the policies are, is no input.
func (l *loader) inputsAt(path string, named []string) ([]evalInput, error) {
	if bundle, err := l.operatorBundle(path); bundle != nil || err != nil {
		return []evalInput{{bundle: bundle}}, err
	}
	files, err := l.filesAt(path)
	if err != nil {
		return nil, err
	}
	files = withoutNamed(files, path, named)
	var folders []string
	for _, file := range files {
		if folder := filepath.Dir(file.Path); file.Path != path && olm.HasCSV(file) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	var bundles []evalInput
	for _, folder := range folders {
		root := filepath.Dir(folder)
		bundle, err := l.operatorBundle(root)
		if err != nil {
			return nil, err
		}
		if bundle != nil && bundle.Folder == folder {
			bundles = append(bundles, evalInput{bundle: bundle})
			// What else a bundle's own folder has, such as its scorecard, is for tools.
			files = slices.DeleteFunc(files, func(file *File) bool { return isBeneath(file.Path, root) })
		}
	}
	manifests, err := l.objectsIn(files, path)
	if err == nil && len(manifests) == 0 && len(bundles) == 0 {
		err = l.noObjectAt(path)
	}
	return append([]evalInput{{manifests: manifests}}, bundles...), err
}

// withoutNamed drops the files of a folder that are at or under one of the named paths beneath it.
func withoutNamed(files []*File, folder string, named []string) []*File {
	return slices.DeleteFunc(files, func(file *File) bool {
		return slices.ContainsFunc(named, func(path string) bool {
			return isBeneath(path, folder) && (file.Path == path || isBeneath(file.Path, path))
		})
	})
}

func isBeneath(path, folder string) bool {
	return strings.HasPrefix(path, folder+string(filepath.Separator))
}

// operatorBundle reads the bundle in a folder, and returns nil for any other path.
func (s *Snapshot) operatorBundle(dir string) (*olm.Bundle, error) {
	annotations, err := s.optionalFile(filepath.Join(dir, "metadata", "annotations.yaml"))
	if err != nil {
		return nil, err
	}
	layout, err := olm.ReadLayout(annotations)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(dir, filepath.FromSlash(layout.Manifests()))
	var files []*File
	if s.workspace.Exists(folder) {
		if files, err = s.filesAt(folder); err != nil {
			return nil, err
		}
	}
	files = slices.DeleteFunc(files, func(file *File) bool { return filepath.Dir(file.Path) != folder })
	if !layout.Holds(files) {
		return nil, nil
	}
	return layout.Read(folder, files)
}
