package suite

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

const acceptHeader = `apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - policy.yaml
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: secrets}
    spec:
      reinvocationPolicy: Never
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/secrets', value: [{'name': 'a: #b'}, {'name': 'no'}]}]"}
cluster: [namespaces]
defaults: {namespace: shop}
cases:
`

// randomCase writes a case whose expectation is most likely wrong, in one of several styles. Each § is for a comment.
func randomCase(random *rand.Rand, name int) string {
	conditions := [][]string{
		{"outcome: warn", "outcome: 'allow'"},
		{"allowed: true", "allowed: false"},
		{"by: {policy: other, binding: other}", "by:§\n  policy: echo§"},
		{"code: 400"},
		{"message: \"a # b\"", "message: |§\n  two\n  # lines", "message:\n- a§\n- UPDATE§"},
		{"warnings: []", "warnings:§\n  - a§\n  - b§"},
		{"auditAnnotations: {echo/tier: tin}", "auditAnnotations:\n  a: b§\n  echo/tier: tin§"},
		{"contains: {secrets: [{name: a}]}", "contains:\n  a: b§\n  secrets:\n  - kind: a§\n    name: b§\n  - name: c§"},
		{"absent: [/secrets]", "absent:\n- /secrets§\n- /a§"},
		{"object: {from: objects.yaml, name: robot}", "object:\n  from: objects.yaml§\n  name: robot\n  patch: []§",
			"object:\n  apiVersion: v1§\n  kind: ServiceAccount\n  metadata:\n    labels: {a: b}§\n    name: robot§"},
		{"changed: [/a]", "changed: []"},
		{"unchanged: true", "unchanged: false"},
		{"idempotent: false"},
	}
	inFlow := random.IntN(3) == 0
	var fields []string
	for _, i := range random.Perm(len(conditions))[:1+random.IntN(4)] {
		field := conditions[i][random.IntN(len(conditions[i]))]
		if inFlow {
			field = conditions[i][0] + ","
		}
		if !strings.Contains(field, "\n") {
			field += "§"
		}
		fields = append(fields, strings.ReplaceAll(field, "\n", "\n    "))
	}
	expect := "expect:§\n    " + strings.Join(fields, "\n    ")
	if inFlow {
		expect = "expect: {§\n    " + strings.Join(fields, "\n    ") + "\n   }§"
	}
	lines := []string{
		fmt.Sprint("name: c", name), expect, "object: {from: objects.yaml, name: " + []string{"web", "robot"}[random.IntN(2)] + "}§",
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return "- " + strings.Join(lines, "\n  ") + "\n"
}

func TestAcceptingMakesAnyCasePassAndMovesNoComment(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, newline := range []string{"\n", "\r\n"} {
		text := acceptHeader
		for name := range 200 {
			text += randomCase(random, name)
		}
		comments := strings.Count(text, "§")
		for i := range comments {
			text = strings.Replace(text, "§", fmt.Sprintf(" # comment %d.", i), 1)
		}
		text = strings.ReplaceAll(text, "\n", newline)

		before := load(text)[0].Doc
		var edits []source.Edit
		for _, result := range run(t, load(text)[0]) {
			if result.Status == Invalid {
				t.Fatalf("%s: %s", result.Case.Name, result.Failures[0].Message)
			}
			if result.Status == Fail {
				more, err := result.Accept()
				if err != nil {
					t.Fatal(err)
				}
				edits = append(edits, more...)
			}
		}
		text = source.Apply(text, edits)

		after := load(text)[0]
		if len(after.Problems) > 0 {
			at := after.Problems[0].Location.Span.Start
			t.Fatalf("%s, near:\n%s", after.Problems[0].Message, text[max(at-200, 0):min(at+200, len(text))])
		}
		for _, result := range run(t, after) {
			if result.Status != Pass {
				t.Errorf("%s:\n%s", result.Failures[0].Message, result.Case.Node.Location().Text())
			}
		}
		for i := range comments {
			checkComment(t, fmt.Sprintf("# comment %d.", i), before, after.Doc)
		}
		if strings.Count(text, "\n") != strings.Count(text, newline) {
			t.Error("the line endings are mixed")
		}
	}
}

// checkComment wants a comment beside the same key as before, or gone with its key or item. Only braces may have to give one up.
func checkComment(t *testing.T, comment string, before, after *source.Document) {
	t.Helper()
	beside := func(doc *source.Document) (owner *source.Node) {
		line := doc.File.LineAround(strings.Index(doc.File.Text, comment))
		doc.Root.Walk(func(n *source.Node) bool {
			if owner == nil && line.Contains(n.Extent().Start) && (n.Key != nil || n.Kind == source.Scalar) {
				owner = n
			}
			return owner == nil && n.Extent().Start <= line.End && line.Start <= n.Extent().End
		})
		return owner
	}
	was := beside(before)
	switch count := strings.Count(after.File.Text, comment); {
	case count > 1:
		t.Errorf("%q is there %d times", comment, count)
	case count == 0:
		if was == nil || was.Key != nil && after.Root.At(was.Steps()...) != nil {
			t.Errorf("%q is lost", comment)
		}
	case was != nil && !was.InFlow() && was.Style != source.Flow:
		if now := beside(after); now == nil || now.Name != was.Name {
			t.Errorf("%q has moved from %s", comment, was.Path())
		}
	}
}
