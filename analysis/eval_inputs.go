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
