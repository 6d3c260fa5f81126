package workspace

import (
	"io/fs"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/ignore"
)

const chartFile = "Chart.yaml"

// holdsManifests reports whether a file in a folder is read: by its ending, or as a template, which Helm renders whatever its ending.
func (d *disk) holdsManifests(path string) bool {
	if isManifest(path) {
		return true
	}
	chart, name := d.chartInstalling(path)
	if chart == "" || strings.HasPrefix(filepath.Base(path), "_") || strings.HasSuffix(path, "NOTES.txt") {
		return false
	}
	steps := strings.Split(name, "/")
	for len(steps) > 2 && steps[0] == "charts" {
		steps = steps[2:]
	}
	return steps[0] == "templates" && !d.helmIgnores(chart, name)
}

// IsHelmIgnored reports whether a file lies among those that a chart installs, and its .helmignore keeps it out.
// The chart's other files, such as its tests, are not Helm's to hide.
func (w *Workspace) IsHelmIgnored(path string) bool {
	chart, name := w.disk.chartInstalling(path)
	return chart != "" && w.disk.helmIgnores(chart, name)
}

// ChartsAround lists the folders of the charts that a path is in, the nearest first.
func (w *Workspace) ChartsAround(path string) (charts []string) {
	for dir := range upward(filepath.Dir(path)) {
		if w.Exists(filepath.Join(dir, chartFile)) {
			charts = append(charts, dir)
		}
	}
	return charts
}

// chartInstalling finds the outermost chart that has a file in its templates or crds, or in those of a subchart, and the path from there.
func (d *disk) chartInstalling(path string) (chart, name string) {
	if slashed := filepath.ToSlash(path); !strings.Contains(slashed, "/templates/") && !strings.Contains(slashed, "/crds/") {
		return "", ""
	}
	for dir := range upward(filepath.Dir(path)) {
		above, folder := filepath.Dir(dir), filepath.Base(dir)
		installs := folder == "templates" || folder == "crds" || folder == "charts" && filepath.Dir(chart) == dir
		if installs && d.stat(filepath.Join(above, chartFile)).exists {
			chart = above
		}
	}
	name, _ = filepath.Rel(chart, path)
	return chart, filepath.ToSlash(name)
}

// helmIgnores asks about each folder on the way, as Helm does. A subchart's own .helmignore is not read.
func (d *disk) helmIgnores(chart, name string) bool {
	rules := d.helmRules.get(chart, func() *ignore.Rules {
		rules, err := ignore.Parse(strings.NewReader(d.ignoreFile(filepath.Join(chart, ignore.HelmIgnore))))
		if err != nil || rules.Ignore(chartFile, entryInfo{}) {
			rules = ignore.Empty() // Helm cannot load the chart, which is no reason to leave it unchecked
		}
		rules.AddDefaults()
		return rules
	})
	for end := range name {
		if name[end] == '/' && rules.Ignore(name[:end], entryInfo{isDir: true}) {
			return true
		}
	}
	return rules.Ignore(name, entryInfo{})
}

// entryInfo has all that Helm's rules ask about a file.
type entryInfo struct {
	fs.FileInfo
	isDir bool
}

func (e entryInfo) IsDir() bool { return e.isDir }
