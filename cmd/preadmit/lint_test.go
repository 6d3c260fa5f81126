package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestLintScripts(t *testing.T) {
	runScripts(t, testenv.Root("cmd", "preadmit", "testdata", "lint"))
}

func lintSample(t *testing.T) string {
	return testenv.Read(t, testenv.Root("analysis", "testdata", "ordinary", "policy.yaml"))
}

func TestFixKeepsEncodingModeAndLink(t *testing.T) {
	utf16 := func(text string) string {
		data, err := analysis.Encode(strings.ReplaceAll(text, "\n", "\r\n"), []byte("\xff\xfe"))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	fixed := strings.Replace(lintSample(t), "<= 5", "<= 5 && !request.dryRun # why", 1)
	dir := testenv.Folder(t, map[string]string{"real.yaml": utf16(strings.Replace(fixed, "dryRun", "dryrun", 1))})
	target, link := filepath.Join(dir, "real.yaml"), filepath.Join(dir, "link.yaml")
	if err := os.Symlink(target, link); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
	if err := os.Chmod(target, 0o640); err != nil {
		t.Fatal(err)
	}
	output := runScriptLine(t, []string{"lint", "--fix", link})
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o640 || testenv.Read(t, target) != utf16(fixed) {
		t.Errorf("the file is not the fixed one, in its mode: %v\n%s", err, output)
	}
}

func TestRewriteLeavesAFileThatChanged(t *testing.T) {
	path := filepath.Join(testenv.Folder(t, map[string]string{"p.yaml": "a: 1\n"}), "p.yaml")
	file, err := analysis.Open(analysis.Options{}).File(path)
	if err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, path, "a: 2\n")
	if err := rewrite(file, "a: 3\n"); err == nil || testenv.Read(t, path) != "a: 2\n" {
		t.Errorf("the newer text was lost: %v", err)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = `\e[2J\r\n::add-mask::x\n##[error]y\u202e`
	policy := strings.Replace(lintSample(t), "policyName: small", `policyName: "`+hostile+`" # `+"\u202e", 1)
	t.Chdir(testenv.Folder(t,
		map[string]string{"a,b%.yaml": strings.Replace(policy, "  validationActions", `  "`+hostile+`": 1`+"\n  validationActions", 1)}))
	for _, format := range []string{"text", "github"} {
		output := runScriptLine(t, []string{"lint", "--format", format})
		if !strings.Contains(output, "add-mask") || strings.ContainsAny(output, "\x1b\r\u202e") || strings.Contains(output, "##[") {
			t.Errorf("%s: %q", format, output)
		}
		for line := range strings.Lines(output) {
			if line = strings.TrimSpace(line); strings.HasPrefix(line, "::") && !strings.Contains(line, " file=a%2Cb%25.yaml,") {
				t.Errorf("%s: a stray workflow command: %q", format, line)
			}
		}
	}
}

func TestALimitCostsThatFileAlone(t *testing.T) {
	policy := lintSample(t)
	t.Chdir(testenv.Folder(t, map[string]string{
		"huge.yaml": policy, "deep.yaml": policy + "x: " + strings.Repeat("[", 600) + strings.Repeat("]", 600),
		"long.yaml":   strings.Replace(policy, "<= 5", "<= 5"+strings.Repeat(" && true", 20_000), 1),
		"latin1.yaml": strings.NewReplacer("é", "\xe9", "😀", "x").Replace(policy),
		"typo.yaml":   strings.Replace(policy, "object.spec.size", "objct.spec.size", 1),
	}))
	if err := os.Truncate("huge.yaml", 33<<20); err != nil {
		t.Fatal(err)
	}
	output := runScriptLine(t, []string{"lint"})
	for _, want := range []string{
		"huge.yaml:1:1: error: the file is larger than 32 MiB", "nested more than 500 deep", "long.yaml:16:",
		"latin1.yaml:17:29: error: the text is not UTF-8", "typo.yaml:16:19: error", "5 errors", "[exit 1]",
	} {
		if !strings.Contains(output, want) || len(output) > 10_000 {
			t.Errorf("want %q in a short report, and got\n%.10000s", want, output)
		}
	}
}
