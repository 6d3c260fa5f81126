package analysis

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/compare"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// shortForms are those of testdata/diff.txtar.
var shortForms = [][2]string{
	{`(?m)^policy (\S+) (\S+) (\S+)$`, "---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\n" + policyHead},
	{`(?m)^mutation (\S+) (\S+) (\S+)$`, "---\napiVersion: admissionregistration.k8s.io/v1\nkind: MutatingAdmissionPolicy\n" + policyHead +
		"\n  reinvocationPolicy: Never"},
	{`(?m)^binding (\S+) (\S+)$`, "---\napiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicyBinding\n" +
		"metadata: {name: $1}\nspec:\n  policyName: $2"},
	{`(?m)^crd$`, "x-spec: &spec\n  type: object"},
}

const (
	policyHead = "metadata: {name: $1}\nspec:\n" +
		`  matchConstraints: {resourceRules: [{apiGroups: ["", apps], apiVersions: [v1], operations: [$3], resources: [$2]}]}`
	kilns = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: kilns.lab.example}, spec: {
  group: lab.example, scope: Namespaced, names: {kind: Kiln, plural: kilns}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}]}}`
)

func expanded(t *testing.T, text string) string {
	for _, form := range shortForms {
		text = regexp.MustCompile(form[0]).ReplaceAllString(text, form[1])
	}
	if spec := source.NewFile("", text).Documents()[0].Root.Get("x-spec"); spec != nil {
		return fmt.Sprintf(kilns, asJSON(t, spec.Value()))
	}
	return text
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// diffOf compares two texts, and runs each example on both as a test case. It must be valid, and show what it is said to.
func diffOf(t *testing.T, old, next string, shared ...string) *Diff {
	t.Helper()
	dir := testenv.Folder(t, map[string]string{"old.yaml": old, "new.yaml": next})
	s := Open(Options{Roots: []string{dir}})
	diff, err := s.Diff(t.Context(), DiffOptions{Old: filepath.Join(dir, "old.yaml"), New: filepath.Join(dir, "new.yaml"), Cluster: shared})
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, old, next)
	}
	replay := func(side string, example *Example) *admission.Result {
		c := map[string]any{"name": "example", "expect": "allow"}
		maps.Copy(c, example.Fields)
		path := filepath.Join(dir, "replay.yaml")
		test := map[string]any{"apiVersion": "preadmit/v1", "kind": "AdmissionTest", "policies": append(shared, side), "cases": []any{c}}
		runs, err := s.WithOverlay(path, asJSON(t, test)).RunTests(t.Context(), []string{path}, TestOptions{})
		if err != nil || runs[0].Results[0].result.Exchange == nil {
			t.Fatalf("it does not run on %s: %v\n%s", side, err, example.Case)
		}
		x := runs[0].Results[0].result.Exchange
		if trace, err := x.Cluster.Examine(t.Context(), x.Request); err != nil || trace.Result.Allowed && len(trace.Invalid) > 0 {
			t.Errorf("it is not valid: %v\n%s", err, example.Case)
		}
		return x.Result
	}
	for _, kind := range diff.Kinds {
		for _, d := range kind.Differences {
			if seen := compare.ChangeOf(replay("old.yaml", d.Example), replay("new.yaml", d.Example)); seen != d.Change {
				t.Errorf("%s is called %s, and is %q:\n%s", d.Request, d.Change, seen, d.Example.Case)
			}
		}
	}
	return diff
}

func TestTheEffectOfEachEdit(t *testing.T) {
	either := regexp.MustCompile(`«(.*?)¦(.*?)»`)
	opposite := strings.NewReplacer("stricter", "looser", "looser", "stricter")
	for _, file := range txtar.Parse([]byte(testenv.Read(t, "testdata/diff.txtar"))).Files {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			effects, text, _ := strings.Cut(string(file.Data), "\n")
			old, next := expanded(t, either.ReplaceAllString(text, "$1")), expanded(t, either.ReplaceAllString(text, "$2"))
			for _, run := range [][3]string{{old, next, effects}, {next, old, opposite.Replace(effects)}} {
				var got []string
				for _, kind := range diffOf(t, run[0], run[1]).Kinds {
					got = append(got, fmt.Sprint(kind.Kind, " ", kind.Effect))
				}
				if want := slices.Sorted(strings.SplitSeq(run[2], ", ")); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
	}
}
