package workspace

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("there is no git to compare with")
	}
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	home := t.TempDir()
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_CONFIG_HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

func expectFilesOfGit(t *testing.T, dir, about string) {
	t.Helper()
	want := strings.Split(git(t, dir, "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00")
	want = slices.DeleteFunc(want, func(name string) bool { return !isManifest(name) })
	slices.Sort(want)
	if expectPaths(t, dir, New(Options{Roots: []string{dir}}).Files(dir), strings.Join(want, "|")); t.Failed() {
		t.Fatal(about)
	}
}

func sampleTree(t *testing.T) (dir string, names []string) {
	files := map[string]string{}
	for _, folder := range []string{"", "a/", "a/a/", "a/b/", "a/b/a/", "b/", "b/a b/", "a.yml/"} {
		for _, name := range []string{"a.yaml", "b.yaml", "ab.yml", "#a.yaml", "!a.yaml", "é.yaml", "[a].yaml", "{a,b}.yaml", "-.yaml"} {
			files[folder+name], names = "", append(names, folder+name)
		}
	}
	return testenv.Folder(t, files), names
}

func TestFilesAreIgnoredAsGitIgnoresThem(t *testing.T) {
	dir, names := sampleTree(t)
	git(t, dir, "init")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	pattern := func() string {
		var segments []string
		for range 1 + random.IntN(3) {
			segments = append(segments, pick("a", "a", "b", "*", "*", "**", "**", "***", "*.yaml", "*.yml", "a*", "a.yaml",
				"?.yaml", "??.yaml", "?", "[ab].yaml", "[!a].yaml", "[^a]*",
				"[a-]*", "[]a]*", "[b-a]*", "[[:alpha:]]*", "[[:punct:]b]*", "[a", "[a].yaml", `\[a].yaml`,
				`\#a.yaml`, "#a.yaml", `\!a.yaml`, "{a,b}.yaml", "a b", `a\ b`, "é*", "**.yml", `a\`))
		}
		return pick("", "", "!") + pick("", "", "/") + strings.Join(segments, "/") + pick("", "", "", "/", "  ", `\ `) + pick("\n", "\r\n")
	}
	for round := range testenv.Rounds(50, 300) {
		about := ""
		for _, name := range []string{".git/info/exclude", ".gitignore", "a/.gitignore"} {
			text := ""
			for range random.IntN(5) {
				text += pattern()
			}
			testenv.Write(t, filepath.Join(dir, name), text)
			about += name + ":\n" + text
		}
		if round > 200 && round%10 == 0 {
			git(t, dir, "--literal-pathspecs", "add", "--force", pick("--intent-to-add", "--verbose"), "--", pick(names...))
			git(t, dir, "update-index", "--index-version", pick("3", "4"))
		}
		expectFilesOfGit(t, dir, about)
	}
}

func TestALinkedWorkTreeHasItsRepositorysExcludes(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		dir, _ := sampleTree(t)
		git(t, dir, "init", "--object-format", format)
		git(t, dir, "add", "a")
		git(t, dir, "commit", "-m", "a")
		linked := filepath.Join(t.TempDir(), "linked")
		git(t, dir, "worktree", "add", linked)
		testenv.Write(t, filepath.Join(dir, ".git", "info", "exclude"), "# caf\xe9\nb/\nmine.yaml\n")
		for _, name := range []string{"mine.yaml", "new.yaml", "a/b/new.yaml"} {
			testenv.Write(t, filepath.Join(linked, name), "")
		}
		expectFilesOfGit(t, linked, format)
	}
}
