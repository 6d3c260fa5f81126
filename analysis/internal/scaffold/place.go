package scaffold

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// place settles where the test goes: beside what it tests, unless Helm would take it from there for part of a chart.
func (d *draft) place() error {
	if d.Output == "" {
		name := d.stem() + ".test.yaml"
		d.Output = filepath.Join(filepath.Dir(d.File.Path), name)
		if chart, _ := d.chartUsing(d.Output); chart != "" {
			d.Output = filepath.Join(chart, "tests", name)
		}
	}
	if chart, how := d.chartUsing(d.Output); chart != "" {
		return fmt.Errorf("a test file %s would be deployed with the chart: put it elsewhere with --output", how)
	}
	return nil
}

// chartsAround lists the folders of the charts that a path is in, the nearest first.
func (d *draft) chartsAround(path string) (charts []string) {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		if _, err := d.Environment.World.Read(filepath.Join(dir, "Chart.yaml")); err == nil {
			charts = append(charts, dir)
		}
		if dir == filepath.Dir(dir) {
			return charts
		}
	}
}

func inChart(chart, path string) string {
	return filepath.ToSlash(strings.TrimLeft(strings.TrimPrefix(path, chart), string(filepath.Separator)))
}

// chartUsing finds the outermost chart that would install a file, and says how.
func (d *draft) chartUsing(path string) (chart, how string) {
	charts := d.chartsAround(path)
	for i, chart := range slices.Backward(charts) {
		name := inChart(chart, path)
		switch {
		case strings.HasPrefix(name, "templates/"):
			return chart, "in a chart's templates/"
		case !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
		case strings.HasPrefix(name, "crds/"):
			return chart, "in a chart's crds/"
		case strings.HasPrefix(name, "charts/") && i == 0: // and so in no subchart, but taken for one
			return chart, "in a chart's charts/"
		}
		for _, glob := range d.globsOf(chart) {
			if matches, _ := doublestar.Match(glob, name); matches {
				return chart, "that a template reads with .Files.Glob"
			}
		}
	}
	return "", ""
}

var filesGlob = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.Files\.Glob\s+"([^"]+)"`) })

// globsOf lists the patterns by which a chart's templates include its other files.
func (d *draft) globsOf(chart string) (globs []string) {
	templates, _ := d.Environment.World.Expand(chart, "templates") // a chart need have none
	for _, template := range templates {
		for _, match := range filesGlob().FindAllStringSubmatch(template.Text, -1) {
			// Helm's ** crosses folders wherever it stands, and doublestar's only as a whole step.
			globs = append(globs, match[1], strings.ReplaceAll(match[1], "**", "*/**/*"))
		}
	}
	return globs
}

// chartOfTemplate returns the folder of the chart in whose templates/ a path lies, or "".
func (d *draft) chartOfTemplate(path string) string {
	for _, chart := range d.chartsAround(path) {
		if strings.HasPrefix(inChart(chart, path), "templates/") {
			return chart
		}
	}
	return ""
}
