package analysis

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/compare"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// spellings are sets of tests that look alike. Most in a set mean the same. Some differ where a value is absent, null or of another type.
var spellings = [][]string{
	{
		"has(S.on) && S.on", "S.?on.orValue(false)", "(has(S.on) ? S.on : false)", "S.?on.orValue(false) == true", "S.on", "S['on']",
		"S.?on.orValue(true)", "S.?on.hasValue() && S.on", "S[?'on'].orValue(false)", "'on' in S && S.on",
	},
	{"S.n < 2", "2 > S.n", "!(S.n >= 2)", "S.n <= 2", "has(S.n) && S.n < 2", "S.?n.orValue(2) < 2", "(has(S.n) ? S.n : 2) < 2"},
	{
		"S.l.all(x, x != 'a')", "!S.l.exists(y, 'a' == y)", "!('a' in S.l)", "S.?l.orValue([]).all(x, x != 'a')",
		"(!has(S.l) || S.l.all(x, x != 'a'))", "S.l.all(x, S.l.exists(y, x != y))", "S.l.all(x, S.l.exists(y, y != y))",
	},
	{
		"S.m.k in ['a', 'b']", "(S.m.k == 'b' || S.m.k == 'a')", "['a', 'b'].exists(v, S.m.k == v)", "S.?m.?k.orValue('') in ['a', 'b']",
		"S.?m.k.orValue('') in ['a', 'b']", "has(S.m) && has(S.m.k) && S.m.k in ['a', 'b']", "has(S.m.k) && S.m.k in ['b', 'a']",
	},
	{"int(S.m.k) > 0 || int(S.m.k) <= 0", "true", "has(S.n) || !has(S.n)", "!(S.n in [])", "object.kind == 'Thing'"},
	{
		"oldObject == null", "request.operation == 'CREATE'", "oldObject.?spec.?on.orValue(true)",
		"!has(oldObject.spec) || !has(oldObject.spec.on)",
	},
}

var thingFields = [][]string{
	{"'on': true", "'on': false", "'on': null", "'on': text"}, {"'n': 1", "'n': 2", "'n': 2.5", "'n': text"},
	{"l: []", "l: [a]", "l: [b, a]", "l: {a: 1}", "l: null"}, {"m: {}", "m: {k: a}", "m: {k: '1'}", "m: null", "m: [k]"},
}

// An editor writes two sets of policies that are often, and not always, the same.
type editor struct{ *rand.Rand }

func (e editor) pick(choices ...string) string { return choices[e.IntN(len(choices))] }

// either seldom gives two different choices.
func (e editor) either(choices ...string) [2]string {
	if first := e.pick(choices...); e.IntN(5) > 0 {
		return [2]string{first, first}
	}
	return [2]string{e.pick(choices...), e.pick(choices...)}
}

func (e editor) condition(depth int) (sides [2]string) {
	if depth == 0 {
		set := spellings[e.IntN(len(spellings))]
		if sides = e.either(set...); e.IntN(3) == 0 {
			sides[1] = e.pick(set...)
		}
		return sides
	}
	a, b := e.condition(depth-1), e.condition(e.IntN(depth))
	forms := [][]string{
		{"(%s) && (%s)", "(%[2]s) && (%[1]s)", "!(!(%s) || !(%s))", "(%s) ? (%s) : false"},
		{"(%s) || (%s)", "!(!(%[2]s) && !(%[1]s))", "(%s) ? true : (%s)"},
		{"!(%s) || (%s)", "(%s) ? (%s) : true", "[true].all(x, !(%s) || (%s))"},
	}[e.IntN(3)]
	for i := range sides {
		sides[i] = fmt.Sprintf(e.pick(forms...), a[i], b[i])
	}
	return sides
}

