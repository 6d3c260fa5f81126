package analysis

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/docs/diagnostics"
	"github.com/preadmit/preadmit/internal/testenv"
)

var exampleBlock = regexp.MustCompile("(?s)```(?:yaml|go)\n(?:(?:#|//) (\\S+\\.(?:yaml|go))\n)?(.*?)```")

// examplesIn gives the files in one section of a page. A block may name its file in a first comment.
func examplesIn(page, heading string) map[string]string {
	_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	files := map[string]string{}
	for _, block := range exampleBlock.FindAllStringSubmatch(section, -1) {
		if block[1] == "" {
			block[1] = "example.yaml"
		}
		files[block[1]] = block[2]
	}
	return files
}

func TestEachCodeHasAPageWhoseExamplesHold(t *testing.T) {
	index := testenv.Read(t, testenv.Root("docs", "diagnostics", "README.md"))
	if pages, _ := fs.Glob(diagnostics.Pages, "*.md"); len(pages) != len(diag.Codes()) {
		t.Errorf("%d pages for %d codes", len(pages), len(diag.Codes()))
	}
	for _, code := range diag.Codes() {
		t.Run(string(code), func(t *testing.T) {
			page := strings.ReplaceAll(testenv.Read(t, testenv.Root("docs", "diagnostics", string(code)+".md")), "\r\n", "\n")
			severity := string(code.Default())
			if row := "| [" + string(code) + "](" + string(code) + ".md) | " + severity + " | " +
				strings.Split(page, "\n\n")[1] + " |"; !strings.Contains(index, row) {
				t.Errorf("the index lacks %s", row)
			}
			if !strings.Contains(page, "Default severity: "+severity) {
				t.Errorf("the page does not give the severity %s", severity)
			}
			if code == diag.UntestedRule {
				return // It comes from a run with coverage, and not from lint.
			}
			bad := lintAlone(t, examplesIn(page, "Bad"), "")
			if !slices.ContainsFunc(bad, func(d Diagnostic) bool { return d.Code == code }) {
				t.Error("the bad example does not get it")
			}
			for _, d := range bad {
				if d.Code != code && isGrave(d) {
					t.Errorf("the bad example also gets %s", reportLine(d))
				}
			}
			for _, d := range lintAlone(t, examplesIn(page, "Good"), "") {
				if d.Code == code || isGrave(d) {
					t.Errorf("the good example gets %s", reportLine(d))
				}
			}
		})
	}
}
