package report

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/docs/diagnostics"
)

func TestEveryRuleHasWhatCodeScanningRequires(t *testing.T) {
	names, err := fs.Glob(diagnostics.Pages, "*.md")
	if err != nil || len(names) == 0 {
		t.Fatal(names, err)
	}
	for _, name := range names {
		page, err := PageOf(analysis.Code(strings.TrimSuffix(name, ".md")))
		if err != nil || page.section("Fix") == "" {
			t.Errorf("%s has no fix: %v", name, err)
		}
		rule := sarifRule(page)
		for _, key := range []string{"shortDescription", "fullDescription"} {
			if text := rule[key].(object)["text"].(string); text == "" || len(text) > longestDescription || strings.Contains(text, ".md") {
				t.Errorf("the %s of %s is %q", key, name, text)
			}
		}
		if help := rule["help"].(object)["markdown"].(string); manualLink().MatchString(help) {
			t.Errorf("the help of %s has a link that works only in the manual: %s", name, help)
		}
	}
}

// The hashes are those that GitHub's upload action gives these texts.
func TestLineHashes(t *testing.T) {
	for text, want := range map[string][]string{
		"":                             {"c129715d7a2bc9a3:1"},
		"kind: Pod\r\n\tname: 😀\n":     {"f815652ff4e83012:1", "113df1cb385a6939:1", "c129715d7a2bc9a3:1"},
		strings.Repeat("- item\n", 30): {"419ca2933bc6863:1", "419ca2933bc6863:2"},
	} {
		if got := lineHashes(text); !slices.Equal(got[:min(len(got), len(want))], want) {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestTooManyFindingsLoseTheLeastSevere(t *testing.T) {
	var findings []analysis.Finding
	for _, severity := range []analysis.Severity{analysis.Hint, analysis.Warning, analysis.Info, analysis.Error} {
		findings = append(findings, analysis.Finding{Diagnostic: analysis.Diagnostic{Severity: severity}})
	}
	if kept := mostSevere(findings, 2); len(kept) != 2 || kept[0].Severity != analysis.Error || kept[1].Severity != analysis.Warning {
		t.Errorf("got %v", kept)
	}
}