func (e editor) policies() (sides [2]string) {
	a, b := e.condition(e.IntN(2)), e.condition(e.IntN(2))
	failure, action, selector := e.either("Fail", "Ignore"), e.either("Deny", "Deny", "Warn"), e.either("", "matchLabels: {a: b}")
	layouts := [][]string{
		{"validations: [{expression: \"(A) && (B)\"}]", "validations: [{expression: \"B\"}, {expression: \"A\"}]",
			"variables: [{name: v, expression: \"A\"}]\n  validations: [{expression: \"variables.v && (B)\"}]"},
		{"validations: [{expression: \"!(A) || (B)\"}]",
			"matchConditions: [{name: c, expression: \"A\"}]\n  validations: [{expression: \"B\"}]"},
	}[e.IntN(2)]
	for i := range sides {
		// The server wants an expression that is known to be a bool.
		rules := strings.NewReplacer("A", "("+a[i]+") && true", "B", "("+b[i]+") && true").Replace(e.pick(layouts...))
		sides[i] = fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: p%d}
spec:
  failurePolicy: %s
  matchConstraints: {resourceRules: [{apiGroups: [lab.example], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [things]}]}
  %s
binding b p%[1]d
  validationActions: [%[4]s]
  matchResources: {objectSelector: {%[5]s}}
`, i, failure[i], strings.ReplaceAll(rules, "S", "object.spec"), action[i], selector[i])
	}
	return sides
}

func (e editor) thing() map[string]any {
	fields := ""
	for _, choices := range thingFields {
		if e.IntN(4) > 0 {
			fields += e.pick(choices...) + ", "
		}
	}
	text := fmt.Sprintf("{apiVersion: lab.example/v1, kind: Thing, metadata: {name: a, namespace: a, labels: {a: %s}}, %s}",
		e.pick("b", "b", "c"), e.pick("spec: {"+fields+"}", "spec: {"+fields+"}", "spec: {"+fields+"}", "spec: null", ""))
	return source.NewFile("", text).Documents()[0].Value()
}

// compared gives two clusters, and the kinds that are called the same in them.
func compared(t *testing.T, texts [2]string) (clusters [2]*admission.Cluster, same []string) {
	var sides [2][]admission.Object
	for i, text := range texts {
		for _, doc := range source.NewFile("p.yaml", expanded(t, text)).Documents() {
			sides[i] = append(sides[i], admission.Object{Value: doc.Value(), Origin: doc.Root, UnderTest: true})
		}
		var err error
		if clusters[i], err = admission.NewCluster(sides[i], ""); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
	}
	pair, err := compare.NewPair(sides[0], sides[1], "", admission.Policies)
	if err != nil {
		t.Fatal(err)
	}
	kinds, err := pair.Kinds(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range kinds {
		if kind.Effect == EffectSame {
			same = append(same, kind.String())
		}
	}
	return clusters, same
}

func wantSameAnswer(t *testing.T, clusters [2]*admission.Cluster, texts [2]string, request admission.Request) {
	t.Helper()
	old, oldErr := clusters[0].Admit(t.Context(), request)
	next, nextErr := clusters[1].Admit(t.Context(), request)
	if oldErr != nil || nextErr != nil || compare.ChangeOf(old, next) != "" {
		t.Fatalf("%+v gets %+v, %v and %+v, %v from\n%s\n%s", request, old, oldErr, next, nextErr, texts[0], texts[1])
	}
}

func TestNoRandomRequestContradictsASame(t *testing.T) {
	e, claims, rounds := editor{rand.New(rand.NewPCG(1, 2))}, 0, testenv.Rounds(15, 400)
	for range rounds {
		texts := e.policies()
		clusters, same := compared(t, texts)
		claims += len(same)
		for range 100 * len(same) {
			request := admission.Request{Object: e.thing()}
			if e.IntN(2) == 0 {
				request.OldObject = e.thing()
			}
			wantSameAnswer(t, clusters, texts, request)
		}
	}
	if t.Logf("%d of %d pairs are the same", claims, rounds); claims < rounds/10 {
		t.Error("too few claims were tried")
	}
}

// matching gives two policies that differ in what they match, and in where they find their params.
func (e editor) matching() (sides [2]string) {
	rule := func() (sides [2]string) {
		parts := [][2]string{
			e.either(`""`, "autoscaling", `"", apps, autoscaling`, `"*"`), e.either("v1", "v2", `"*"`), e.either("CREATE", "UPDATE", `"*"`),
			e.either(`"*"`, "pods, horizontalpodautoscalers", "pods/status, namespaces", `"deployments/*"`, `"*/status"`),
			e.either(`"*"`, `"*"`, "Cluster", "Namespaced"), e.either("", "", "a", "a, b"),
		}
		for i := range sides {
			sides[i] = fmt.Sprintf(
				"{apiGroups: [%s], apiVersions: [%s], operations: [%s], resources: [%s], scope: %s, resourceNames: [%s]}",
				parts[0][i], parts[1][i], parts[2][i], parts[3][i], parts[4][i], parts[5][i])
		}
		return sides
	}
	match := func(rules string) (sides [2]string) {
		first, second, policy := rule(), rule(), e.either("Equivalent", "Exact")
		shape := e.either(rules, rules+"excludeResourceRules: [B], ", "resourceRules: [A, B], ")
		selector := e.either("", "", "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: a}}",
			"objectSelector: {matchLabels: {a: b}}")
		for i := range sides {
			rules := strings.NewReplacer("[A", "["+first[i], "B]", second[i]+"]").Replace(shape[i])
			sides[i] = fmt.Sprintf("{matchPolicy: %s, %s%s}", policy[i], rules, selector[i])
		}
		return sides
	}
	own, bound, failure := match("resourceRules: [A], "), match(""), e.either("Fail", "Ignore")
	reference := e.either("name: p", "name: p, namespace: a", "name: q, namespace: a")
	missing, word := e.either("Deny", "Allow"), e.either("a", "b")
	for i := range sides {
		sides[i] = fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: p}
spec:
  failurePolicy: %s
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: %s
  validations: [{expression: "request.name != params.data.word || request.kind.version == 'v2'"}]
binding b p
  validationActions: [Deny]
  matchResources: %s
  paramRef: {%s, parameterNotFoundAction: %s}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: p, namespace: a}, data: {word: %s}}
`, failure[i], own[i], bound[i], reference[i], missing[i], word[i])
	}
	return sides
}

