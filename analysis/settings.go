package analysis

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// CheckSettings gives the first mistake in the settings for the files at or under each path, or nil. Lint has them all among its findings.
func (s *Snapshot) CheckSettings(ctx context.Context, paths ...string) error {
	var faulty []string
	for _, path := range paths {
		for _, file := range s.workspace.Paths(path) {
			faulty = append(faulty, s.faultySettings(filepath.Dir(file))...)
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(faulty))) {
		// Alone, so that no command waits for the cluster of some manifests, or stops for a fault in it.
		found, err := s.CheckAlone(ctx, path)
		if err != nil {
			return err
		}
		for _, d := range found {
			if d.Severity == Error {
				return &source.Error{Location: d.Location, Message: d.Message}
			}
		}
	}
	return nil
}

// faultySettings lists the settings for a folder that have a mistake, in their text or in their name.
func (s *Snapshot) faultySettings(dir string) []string {
	return slices.DeleteFunc(slices.Clone(s.workspace.SettingsFiles(dir)), func(path string) bool {
		return filepath.Base(path) == workspace.ConfigName && len(s.workspace.Config(path).Problems) == 0
	})
}

func misnamedSettings(file *File) Diagnostic {
	return diag.New(diag.InvalidSettings, Location{File: file, Span: file.Line(1)},
		"these settings are not read: rename the file to `%s`", workspace.ConfigName)
}
