package scaffold

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

const testsFolder = "tests"

// Place tells where the test goes.
func Place(in Input) (string, error) {
	d := &draft{Input: in}
	err := d.place()
	return d.Output, err
}

// UsualPlace is a quick Place for no output. It does not search the workspace for links into a chart.
func UsualPlace(in Input) string {
	d := &draft{Input: in}
	_ = d.placeBy(d.chartHolding) // A place that is refused is the usual one all the same.
	return d.Output
}

func (d *draft) place() error { return d.placeBy(d.chartUsing) }

// placeBy settles where the test goes: beside what it tests, unless Helm would take it from there for part of a chart.
func (d *draft) placeBy(chartUsing func(path string) (chart, how string)) error {
	name := d.stem() + ".test.yaml"
	if strings.HasSuffix(d.Output, string(filepath.Separator)) {
		d.Output = filepath.Join(d.Output, name)
	} else if d.Output == "" {
		d.Output = filepath.Join(filepath.Dir(d.File.Path), name)
		chart, _ := chartUsing(d.Output)
		if chart == "" {
			return nil
		}
		d.Output = filepath.Join(chart, testsFolder, name)
	}
	if chart, how := chartUsing(d.Output); chart != "" {
		return fmt.Errorf("a test file %s would be deployed with the chart: put it elsewhere with --output", how)
	}
	return nil
}

func inChart(chart, path string) string {
	return filepath.ToSlash(strings.TrimLeft(strings.TrimPrefix(path, chart), string(filepath.Separator)))
}

// chartUsing finds a chart that would install a file, and says how. Helm follows links.
func (d *draft) chartUsing(path string) (chart, how string) {
	for _, spelling := range d.Workspace.Spellings(path) {
		if chart, how = d.chartHolding(spelling); chart != "" {
			break
		}
	}
	return chart, how
}

// chartHolding finds the outermost chart that would install a file by this very path.
func (d *draft) chartHolding(path string) (chart, how string) {
	charts := d.Workspace.ChartsAround(path)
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
			if glob == "" && !strings.HasPrefix(name, testsFolder+"/") {
				return chart, "that a template's computed .Files.Glob may read"
			}
		}
	}
	return "", ""
}

// filesGlob also finds the call on a variable that holds .Files.
var filesGlob = pattern.Lazy(`\.Glob\b(?:\s+"([^"]+)")?`)

// globsOf lists the patterns by which a chart's templates include its other files. One that is computed is "".
func (d *draft) globsOf(chart string) (globs []string) {
	for _, path := range d.Workspace.FilesAt(filepath.Join(chart, "templates")) {
		template, err := d.Environment.World.Read(path)
		if err != nil {
			continue // a chart need have none
		}
		for _, match := range filesGlob().FindAllStringSubmatch(template.Text, -1) {
			// Helm's ** crosses folders wherever it stands, and doublestar's only as a whole step.
			globs = append(globs, match[1], strings.ReplaceAll(match[1], "**", "*/**/*"))
		}
	}
	return globs
}

// chartOfTemplate returns the folder of the chart in whose templates/ a path lies, or "".
func (d *draft) chartOfTemplate(path string) string {
	for _, chart := range d.Workspace.ChartsAround(path) {
		if strings.HasPrefix(inChart(chart, path), "templates/") {
			return chart
		}
	}
	return ""
}
