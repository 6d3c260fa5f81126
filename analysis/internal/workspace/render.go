package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// renderTimeout bounds one run of helm or kustomize.
const renderTimeout = time.Minute

// renderedName is the made-up file, in the chart or kustomization's folder, that holds its output.
const renderedName = "(rendered)"

// A program renders manifests.
type program struct {
	name, home string
	// flagsSince has the release that is needed, for each flag that an old one lacks.
	flagsSince map[string]string
	// keep, if it is set, takes from the output what does not end up in a cluster.
	keep func(output string) string
}

var kustomize = program{name: "kustomize", home: "https://kustomize.io", flagsSince: map[string]string{
	"--enable-helm": "4.1", "--helm-kube-version": "5.3", "--helm-api-versions": "5.3",
}}

// Kustomize renders the kustomization in dir with `kustomize build`, and its helmCharts for a version of Kubernetes.
func (v *View) Kustomize(ctx context.Context, dir string, version int) (*source.File, error) {
	var charts []*source.Node
	for pending, i := []string{dir}, 0; i < len(pending); i++ {
		if err := v.dependOn(pending[i]); err != nil {
			return nil, err
		}
		k := v.workspace.kustomizationIn(pending[i])
		if k == nil {
			return nil, fmt.Errorf("%s has no kustomization.yaml", pending[i])
		}
		if url := k.remote(v.workspace); url != nil && v.workspace.options.isOffline() {
			return nil, fmt.Errorf("%s: `%s` is not a file here, and the editor fetches nothing: run `preadmit test`",
				url.Location(), url.Text)
		}
		if charts = append(charts, k.charts...); charts != nil && v.workspace.options.isOffline() {
			return nil, fmt.Errorf("%s: Kustomize may download a chart or its values, and the editor fetches nothing: run `preadmit test`",
				charts[0].Location())
		}
		if v.workspace.disk.stat(k.chartHome).isDir {
			if err := v.dependOn(k.chartHome); err != nil {
				return nil, err
			}
		}
		for _, resource := range slices.Concat(k.resources, k.plugins) {
			if v.workspace.disk.stat(resource).isDir && !slices.Contains(pending, resource) {
				pending = append(pending, resource)
			}
		}
	}
	args := []string{"build", dir}
	if !v.workspace.options.isOffline() {
		args = append(args, "--enable-helm") // a remote base or a generator may have a chart too
	}
	return v.workspace.render(ctx, dir, "", kustomize, append(args, capabilityFlags(charts, version)...)...)
}

// capabilityFlags tell charts of the target version. They would override what a chart's entry says, and then are left out.
func capabilityFlags(charts []*source.Node, version int) (flags []string) {
	saysNoneOf := func(field string) bool {
		return charts != nil && !slices.ContainsFunc(charts, func(chart *source.Node) bool { return chart.Get(field) != nil })
	}
	if saysNoneOf("kubeVersion") {
		flags = append(flags, fmt.Sprintf("--helm-kube-version=1.%d.0", version))
	}
	if saysNoneOf("apiVersions") {
		for _, api := range admissionAPIs(version) {
			flags = append(flags, "--helm-api-versions="+api)
		}
	}
	return flags
}

// KustomizationsOf lists the folders of the kustomizations that build a file: those that list it, then those that list them.
func (w *Workspace) KustomizationsOf(path string) []string {
	var all []string
	for _, root := range w.rootsFor(path) {
		all = append(all, w.disk.index(fileSet{root, manifests}).byKind[kustomizationKind]...)
	}
	found := []string{path}
	for i := 0; i < len(found); i++ {
		for _, file := range all {
			dir := filepath.Dir(file)
			if k := w.kustomizationIn(dir); k != nil && slices.Contains(k.resources, found[i]) && !slices.Contains(found, dir) {
				found = append(found, dir)
			}
		}
	}
	return found[1:]
}

// remote finds an entry that Kustomize might download.
func (k *kustomization) remote(w *Workspace) (found *source.Node) {
	loaded := []string{
		"resources", "bases", "components", "crds", "configurations", "generators", "transformers",
		"validators", "patchesStrategicMerge", "files", "envs",
	}
	k.file.Documents()[0].Root.Walk(func(n *source.Node) bool {
		isPath := n.Name == "path" || n.Parent != nil && n.Parent.Kind == source.Sequence && slices.Contains(loaded, n.Parent.Name)
		if isPath && n.Kind == source.Scalar && !strings.Contains(n.Text, "\n") {
			path := n.Text[strings.Index(n.Text, "=")+1:]
			if strings.Contains(n.Text, "://") || n.Name != "path" && !w.Exists(resolve(filepath.Dir(k.file.Path), path)) {
				found = n
			}
		}
		return found == nil
	})
	return found
}

// dependOn records every file under dir, which a program is about to read.
func (v *View) dependOn(dir string) error {
	if err := v.confined(dir); err != nil {
		return err
	}
	if !v.workspace.disk.stat(dir).isDir {
		return fmt.Errorf("there is no folder %s", dir)
	}
	for _, path := range ask(v, expandQuestion(filepath.Join(dir, renderedName)), func(w *Workspace) []string {
		return w.expand(dir, "", func(string) bool { return true })
	}, slices.Equal) {
		if err := v.confined(path); err != nil {
			return err
		}
		_, _ = v.Read(path) // a packed subchart is no text, and the program reports what matters
	}
	return nil
}

func (w *Workspace) render(ctx context.Context, dir, input string, p program, args ...string) (*source.File, error) {
	if !w.options.AllowPrograms {
		return nil, fmt.Errorf("this test needs the `%s` program, and the editor starts none unless its `allowPrograms` setting is on",
			p.name)
	}
	if _, err := exec.LookPath(p.name); err != nil {
		return nil, fmt.Errorf("this test needs the `%s` program, which is not on PATH: see %s", p.name, p.home)
	}
	key := fmt.Sprintf("%s %q %q", p.name, args, input)
	for {
		got := w.disk.rendered.get(key, func() loaded {
			output, err := runProgram(ctx, input, p.name, args...)
			if errors.Is(err, errStopped) {
				w.disk.rendered.cells.Delete(key) // another caller may have more time
			}
			if err != nil {
				return loaded{err: p.explain(err)}
			}
			if p.keep != nil {
				output = p.keep(output)
			}
			return loaded{file: source.NewFile(filepath.Join(dir, renderedName), output)}
		})
		if !errors.Is(got.err, errStopped) || ctx.Err() != nil {
			return got.file, got.err
		}
	}
}

// explain tells a program that is too old from one that has failed.
func (p program) explain(err error) error {
	for flag, since := range p.flagsSince {
		if strings.Contains(err.Error(), "unknown flag: "+flag) {
			return fmt.Errorf("this test needs `%s` %s or later, and the one on PATH lacks %s: see %s", p.name, since, flag, p.home)
		}
	}
	return err
}

var errStopped = errors.New("was stopped")

func runProgram(ctx context.Context, input, program string, args ...string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, renderTimeout)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(limited, program, args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	command.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull)
	command.WaitDelay = 2 * time.Second // a child that lives on keeps the pipes open
	stopWithChildren(command)
	output, err := command.Output()
	switch {
	case err == nil:
		return string(output), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s %w: %w", program, errStopped, context.Cause(ctx))
	case limited.Err() != nil:
		return "", fmt.Errorf("%s ran for more than %v, which is the limit", program, renderTimeout)
	}
	return "", fmt.Errorf("%s failed: %s", program, cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
}
