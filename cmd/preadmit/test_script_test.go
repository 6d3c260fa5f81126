package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/internal/testenv"
)

var updateTranscripts = flag.Bool("update-transcripts", false, "rewrite the transcripts in testdata/test")

func TestScripts(t *testing.T) { runScripts(t, testenv.Root("cmd", "preadmit", "testdata", "test")) }

// runScripts runs each archive of dir in a folder that has its files and those of common.txtar. Its lines that start
// with $ are commands: preadmit's, `cat FILE`, `cp FROM TO`, `rm FILE`, `commit` or `fixes PATH`.
// Its last file is what they must print.
func runScripts(t *testing.T, dir string) {
	scripts := testenv.Glob(t, filepath.Join(dir, "*.txtar"))
	for _, script := range slices.DeleteFunc(scripts, func(path string) bool { return filepath.Base(path) == "common.txtar" }) {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			archive := txtar.Parse([]byte(testenv.Read(t, script)))
			if last := archive.Files[len(archive.Files)-1]; last.Name != "transcript" {
				archive.Files = append(archive.Files, txtar.File{Name: "transcript"})
			}
			want := &archive.Files[len(archive.Files)-1]
			t.Chdir(scriptFolder(t, archive.Files[:len(archive.Files)-1]...))
			var got strings.Builder
			for line := range strings.Lines(string(archive.Comment)) {
				if command, ok := strings.CutPrefix(line, "$ "); ok {
					got.WriteString(line + runScriptLine(t, strings.Fields(command)))
				}
			}
			if *updateTranscripts {
				want.Data = []byte(got.String())
				testenv.Write(t, script, string(txtar.Format(archive)))
			}
			if diff := cmp.Diff(string(want.Data), got.String()); diff != "" {
				t.Errorf("if this is right, run with -update-transcripts (-want +got):\n%s", diff)
			}
		})
	}
}

func scriptFolder(t *testing.T, files ...txtar.File) string {
	t.Helper()
	common := txtar.Parse([]byte(testenv.Read(t, testenv.Root("cmd", "preadmit", "testdata", "test", "common.txtar"))))
	texts := map[string]string{}
	for _, file := range slices.Concat(common.Files, files) {
		texts[file.Name] = string(file.Data)
	}
	return testenv.Folder(t, texts)
}

func runScriptLine(t *testing.T, args []string) string {
	t.Helper()
	var input string
	switch last := len(args) - 1; {
	case args[0] == "cat":
		return testenv.Read(t, args[1])
	case args[0] == "cp":
		testenv.Write(t, args[2], testenv.Read(t, args[1]))
		return ""
	case args[0] == "commit":
		testenv.Commit(t, ".")
		return ""
	case args[0] == "fixes":
		return fixedLines(t, args[1])
	case args[0] == "rm":
		if err := os.Remove(args[1]); err != nil {
			t.Fatal(err)
		}
		return ""
	case last > 1 && args[last-1] == "<":
		input, args = testenv.Read(t, args[last]), args[:last-1]
	}
	var output strings.Builder
	status := run(t.Context(), args, strings.NewReader(input), &output, &output)
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	text := regexp.MustCompile(`time="[0-9.]+"`).ReplaceAllString(strings.ReplaceAll(output.String(), dir, "$WORK"), `time=""`)
	return fmt.Sprintf("%s[exit %d]\n", text, status)
}
