package apiserver

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func parse(text string) map[string]any {
	return source.NewFile("test.yaml", text).Documents()[0].Value()
}

func answerOf(t *testing.T, text string) (answer admission.Answer) {
	t.Helper()
	data, err := json.Marshal(parse("{" + text + "}"))
	if err == nil {
		err = json.Unmarshal(data, &answer)
	}
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestDifferences(t *testing.T) {
	const warning = `"` + policyWarning
	for _, c := range []struct {
		name, ours, theirs string
		// What is reported by a server of the built-in version, and by another.
		same, other string
	}{
		{"verdict", "allowed: true", "message: x", "the server refuses the request (x)", "the server refuses"},
		{"code", "code: 422", "code: 403", "code: preadmit has 422, the server 403", "code"},
		{"wording", "message: a", "message: b", `message: preadmit has "a", the server "b"`, ""},
		{"order of faults", "message: 'W is invalid: [a, b]'", "message: 'W is invalid: [b, a]'", "", ""},
		{
			"which undeclared field comes first", "message: 'x to typed object: .a: " + undeclaredField + "'",
			"message: 'x to typed object: .b: " + undeclaredField + "'", "", "",
		},
		{
			"order of misfits", `message: "x to typed object: errors:\n  .a: no\n  .b: no"`,
			`message: "x to typed object: errors:\n  .b: no\n  .a: no"`, "", "",
		},
		{
			"another misfit", "message: 'x to typed object: .a: " + undeclaredField + "'",
			"message: 'x to typed object: .a: no'", "message", "",
		},
		{"a generated name", `message: 'pods "a-xxxxx" is forbidden'`, `message: 'pods "a-k2j4h" is forbidden'`, "", ""},
		{
			"order of warnings", `warnings: [` + warning + `a", ` + warning + `b"]`, `warnings: [` +
				warning + `b", deprecated, ` + warning + `a"]`, "", "",
		},
		{"a missing warning", "warnings: []", `warnings: [` + warning + `a"]`, "warnings", "warnings from policies"},
		{"an annotation", "auditAnnotations: {p/k: a}", "auditAnnotations: {p/k: b}", "audit annotations", ""},
		{
			"a field", "allowed: true, object: {spec: {a: 1}}", "allowed: true, object: {spec: {a: 2}}",
			"spec.a: preadmit has 1, the server 2", "spec.a",
		},
		{
			"what the server draws",
			"allowed: true, object: {metadata: {uid: u1, creationTimestamp: '2020-01-01T00:00:00Z', labels: {job: u1}}}",
			"allowed: true, object: {metadata: {uid: u2, creationTimestamp: '2030-01-01T00:00:00Z', labels: {job: u2}, " +
				"resourceVersion: '5'}}", "", "",
		},
		{
			"a time in spec", "allowed: true, object: {spec: {at: '2020-01-01T00:00:00Z'}}",
			"allowed: true, object: {spec: {at: '2030-01-01T00:00:00Z'}}", "spec.at", "spec.at",
		},
	} {
		for wording, want := range map[bool]string{true: c.same, false: c.other} {
			theirs := answerOf(t, c.theirs)
			got := strings.Join(comparison{
				ours: &admission.Result{Answer: answerOf(t, c.ours)}, theirs: &theirs,
				resource: resource{stored: true}, wording: wording, generatesName: true,
			}.differences(), "\n")
			if (got == "") != (want == "") || !strings.Contains(got, want) {
				t.Errorf("%s, wording %t: got %q, want %q", c.name, wording, got, want)
			}
		}
	}
}
