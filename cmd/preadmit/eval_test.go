package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
	"github.com/preadmit/preadmit/internal/testenv"
)

// The first policy labels each Namespace, and the second refuses what comes into one that has the label.
const closingPolicies = `apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: close}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [namespaces]}]
  reinvocationPolicy: Never
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/metadata/labels/closed', value: 'yes'}]"}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: closed}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
  validations: [{expression: "namespaceObject.metadata.labels.tier == 'a' && !has(namespaceObject.metadata.labels.closed)"}]
`

const (
	exportHead, exportTail = "apiVersion: v1\nitems:\n", "kind: List\n"
	exportNamespaces       = 12
)

// exportItems are too large to be kept. Each Namespace has 5 ConfigMaps before it and 5 after, each on a line.
func exportItems() []string {
	var items []string
	for i := range 10 * exportNamespaces {
		if i%10 == 5 {
			items = append(items, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: n%d, labels: {tier: a}}}", i/10))
		}
		items = append(items, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, namespace: n%d}, data: {a: é%s}}",
			i, i/10, strings.Repeat("x", 10_000)))
	}
	return items
}

func exportText() string {
	return exportHead + "- " + strings.Join(exportItems(), "\n- ") + "\n" + exportTail
}

func inExportFolder(t *testing.T, files map[string]string) {
	files["p.yaml"] = closingPolicies
	t.Chdir(testenv.Folder(t, files))
}

func evalLine(t *testing.T, args string) string {
	t.Helper()
	return runScriptLine(t, strings.Fields("eval -p p.yaml "+args))
}

const exportCounts = "132 requests: 72 admitted, 60 refused, 12 mutated, 0 with warnings\n[exit 1]\n"

func TestALargeExportReadsTheSameInEveryForm(t *testing.T) {
	text := exportText()
	utf16, err := analysis.Encode(strings.ReplaceAll(text, "\n", "\r\n"), []byte("\xff\xfe"))
	if err != nil {
		t.Fatal(err)
	}
	aliased := strings.Replace(strings.ReplaceAll(text, "labels: {tier: a}", "labels: *tier"), "*tier", "&tier {tier: a}", 1)
	inExportFolder(t, map[string]string{"all.yaml": text})
	want := evalLine(t, "all.yaml")
	if !strings.HasSuffix(want, exportCounts) || !strings.Contains(want, "\ndeny    ConfigMap n11/c119 (all.yaml:134:3)\n") ||
		!strings.Contains(want, "\n  35    in 7 more namespaces\n") {
		t.Fatal(want)
	}
	check := func(form, got string) {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", form, diff)
		}
	}
	check("standard input", strings.ReplaceAll(evalLine(t, "- < all.yaml"), stdinName, "all.yaml"))
	check("a folder", evalLine(t, "."))
	for _, cores := range []int{1, 8} {
		before := runtime.GOMAXPROCS(cores)
		check(fmt.Sprint(cores, " cores"), evalLine(t, "all.yaml"))
		runtime.GOMAXPROCS(before)
	}
	for form, saved := range map[string]string{"UTF-16 and CRLF": string(utf16), "a BOM": "\ufeff" + text, "aliases": aliased} {
		testenv.Write(t, "all.yaml", saved)
		check(form, evalLine(t, "all.yaml"))
	}
}

func TestManyFilesAndDocumentsAreAnExportToo(t *testing.T) {
	files := map[string]string{
		"stream.yaml": strings.Join(exportItems(), "\n---\n"), "each/no-object.json": "[" + strings.Repeat("1,", 40_000) + "1]",
	}
	for i, item := range exportItems() {
		files[fmt.Sprintf("each/%03d.yaml", i)] = item
	}
	inExportFolder(t, files)
	for _, path := range []string{"stream.yaml", "each"} {
		if got := evalLine(t, path+" --show summary"); !strings.HasSuffix(got, exportCounts) {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestStoredObjectsMayBeALargeExport(t *testing.T) {
	inExportFolder(t, map[string]string{"all.yaml": exportText(), "one.yaml": exportItems()[0]})
	if got := evalLine(t, "one.yaml --old - < all.yaml"); !strings.HasPrefix(got, "allow   ConfigMap n0/c0 (one.yaml:1:1, update)\n") {
		t.Error(got)
	}
}

func TestTheStreamedReportIsThatOfEval(t *testing.T) {
	inExportFolder(t, map[string]string{"all.yaml": exportText()})
	dir, _ := filepath.Abs(".")
	whole, err := analysis.Open(analysis.Options{}).Eval(t.Context(), []string{filepath.Join(dir, "all.yaml")},
		analysis.EvalOptions{Cluster: []string{filepath.Join(dir, "p.yaml")}})
	if err != nil {
		t.Fatal(err)
	}
	var encoded strings.Builder
	if err := report.JSON(&encoded, whole); err != nil {
		t.Fatal(err)
	}
	var want, got map[string]any
	for text, into := range map[string]any{
		strings.ReplaceAll(encoded.String(), filepath.ToSlash(dir)+"/", ""):     &want,
		strings.TrimSuffix(evalLine(t, "all.yaml --format json"), "[exit 1]\n"): &got,
	} {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			t.Fatal(err)
		}
	}
	for i, request := range whole.Requests {
		fields := want["requests"].([]any)[i].(map[string]any)
		fields["file"], fields["line"] = "all.yaml", float64(report.Line(request.Location))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-Eval +report):\n%s", diff)
	}
	if whole.Requests[0].Location.File.Text != exportText() {
		t.Error("Eval should give the whole file")
	}
}

func TestABrokenLargeExportGivesNoReport(t *testing.T) {
	text := exportText()
	inExportFolder(t, map[string]string{})
	for want, broken := range map[string]string{
		"all.yaml:134:1: the List ends here without its `kind`": text[:len(text)-len(exportTail)-100],
		"all.yaml:134:60: the key `name` is given twice":        strings.Replace(text, "name: c119,", "name: c119, name: d,", 1),
		"all.yaml:135:1: the text is not UTF-8":                 strings.Replace(text, exportTail, "\xff", 1),
	} {
		testenv.Write(t, "all.yaml", broken)
		for _, path := range []string{"all.yaml", "."} {
			got := evalLine(t, path+" --format json")
			if !strings.HasPrefix(got, "preadmit: "+want) || !strings.HasSuffix(got, "[exit 2]\n") {
				t.Errorf("got %.300s, want %s", got, want)
			}
		}
	}
}

func TestAnExportThatChangesBetweenThePassesIsRefused(t *testing.T) {
	text := exportText()
	inExportFolder(t, map[string]string{"all.yaml": text})
	path, _ := filepath.Abs("all.yaml")
	options := analysis.EvalOptions{Progress: func(now analysis.ObjectProgress) {
		if now.Reading && now.Done == now.Total {
			testenv.Write(t, path, strings.Replace(text, "c119", "d119", 1))
		}
	}}
	_, err := analysis.EvalEach(t.Context(), analysis.Open(analysis.Options{}), []string{path}, options,
		func(analysis.EvalRequest) (int, error) { return 0, nil }, func(int) error { return nil })
	if want := path + ":134:1: the file changed while it was being read"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
