package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Manifests is an entry of the setting `manifests`. In a Config its Cluster is absolute, and has the missing paths too.
type Manifests struct {
	Paths   []string `json:"paths" jsonschema:"Globs of the manifests, relative to this file. They are admitted against the workspace's CRDs."`
	Cluster []string `json:"cluster,omitempty" jsonschema:"Files or folders of what else is in the cluster, as for eval -p."`

	node *source.Node
}

// Node is the entry as it is written.
func (m Manifests) Node() *source.Node { return m.node }

func (c *Config) readManifests(w *Workspace, item *source.Node) {
	if item.Kind != source.Mapping {
		c.problem(item.Head(), "an entry of `manifests` must be a map, as in `{paths: [config/samples/**]}`")
		return
	}
	known := len(c.Problems)
	paths := c.fields(item, "paths", "cluster").Get("paths")
	if len(c.Problems) == known && (paths.IsNull() || paths.Kind == source.Sequence && len(paths.Items()) == 0) {
		c.problem(item.Head(), "an entry of `manifests` needs `paths`, the globs of the files to admit")
	}
	entry := Manifests{Paths: c.globs(paths), node: item}
	for _, written := range c.items(item.Get("cluster")) {
		if path, _ := c.path(w, written); written.Str() != "" {
			entry.Cluster = append(entry.Cluster, path)
		}
	}
	c.Manifests = append(c.Manifests, entry)
}

// Names reports whether an entry has a file admitted. What its cluster names inside a glob's folder is there already.
func (c *Config) Names(entry Manifests, path string) bool {
	dir := filepath.Dir(c.Path)
	return isManifest(path) && path != c.Path && slices.ContainsFunc(entry.Paths, func(glob string) bool {
		return matchesUnder(glob, dir, path) && !slices.ContainsFunc(entry.Cluster, func(existing string) bool {
			base := baseOf(dir, glob)
			return within(existing, path) && within(base, existing) && base != existing
		})
	})
}

// baseOf is the folder or file under which a glob matches.
func baseOf(dir, glob string) string {
	base, _ := doublestar.SplitPattern(glob + "/*")
	return resolve(dir, base)
}

// IsNamedManifest reports whether the settings have a file admitted.
func (w *Workspace) IsNamedManifest(path string) bool {
	config := w.Config(path)
	return slices.ContainsFunc(config.Manifests, func(entry Manifests) bool { return config.Names(entry, path) })
}

// IsAlone reports whether the view has no index.
func (v *View) IsAlone() bool { return v.alone }

// IdleGlobs reports the globs of an entry under which `lint` would admit nothing.
func (v *View) IdleGlobs(config *Config, entry Manifests) (found []diag.Diagnostic) {
	type question struct{ item *source.Node }
	for _, item := range entry.node.Get("paths").Items() {
		glob := globOf(item)
		if !slices.Contains(entry.Paths, glob) {
			continue // It is not well formed, and has been reported.
		}
		cause := ask(v, question{item}, func(w *Workspace) string {
			return w.whyIdle(config, Manifests{Paths: []string{glob}, Cluster: entry.Cluster})
		}, same)
		if cause != "" {
			found = append(found, diag.New(diag.InvalidSettings, item.Head(), "`%s` %s", item.Str(), cause))
		}
	}
	return found
}

func (w *Workspace) whyIdle(config *Config, entry Manifests) string {
	dir := filepath.Dir(config.Path)
	base := baseOf(dir, entry.Paths[0])
	isNamed := func(path string) bool { return w.Exists(path) && config.Names(entry, path) }
	isOwn := func(path string) bool { return isNamed(path) && w.Config(path).Path == config.Path }
	if !within(dir, base) {
		return "is outside this file's folder, where these settings do not hold"
	} else if w.confined(config.Path, dir) != nil || w.confined(config.Path, base) != nil {
		return "" // It may match what is outside the workspace.
	} else if slices.ContainsFunc(w.Paths(dir), isOwn) {
		return ""
	}
	switch all := w.expand(base, "", isManifest); {
	case slices.ContainsFunc(all, func(path string) bool { return isOwn(path) && !w.Excluded(path) }):
		return "matches only files that `lint` skips, since git ignores them or they are vendored; admit those with `preadmit eval`"
	case slices.ContainsFunc(all, isOwn):
		return "matches only files that `exclude` leaves out"
	case slices.ContainsFunc(all, isNamed):
		return "matches only files that have a " + ConfigName + " of their own; name them there"
	}
	return "matches no YAML or JSON file; globs are relative to this file"
}

// MayHoldCustomResource reports, without parsing it, whether a file names an API group of which the workspace has a CRD.
func (v *View) MayHoldCustomResource(file *source.File) bool {
	groups, _ := valuesOf(file.Text, "apiVersion")
	return slices.ContainsFunc(slices.Compact(slices.Sorted(slices.Values(groups))), func(group string) bool {
		return filepath.Ext(group) != "" && // A CRD's group has a dot.
			len(v.workspace.candidates(file.Path, crdsOf(group), true, v.alone)) > 0
	})
}

// MayHavePolicies reports, without parsing, whether the workspace has an admission policy.
func (v *View) MayHavePolicies() bool {
	return slices.ContainsFunc([]kinds.Kind{kinds.ValidatingPolicy, kinds.MutatingPolicy}, func(kind kinds.Kind) bool {
		return len(v.workspace.candidates(v.from, kind.Kind, false, v.alone)) > 0
	})
}

// KustomizedNamespace gives the namespace that the kustomizations above a file put its objects in, or "".
func (v *View) KustomizedNamespace(path string) string {
	type question string
	return ask(v, question(path), func(w *Workspace) (namespace string) {
		included := path
		for _, k := range w.kustomizationsAbove(path) {
			if !slices.Contains(k.resources, included) && !slices.Contains(k.resources, path) {
				continue
			}
			if included = filepath.Dir(k.file.Path); k.namespace != "" {
				namespace = k.namespace
			}
		}
		return namespace
	}, same)
}

// DefinedGroups lists the API groups of which the workspace may have CRDs.
func (v *View) DefinedGroups() []string {
	type question struct{}
	from := v.from
	prefix, suffix, _ := strings.Cut(crdsOf("\x00"), "\x00")
	return ask(v, question{}, func(w *Workspace) (groups []string) {
		for _, root := range w.rootsFor(from) {
			for kind := range w.disk.index(fileSet{root, manifests}).byKind {
				if group, found := strings.CutPrefix(kind, prefix); found {
					groups = append(groups, strings.TrimSuffix(group, suffix))
				}
			}
		}
		slices.Sort(groups)
		return groups
	}, slices.Equal)
}
