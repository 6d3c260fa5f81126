package workspace

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Each road is taken twice. Without Confine it must lead outside, or it would prove nothing.
func TestNoRoadLeadsOutOfAConfinedWorkspace(t *testing.T) {
	const marked = "package v1\n\n// +kubebuilder:validation:XValidation:rule=\"true\"\ntype A struct{}\n"
	for name, road := range map[string]struct {
		files map[string]string
		// links has the target of each link.
		links map[string]string
	}{
		"schemas":                  {files: map[string]string{"top/repo/.preadmit.yaml": "schemas: [../out]"}},
		"schemas above the root":   {files: map[string]string{"top/.preadmit.yaml": "schemas: [out]"}},
		"the root of those above":  {files: map[string]string{"top/.preadmit.yaml": ""}},
		"a linked file":            {links: map[string]string{"top/repo/l.yaml": "top/out/a.yaml"}},
		"a linked folder":          {links: map[string]string{"top/repo/l": "top/out"}},
		"a link to a link":         {links: map[string]string{"top/repo/l.yaml": "top/repo/l.txt", "top/repo/l.txt": "top/out/a.yaml"}},
		"linked settings":          {links: map[string]string{"top/repo/.preadmit.yaml": "top/out/a.yaml"}},
		"linked settings above":    {links: map[string]string{"top/.preadmit.yaml": "far/a.yaml"}},
		"a linked Go file":         {links: map[string]string{"top/repo/l.go": "top/out/a.go"}},
		"a linked go.mod":          {links: map[string]string{"top/repo/go.mod": "top/out/a.yaml"}},
		"a linked .gitignore":      {links: map[string]string{"top/repo/.gitignore": "top/out/a.yaml"}},
		"a kustomization's base":   {files: map[string]string{"top/repo/kustomization.yaml": "resources: [../out]"}},
		"a transformer":            {files: map[string]string{"top/repo/kustomization.yaml": "transformers: [../out]"}},
		"a transformer from above": {files: map[string]string{"top/kustomization.yaml": "transformers: [out]"}},
		"schemas through a link": {
			map[string]string{"top/repo/.preadmit.yaml": "schemas: [l]"}, map[string]string{"top/repo/l": "top/out"},
		},
		"a linked .helmignore": {
			map[string]string{"top/repo/Chart.yaml": "", "top/repo/templates/a.txt": ""},
			map[string]string{"top/repo/.helmignore": "top/out/a.yaml"},
		},
	} {
		files := map[string]string{
			"top/.git/HEAD": "", "top/repo/in.yaml": configMap("in"), "top/out/a.go": marked, "top/out/kustomization.yaml": "",
			"top/out/a.yaml": configMap("out"), "far/a.yaml": configMap("far"),
		}
		for path, text := range road.files {
			files[path] = text
		}
		w, at := open(t, files)
		for path, target := range road.links {
			link(t, at(target), at(path))
		}
		for _, confine := range []bool{false, true} {
			w := w.WithOptions(Options{Roots: []string{at("top/repo")}, Confine: confine})
			w.Files(at("top/repo"))
			w.MarkedFiles(at("top/repo"))
			for _, from := range []string{at("top/repo/in.yaml"), w.Config(at("top/repo/in.yaml")).Path} {
				if file, err := w.Read(from); err == nil {
					w.View(from).Search(file, Query{Kind: kinds.CRD})
				}
			}
			w.IsPatch(at("top/repo/in.yaml"))
			w.names(source.NewFile(at("top/repo/in.yaml"), configMap("in")).Documents()[0], false)
			if read := w.disk.readUnder(at("top/out"), at("far")); (read == nil) != confine {
				t.Errorf("%s: with Confine %t, it read %q", name, confine, read)
			}
		}
	}
}

// readUnder lists the files in some folders whose bytes have been read.
func (d *disk) readUnder(dirs ...string) (paths []string) {
	for i, dir := range dirs {
		dirs[i] = realPath(dir)
	}
	note := func(path string, v version) bool {
		if v.hash != 0 && withinAny(dirs, realPath(path)) {
			paths = append(paths, path)
		}
		return false
	}
	var unused disk
	d.files.copyTo(&unused.files, func(path string, l loaded) bool { return note(path, l.version) })
	d.rawFiles.copyTo(&unused.rawFiles, func(path string, f rawFile) bool { return note(path, f.version) })
	d.summaries.copyTo(&unused.summaries, func(path string, s summary) bool { return note(path, s.version) })
	return paths
}

func TestAConfinedViewReadsNoOpenFileFromOutside(t *testing.T) {
	w, at := open(t, map[string]string{"repo/t.yaml": "", "repo/real.yaml": ""})
	link(t, at("repo/real.yaml"), at("repo/link.yaml"))
	w = w.WithOptions(Options{Roots: []string{at("repo")}, Confine: true}).WithOverlay(at("mine.yaml"), configMap("mine"))
	view := w.View(at("repo/t.yaml"))
	if _, err := view.Read(at("mine.yaml")); err == nil {
		t.Error("the open file was read")
	}
	if _, err := view.Read(at("repo/link.yaml")); err != nil {
		t.Errorf("a link that stays inside: %v", err)
	}
}

func TestARefusalEndsWithTheConfinement(t *testing.T) {
	w, at := open(t, map[string]string{"repo/t.yaml": "", "out/a.yaml": ""})
	options := Options{Roots: []string{at("repo")}, Confine: true}
	view := w.WithOptions(options).View(at("repo/t.yaml"))
	if _, err := view.Expand(at("repo"), "../out"); err == nil || view.Current(w) || !view.Current(w.WithOptions(options)) {
		t.Errorf("got %v, or the record is wrong", err)
	}
}

func TestNoProgramIsLedOutOfAConfinedWorkspace(t *testing.T) {
	w, at := open(t, map[string]string{
		"repo/generated/kustomization.yaml": "generators: [../../out]", "out/kustomization.yaml": "", "repo/chart/Chart.yaml": "",
	})
	link(t, at(""), at("repo/chart/above"))
	view := w.WithOptions(Options{Roots: []string{at("repo")}, Confine: true}).View(at("repo/t.yaml"))
	_, fromKustomize := view.Kustomize(t.Context(), at("repo/generated"), release.Newest)
	_, fromHelm := view.Helm(t.Context(), at("repo/chart"), "", "", release.Newest)
	for _, err := range []error{fromKustomize, fromHelm} {
		if err == nil || !strings.Contains(err.Error(), "outside the workspace") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnOfflineWorkspaceFetchesNothing(t *testing.T) {
	w, at := open(t, map[string]string{"kustomization.yaml": "resources: [example.com/remote//base]"})
	_, err := w.WithOptions(Options{Offline: true}).View(at("t.yaml")).Kustomize(t.Context(), at(""), release.Newest)
	if err == nil || !strings.Contains(err.Error(), "fetches nothing") {
		t.Errorf("got %v", err)
	}
}