func TestNoRandomRequestIsMatchedOtherwiseUnderASame(t *testing.T) {
	e, claims, rounds := editor{rand.New(rand.NewPCG(5, 6))}, 0, testenv.Rounds(15, 150)
	kinds := []schema.GVK{
		{Version: "v1", Kind: "Pod"}, {Version: "v1", Kind: "Namespace"}, {Group: "apps", Version: "v1", Kind: "Deployment"},
		{Group: "autoscaling", Version: "v1", Kind: "HorizontalPodAutoscaler"},
		{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
	}
	for range rounds {
		texts := e.matching()
		clusters, same := compared(t, texts)
		for _, kind := range kinds {
			if !slices.Contains(same, kind.String()) || texts[0] == texts[1] {
				continue
			}
			claims++
			for range 60 {
				object := sample.Object(nil, kind)
				object["metadata"] = map[string]any{"name": e.pick("a", "b", "c"), "labels": map[string]any{"a": e.pick("b", "c")}}
				request := admission.Request{Object: object, Namespace: e.pick("a", "b")}
				switch e.IntN(4) {
				case 0:
					request.OldObject = object
				case 1:
					request.OldObject, request.Subresource = object, "status"
				case 2:
					request.OldObject, request.Object = object, nil
				}
				wantSameAnswer(t, clusters, texts, request)
			}
		}
	}
	if t.Logf("%d kinds are the same in %d pairs", claims, rounds); claims < rounds/10 {
		t.Error("too few claims were tried")
	}
}

func TestDiffFindsTheFaultsThatTheCorpusNotices(t *testing.T) {
	testenv.Sweep(t)
	for _, folder := range []string{"kubescape", "openshift"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			dir, random, noticed, found := testenv.Corpus(t, folder), rand.New(rand.NewPCG(3, 4)), 0, 0
			s, shared := Open(Options{Roots: []string{dir}}), []string{filepath.Join(dir, "params-crd.yaml")}
			if _, err := os.Stat(shared[0]); err != nil {
				shared = nil
			}
			for _, test := range testenv.Glob(t, filepath.Join(dir, "*.test.yaml")) {
				path := strings.TrimSuffix(test, ".test.yaml") + ".yaml"
				faulty := withFault(t, source.NewFile(path, testenv.Read(t, path)), random)
				runs, err := s.WithOverlay(path, faulty).RunTests(t.Context(), []string{test}, TestOptions{})
				if err != nil {
					t.Fatal(err)
				} else if !slices.ContainsFunc(runs[0].Results, func(result TestResult) bool { return result.Status == TestFailed }) {
					continue
				}
				kinds := diffOf(t, testenv.Read(t, path), faulty, shared...).Kinds
				if noticed++; slices.ContainsFunc(kinds, func(kind KindDiff) bool { return kind.Effect.Differs() }) {
					found++
				} else if !slices.ContainsFunc(kinds, func(kind KindDiff) bool { return kind.Effect != EffectSame }) {
					t.Errorf("%s is called the same as\n%s", path, faulty)
				}
			}
			if t.Logf("%d of %d were found", found, noticed); noticed < 10 || found*100 < noticed*95 {
				t.Error("that is too few")
			}
		})
	}
}

// withFault gives the first document of a file, with a random mutant in it if it has any.
func withFault(t *testing.T, file *source.File, random *rand.Rand) string {
	doc := file.Documents()[0]
	value := runtime.DeepCopyJSON(doc.Value())
	var plant []func()
	for _, e := range coverage.Expressions(doc) {
		for _, m := range mutant.Of(e) {
			plant = append(plant, func() {
				holder, _ := e.Node.Parent.Steps().Pointer().Lookup(value)
				holder.(map[string]any)[e.Node.Name] = m.Text(e)
			})
		}
	}
	if len(plant) > 0 {
		plant[random.IntN(len(plant))]()
	}
	return asJSON(t, value)
}
