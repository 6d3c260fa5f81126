package analysis

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestATemplateIsCheckedAroundItsActions(t *testing.T) {
	got := findings(lintFolder(t, testenv.Root("analysis", "testdata", "chart"), "", LintOptions{}))
	want := []string{"undeclared objetc", "unknown-field hostNetwrok", "unknown-field imgae", "unknown-field replcas", "unknown-field sise"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// Each name in the public charts' expressions is misspelt in turn. Kueue's policy is about a kind whose CRD is not
// there, so only its variables and functions can be told; the fields of the other are all built in.
func TestAMisspeltNameInAPublicChartIsFound(t *testing.T) {
	names := regexp.MustCompile(`'[^']*'|"[^"]*"|_T0_\w*|\w+:|([.?]?)([a-zA-Z]\w+)(\(?)`)
	for chart, hasSchema := range map[string]bool{
		"kueue/templates/map/manifests.yaml": false, "dra-driver-nvidia-gpu/templates/validatingadmissionpolicy.yaml": true,
	} {
		path := testenv.Corpus(t, "helm", filepath.FromSlash(chart))
		snapshot := Open(Options{Roots: []string{testenv.Corpus(t, "helm")}})
		policies, err := snapshot.Policies(t.Context(), path)
		if err != nil || len(policies) != 1 {
			t.Fatalf("%s: %d policies, %v", chart, len(policies), err)
		}
		tried := 0
		for _, cost := range policies[0].Costs {
			file := cost.Location.File
			node := file.DocumentAt(cost.Location.Span.Start).Root.Innermost(cost.Location.Span.End)
			for _, match := range names.FindAllStringSubmatchIndex(node.Text, -1) {
				if match[4] < 0 || !hasSchema && match[3] > match[2] && match[7] == match[6] {
					continue
				}
				at := node.SpanOf(match[4], match[5]).End
				found, err := snapshot.WithOverlay(path, file.Text[:at]+"x"+file.Text[at:]).Check(t.Context(), path)
				if tried++; err != nil ||
					!slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Severity == Error && d.Location.Span.Contains(at) }) {
					t.Errorf("%s: nothing is said of %sx: %v",
						Location{File: file, Span: Span{Start: at}}, node.Text[match[4]:match[5]], err)
				}
			}
		}
		if tried < 10 {
			t.Errorf("%s: only %d names were tried", chart, tried)
		}
	}
}

func TestAKustomizePatchIsNoInvalidPolicy(t *testing.T) {
	whole := testenv.Read(t, "testdata/ordinary/policy.yaml")
	head := whole[:strings.Index(whole, "spec:")]
	got := findings(lintAlone(t, map[string]string{
		"base/kustomization.yaml":   "resources: [policy.yaml]\nnamePrefix: team-\n",
		"base/policy.yaml":          strings.Replace(whole, "policyName: small", "policyName: team-small", 1),
		"prod/kustomization.yaml":   "resources: [../base]\npatches:\n  - path: patches/lenient.yaml\npatchesStrategicMerge: [more.yaml]\n",
		"prod/patches/lenient.yaml": head + "spec: {failurePolicy: Ignore}\n",
		"prod/more.yaml": head +
			"spec:\n  $patch: merge\n  validations:\n    - expression: variables.fromBase && params.on && reqest.dryRun\n",
	}, ""))
	if diff := cmp.Diff([]string{"undeclared reqest"}, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
