package suite

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// memory is a World of texts by slash-separated path, with folders but no globs and no programs.
type memory map[string]string

func (m memory) Read(path string) (*source.File, error) {
	text, ok := m[filepath.ToSlash(path)]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return source.NewFile(path, text), nil
}

func (m memory) Expand(dir, entry string) ([]*source.File, error) {
	var files []*source.File
	for _, path := range slices.Sorted(maps.Keys(m)) {
		if strings.HasPrefix(path, filepath.ToSlash(filepath.Join(dir, entry))+"/") {
			files = append(files, source.NewFile(path, m[path]))
		}
	}
	return files, nil
}

func (memory) List(string) []string { return nil }

func (memory) IsPatch(string) bool { return false }

func (memory) Helm(context.Context, string, string, string) (*source.File, error) {
	return nil, errors.New("no helm")
}

func (memory) Kustomize(context.Context, string) (*source.File, error) {
	return nil, errors.New("no kustomize")
}
