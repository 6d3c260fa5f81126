package main

import (
	"os"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestWhatCannotBeReadIsReported(t *testing.T) {
	const foreign = "apiVersion: v1\nkind: ConfigMap\n"
	filler := strings.Repeat("# "+strings.Repeat("x", 1021)+"\n", 33<<10)
	t.Chdir(testenv.Folder(t, map[string]string{
		"wide.yaml": strings.Join(strings.Split(foreign, ""), "\x00"), "latin1.yaml": "# caf\xe9\n" +
			foreign, "latin1.json": "[\"caf\xe9\"]",
		"late.yaml": filler + lintSample(t), "data.yaml": filler + foreign,
	}))
	if err := os.Symlink("gone.yaml", "moved.yaml"); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
	for command, wants := range map[string][]string{
		"lint": {
			"wide.yaml:1:2: error", "latin1.yaml:1:6: error", "late.yaml:1:1: error", "moved.yaml:1:1: error", "`gone.yaml`", "[exit 1]",
		},
		"test": {"wide.yaml", "moved.yaml"},
	} {
		output := runScriptLine(t, []string{command})
		for _, want := range wants {
			if !strings.Contains(output, want) {
				t.Errorf("%s: want %q in\n%s", command, want, output)
			}
		}
		if strings.Contains(output, "data.yaml") || strings.Contains(output, "latin1.json") || strings.Contains(output, "[exit 0]") {
			t.Errorf("%s: plain data is reported, or the run passes:\n%s", command, output)
		}
	}
}

func TestAnEncryptedTestDoesNotPass(t *testing.T) {
	t.Chdir(testenv.Folder(t, map[string]string{"token.test.yaml": "\x00GITCRYPT\x00\x84\x97\x00\xd4"}))
	if output := runScriptLine(t, []string{"test"}); !strings.Contains(output, "git-crypt") || strings.Contains(output, "[exit 0]") {
		t.Errorf("got\n%s", output)
	}
}

func TestAnEncryptedFileIsOnlyNoted(t *testing.T) {
	t.Chdir(testenv.Folder(t, map[string]string{"token.yaml": "\x00GITCRYPT\x00\x84\x97\x00\xd4"}))
	output := runScriptLine(t, []string{"lint"})
	for _, want := range []string{"token.yaml:1:1: info", "git-crypt", "[exit 0]"} {
		if !strings.Contains(output, want) {
			t.Errorf("want %q in\n%s", want, output)
		}
	}
}
