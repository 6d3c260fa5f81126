package workspace

import (
	"path/filepath"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// SettingsFiles lists the settings in force for a folder, and the files on the way up to them that are meant as settings.
func (w *Workspace) SettingsFiles(dir string) []string {
	return w.settingsFiles.get(dir, func() []string {
		// A folder outside the workspace may be large or busy, so it is not listed.
		names := []string{".preadmit.yml"}
		if withinAny(w.options.Roots, dir) {
			names = nil
			for _, entry := range w.disk.list(dir).entries {
				names = append(names, entry.Name())
			}
		}
		var paths []string
		for _, name := range names {
			if path := filepath.Join(dir, name); w.IsMisnamedSettings(path) {
				paths = append(paths, path)
			}
		}
		if !w.endsSearch(dir) {
			return append(paths, w.SettingsFiles(filepath.Dir(dir))...)
		}
		if path := w.configAt(dir).Path; path != "" {
			paths = append(paths, path)
		}
		return paths
	})
}

// endsSearch reports whether no settings above a folder count in it.
func (w *Workspace) endsSearch(dir string) bool {
	return w.Exists(filepath.Join(dir, ConfigName)) || w.Exists(filepath.Join(dir, ".git")) || filepath.Dir(dir) == dir
}

var (
	settingsName = pattern.Lazy(`^(?i)(\.?)([a-z_-]{7,9}?)(?:rc|[._-]config)?(\.ya?ml|\.json|\.toml)?$`)
	settingsKey  = pattern.Lazy(`(?m)^(kubernetesVersion|schemas|exclude|overrides|assume|rules|manifests):`)
)

// IsMisnamedSettings reports whether a file is meant as .preadmit.yaml, and is not read because it is called otherwise.
func (w *Workspace) IsMisnamedSettings(path string) bool {
	const stem = "preadmit"
	name := filepath.Base(path)
	match := settingsName().FindStringSubmatch(name)
	if match == nil || name == ConfigName || match[2] != stem && diag.Suggest(match[2], []string{stem}) == "" {
		return false
	}
	if !w.Exists(path) || w.disk.stat(path).isDir {
		return false
	}
	if hidden := match[1] != ""; hidden || match[3] == "" {
		return hidden
	}
	// A CI workflow or a manifest may well be called preadmit.yaml.
	file, err := w.Read(path)
	return err == nil && settingsKey().MatchString(file.Text) && !strings.Contains(file.Text, "apiVersion:")
}
