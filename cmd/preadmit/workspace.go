package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/heapfloor"
)

// stdinName is the file, in the working directory, that `-` stands for.
const stdinName = "<stdin>"

// workspaceFlags are what every command that reads documents takes.
type workspaceFlags struct {
	kubernetesVersion string
	// stdin is set by a command that takes exports, and holds standard input in place of an overlay.
	stdin *spool
}

func (w *workspaceFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&w.kubernetesVersion, "kubernetes-version", "",
		"the `version` of the cluster that must accept the documents, such as 1.34 or 1.31-1.37 (default: .preadmit.yaml, else the newest)")
	completeWith(cmd, "kubernetes-version", analysis.KubernetesVersions())
}

// open gives the workspace around the PATH arguments, and those as absolute paths in the same order.
func (w *workspaceFlags) open(cmd *cobra.Command, args []string) (*analysis.Snapshot, []string, error) {
	if w.kubernetesVersion != "" {
		if err := analysis.CheckKubernetesVersion(w.kubernetesVersion); err != nil {
			return nil, nil, fmt.Errorf("--kubernetes-version: %w", err)
		}
	}
	if len(args) == 0 {
		args = []string{"."}
	}
	options := analysis.Options{KubernetesVersion: w.kubernetesVersion, AllowPrograms: true}
	var paths []string
	for _, arg := range args {
		if arg == "-" {
			arg = stdinName
		} else if _, err := os.Lstat(arg); os.IsNotExist(err) {
			return nil, nil, fmt.Errorf("there is no file or folder %s", arg)
		} else if err != nil {
			return nil, nil, err
		}
		path, err := filepath.Abs(arg)
		if err != nil {
			return nil, nil, err
		}
		// The path is a root too, since git may ignore it.
		paths, options.Roots = append(paths, path), append(options.Roots, analysis.RootOf(path), path)
	}
	slices.Sort(options.Roots)
	options.Roots = slices.Compact(options.Roots)
	snapshot := analysis.Open(options)
	if place := slices.Index(args, "-"); place >= 0 {
		var err error
		if snapshot, err = w.withStdin(options, paths[place], cmd.InOrStdin()); err != nil {
			return nil, nil, fmt.Errorf("standard input: %w", err)
		}
	}
	if cmd.Name() == "lint" {
		return snapshot, paths, nil // It has the mistakes in the settings among its findings.
	}
	return snapshot, paths, snapshot.CheckSettings(cmd.Context(), paths...)
}

// withStdin opens a workspace in which a path has all that comes in.
func (w *workspaceFlags) withStdin(options analysis.Options, path string, in io.Reader) (*analysis.Snapshot, error) {
	if w.stdin != nil {
		if _, err := io.Copy(w.stdin, in); err != nil {
			return nil, err
		}
		piped, err := w.stdin.contents()
		options.Piped = map[string]*io.SectionReader{path: piped}
		return analysis.Open(options), err
	}
	data, err := io.ReadAll(in)
	if err != nil {
		return nil, err
	}
	text, err := analysis.Decode(data)
	return analysis.Open(options).WithOverlay(path, text), err
}

// exportMemory leaves room for the program's own code within 500 MB.
const exportMemory = 360 << 20

// takeExports prepares a command for as many objects as a cluster has. It goes before open, and gives what to do at the end.
func (w *workspaceFlags) takeExports() (done func()) {
	w.stdin = &spool{}
	lift := heapfloor.FavourSpeedUpTo(exportMemory)
	return func() {
		lift()
		w.stdin.close()
	}
}
