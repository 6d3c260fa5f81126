package query

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// newest is a mutation in the environment with the most libraries.
func newest(text string) policy.Expression {
	doc := source.NewFile("p.yaml", `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy,
  spec: {mutations: [{jsonPatch: {expression: ""}}]}}`).Documents()[0]
	return policy.Compile([]*policy.Site{hosts.All.Sites(doc)[0].WithText(text)}, policy.Newest()+1)[0]
}

// A new release of Kubernetes fails this test until its functions are in functions.tsv or macros.go.
func TestEveryFunctionIsDescribed(t *testing.T) {
	described := map[string]bool{}
	check := func(host *policy.Host, env *cel.Env) {
		for _, f := range formsIn(host, env, func(string) bool { return true }) {
			key := f.name
			if f.receiver != nil {
				key = "." + key
			}
			_, isInTable := functionDocs()[key]
			if _, isOwn := host.OwnFunction(f.overload); !isInTable && !isOwn && !f.isMacro() && !described[key] {
				t.Errorf("%s is not in the table: %s", key, f.signature().Label)
			} else if isInTable && slices.ContainsFunc(f.parameters, func(p parameter) bool { return p.name == "" }) {
				t.Errorf("%s has a parameter with no name", f.signature().Label)
			}
			described[key] = true
		}
		for _, macro := range env.Macros() {
			if len(macroForms(macro)) == 0 {
				t.Errorf("the macro %s with %d arguments is not in the table", macro.Function(), macro.ArgCount())
			}
		}
	}
	check(newest("").Host, newest("").Env)
	for _, host := range kyverno.Hosts {
		check(host, host.Libraries(policy.Newest()))
	}
	for key := range functionDocs() {
		if !described[key] {
			t.Errorf("%s is in the table, and does not exist", key)
		}
	}
}

var wholeExpressions = []string{
	`object.spec.containers.all(c, has(c.image) && !c.image.endsWith(':latest') || c.name in ["a", 'b\'c'])`,
	`object.?spec.ports[?0].orValue({'a': -1.5, ?'b': x.?y}).size() >= (2 * 3) ? [?a, b,] : (c ? d : null)`,
	`[JSONPatch{op: "add", path: '/a/' + jsonpatch.escapeKey('é/b'), value: Object.spec{?x: y, z: [1u]}}]`,
	"a.transformMap(k, v, k != r'\\d', // why\n  b'x' + v) == {} && '''one\ntwo''' != \"\"",
}

func TestWhatParsesIsNotRepaired(t *testing.T) {
	for _, text := range wholeExpressions {
		if got := repairCEL(text).text; got != text || newest(text).Root == nil {
			t.Errorf("%s\nbecame\n%s", text, got)
		}
	}
}

func TestEveryPrefixIsRepaired(t *testing.T) {
	for _, text := range wholeExpressions {
		for end := range text {
			if repaired := repairCEL(text[:end] + placeholder); newest(repaired.text).Root == nil {
				t.Errorf("%s\nbecame what does not parse:\n%s", text[:end], repaired.text)
			}
		}
	}
}

func TestRepairingKeepsEveryPlace(t *testing.T) {
	pieces := strings.Fields(`a b has . .? ( ) [ ] { } , : ? ! - && == in 1 'x' ' " \ = é // .all(x,`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var built strings.Builder
		for range 1 + random.IntN(12) {
			built.WriteString(pieces[random.IntN(len(pieces))] + []string{"", "", " ", "\n"}[random.IntN(4)])
		}
		text := built.String()
		repaired := repairCEL(text)
		for offset := range len(text) {
			at := repaired.forward(offset)
			if got := repaired.back(source.Span{Start: at, End: at + 1}); got != (source.Span{Start: offset, End: offset + 1}) ||
				repaired.text[at] != text[offset] && repaired.text[at] != ' ' {
				t.Fatalf("%q became %q, and byte %d came back as %v", text, repaired.text, offset, got)
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{prose("![a](b) <i> &amp; ~~c~~ a|b \\"), `!\[a](b) \<i> \&amp; \~\~c\~\~ a\|b \\`},
		{prose("a\n===\n\n    > b\n1. c\x1b[0m"), "a  \n\\===\n\n\\> b  \n1\\. c\\[0m"},
		{prose("snake_case _a_ __b__"), `snake_case \_a\_ \_\_b\_\_`},
		{builtinProse("`a*` and *b"), "`a*` and \\*b"},
		{builtinProse("a ` alone"), "a \\` alone"},
		{code("a\n`b`"), "`` a `b` ``"},
		{codeBlock("'''\n```\n'''"), "``````cel\n'''\n```\n'''\n``````"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
