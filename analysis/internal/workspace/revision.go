package workspace

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Revision is the manifests that a git commit has at some path. Their paths are spelt as git does: REF:dir/name.
type Revision struct {
	Files []*source.File
	// Opaque are the paths in the work tree of submodules and of links to folders or out of the repository, whose past git cannot give.
	Opaque []string

	top, prefix string
}

// Now gives the path in the work tree of one of the files.
func (r *Revision) Now(path string) string {
	return filepath.Join(r.top, filepath.FromSlash(strings.TrimPrefix(path, r.prefix)))
}

// TrackedAt lists the manifests at or under a path, less those that git ignores.
func (w *Workspace) TrackedAt(path string) []string { return w.disk.tree(fileSet{path, manifests}) }

// ErrNoRevision says that there is no commit to read, or no way to read one.
var ErrNoRevision = errors.New("cannot read a commit")

// AtRevision reads a file or a folder as a commit has it. It touches neither the work tree nor the network.
func (w *Workspace) AtRevision(ctx context.Context, ref, path string) (*Revision, error) {
	if !w.options.AllowPrograms {
		return nil, fmt.Errorf("%w: that needs the `git` program, and none may be started", ErrNoRevision)
	} else if _, err := exec.LookPath("git"); err != nil {
		return nil, fmt.Errorf("%w: that needs the `git` program, which is not on PATH", ErrNoRevision)
	}
	r := &Revision{prefix: ref + ":"}
	for dir := range upward(path) {
		if r.top == "" && w.disk.stat(filepath.Join(dir, ".git")).exists {
			r.top = dir
		}
	}
	if r.top == "" {
		return nil, fmt.Errorf("%w: %s is in no git repository", ErrNoRevision, path)
	}
	git := func(input string, args ...string) (string, error) {
		options := []string{"-C", r.top, "--literal-pathspecs", "-c", "protocol.allow=never"}
		return runProgram(ctx, input, "git", append(options, args...)...)
	}
	commit, err := git("", "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("%w: git has no %q here, which a shallow clone must fetch first (%w)", ErrNoRevision, ref, err)
	}
	commit = strings.TrimSpace(commit)
	relative, _ := filepath.Rel(r.top, path)
	listing, err := git("", "ls-tree", "-r", "-z", "--full-tree", commit, "--", filepath.ToSlash(relative))
	if err != nil {
		return nil, err
	}
	var names []string
	var queries strings.Builder
	for entry := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		const link, submodule = "120000", "160000"
		_, name, _ := strings.Cut(entry, "\t")
		switch isWanted := w.disk.holdsManifests(r.Now(name)) || r.Now(name) == path; {
		case name == "" || slices.Contains(strings.Split(name, "/"), "node_modules"):
		case strings.HasPrefix(entry, submodule) || strings.HasPrefix(entry, link) && !isWanted || strings.Contains(name, "\n"):
			r.Opaque = append(r.Opaque, r.Now(name))
		case isWanted:
			names = append(names, name)
			fmt.Fprintf(&queries, "%s:%s\n", commit, name)
		}
	}
	contents, err := git(queries.String(), "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks")
	if err != nil {
		return nil, err
	}
	return r, r.read(names, contents)
}

// read takes the output of `git cat-file --batch`: for each name a line with a type and a size, and then that many bytes.
func (r *Revision) read(names []string, output string) error {
	for _, name := range names {
		header, rest, _ := strings.Cut(output, "\n")
		sort, digits, _ := strings.Cut(header, " ")
		size, err := strconv.Atoi(digits)
		if err != nil || size >= len(rest) {
			return fmt.Errorf("git cannot give %s%s: %s", r.prefix, name, header)
		}
		if output = rest[size+1:]; sort != "blob" {
			r.Opaque = append(r.Opaque, r.Now(name))
			continue
		}
		text, err := source.Decode([]byte(rest[:size]))
		if err != nil {
			return fmt.Errorf("%s%s: %w", r.prefix, name, err)
		}
		r.Files = append(r.Files, source.NewFile(r.prefix+name, text))
	}
	return nil
}
