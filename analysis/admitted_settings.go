package analysis

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// settingsOf lists the settings to check along with a file: the faulty ones, and those that name it as a manifest, since
// that is where a cluster that does not load is reported.
func (s *Snapshot) settingsOf(path string) []string {
	settings := s.faultySettings(filepath.Dir(path))
	if s.workspace.IsNamedManifest(path) {
		settings = append(settings, s.workspace.Config(path).Path)
	}
	return settings
}

// checkSettings adds to the mistakes in the text of the settings those that depend on other files.
func (s *Snapshot) checkSettings(ctx context.Context, view *workspace.View, config *workspace.Config) ([]Diagnostic, error) {
	found := slices.Clone(config.Problems)
	for i, entry := range config.Manifests {
		if view.IsAlone() {
			break
		}
		found = append(found, view.IdleGlobs(config, entry)...)
		listed, err := s.listedCluster(ctx, view, config, i)
		if err != nil {
			return nil, err
		}
		written := entry.Node().Get("cluster")
		isReported := slices.ContainsFunc(config.Problems, func(d Diagnostic) bool {
			return written != nil && written.Span.Covers(d.Location.Span)
		})
		if listed.err != nil && !isReported {
			found = append(found, brokenCluster(config, entry, listed.err))
		}
	}
	return s.settle(found), nil
}

// brokenCluster marks the path that holds the fault, where that is known.
func brokenCluster(config *workspace.Config, entry workspace.Manifests, err error) Diagnostic {
	const lead = "this cluster does not load, so no manifest is admitted to it: "
	written := entry.Node().Get("cluster")
	fault, ok := errors.AsType[*source.Error](err)
	if !ok {
		return diag.New(diag.InvalidSettings, written.Head(), "%s%v", lead, err)
	}
	path := fault.Location.File.Path
	if i := slices.IndexFunc(entry.Cluster, func(at string) bool { return isAtOrBeneath(path, at) }); i >= 0 {
		written = written.Nearest(i)
	}
	name, _ := filepath.Rel(filepath.Dir(config.Path), path)
	cause, _, _ := strings.Cut(fault.Message, "\n") // The compiler's own excerpt follows.
	return diag.New(diag.InvalidSettings, written.Head(), "%sin %s, %s", lead, filepath.ToSlash(name), cause).
		WithRelated(fault.Location, "the fault is here")
}
