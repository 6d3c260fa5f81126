package workspace

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/internal/testenv"
)

func openNames(t *testing.T, files map[string]string, names string) (*Workspace, func(string) string) {
	for name := range strings.FieldsSeq(names) {
		files[name] = ""
	}
	return open(t, files)
}

func TestATemplateMayHaveAnyEnding(t *testing.T) {
	w, at := openNames(t, map[string]string{"c/.helmignore": "*.bak"}, `c/Chart.yaml c/crds/a.txt c/files/a.tpl
		c/templates/a.yaml.tpl c/templates/deep/b c/templates/_helpers.tpl c/templates/NOTES.txt c/templates/a.bak c/templates/.swp
		c/charts/sub/Chart.yaml c/charts/sub/templates/c.txt no-chart/templates/d.tpl`)
	const want = "c/Chart.yaml|c/charts/sub/Chart.yaml|c/charts/sub/templates/c.txt|c/templates/a.yaml.tpl|c/templates/deep/b"
	expectPaths(t, at(""), w.Files(at("")), want)
	expectPaths(t, at(""), w.ManifestsAt(at("")), want)
}

func TestHelmIgnore(t *testing.T) {
	const names = `c/templates/a.yaml c/templates/old/b.yaml c/templates/.c.yaml c/crds/a.yaml c/examples/a.yaml
		c/charts/sub/templates/a.yaml c/charts/sub/templates/own.yaml`
	const hidden = "c/templates/.c.yaml"
	for rules, want := range map[string]string{
		"":                   hidden,
		"a.yaml":             "c/templates/a.yaml|" + hidden + "|c/crds/a.yaml|c/charts/sub/templates/a.yaml",
		"# old\n old/ \n":    "c/templates/old/b.yaml|" + hidden,
		"templates/*.yaml":   "c/templates/a.yaml|" + hidden,
		"/a.yaml\n/crds":     hidden + "|c/crds/a.yaml",
		"a.yaml\n**/b.yaml":  hidden, // Helm refuses these two
		"a.yaml\n!keep.yaml": hidden,
	} {
		w, at := openNames(t, map[string]string{"c/.helmignore": rules, "c/charts/sub/.helmignore": "own.yaml"},
			names+" c/Chart.yaml c/charts/sub/Chart.yaml")
		ignored := slices.DeleteFunc(strings.Fields(names), func(name string) bool { return !w.IsHelmIgnored(at(name)) })
		if got := strings.Join(ignored, "|"); got != want {
			t.Errorf("%q: got %s, want %s", rules, got, want)
		}
	}
}

func TestAnEditOfHelmIgnoreIsSeen(t *testing.T) {
	w, at := openNames(t, map[string]string{}, "Chart.yaml templates/a.yaml")
	before := w.IsHelmIgnored(at("templates/a.yaml"))
	testenv.Write(t, at(".helmignore"), "a.yaml")
	if after := w.Refresh().IsHelmIgnored(at("templates/a.yaml")); before || !after {
		t.Errorf("got %v, and then %v", before, after)
	}
}

func TestAnOldHelmIsAskedForNoMoreThanItMust(t *testing.T) {
	const helm315 = "#!/bin/sh\ncase $* in *--skip-schema*) echo 'Error: unknown flag: --skip-schema-validation' >&2; exit 1; esac"
	testenv.Program(t, "sh")
	w, at := openNames(t, map[string]string{"bin/helm": helm315}, "plain/Chart.yaml typed/Chart.yaml typed/values.schema.json")
	if err := os.Chmod(at("bin/helm"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", at("bin"))
	view := w.WithOptions(Options{Roots: []string{at("")}, AllowPrograms: true, Confine: true}).View(at("t.yaml"))
	if _, err := view.Helm(t.Context(), at("plain"), "", "", release.Newest); err != nil {
		t.Error(err)
	}
	_, err := view.Helm(t.Context(), at("typed"), "", "", release.Newest)
	if err == nil || !strings.Contains(err.Error(), "3.16 or later") {
		t.Errorf("got %v", err)
	}
}
