package flow

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// analyzeOn walks a validation of some resources, after variables named v0, v1 and so on.
func analyzeOn(t testing.TB, resources string, texts ...string) *Expression {
	return analyzeWithin(t, defaultBudget, resources, texts...)
}

func analyzeWithin(t testing.TB, limits budget, resources string, texts ...string) *Expression {
	var variables []string
	for i, text := range texts[:len(texts)-1] {
		variables = append(variables, fmt.Sprintf("{name: v%d, expression: %s}", i, strconv.Quote(text)))
	}
	doc := source.NewFile("p.yaml", fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
spec:
  matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: [v1], operations: [CREATE], resources: [%s]}]}
  variables: [%s]
  validations: [{expression: %s}]
`, resources, strings.Join(variables, ", "), strconv.Quote(texts[len(texts)-1]))).Documents()[0]
	expressions := Analyze(t.Context(),
		Input{World: lookup.Alone(doc.File), Expressions: policy.Compile(testHosts.Sites(doc), 0), budget: limits}).Expressions
	return expressions[len(expressions)-1]
}

func TestTypesOfNodes(t *testing.T) {
	for text, want := range map[string]string{
		"object.sp^ec": "DeploymentSpec PodSpec",
		"object.kind == 'Pod' && has(object.sp^ec.hostPID)":       "PodSpec",
		"object.spec.containers.filter(c, true).all(^c, true)":    "Container",
		"object.spec.containers.ma^p(c, c.name)":                  "list(string)",
		"object.spec.containers.all(i, c, ^i > 0)":                "int",
		"object.metadata.?lab^els":                                "optional(map(string, string))",
		"object.kind == 'CronJob' && object.spec.sched^ule == ''": "string",
		"object.spec.containers.all(c, c.resour^ces.halfTyped)":   "ResourceRequirements",
		"quan^tity('1')": "Quantity",
		"(object.spec.containers + object.spec.ephemeralContainers).all(c, ^c)": "Container EphemeralContainer",
	} {
		e := analyzeOn(t, "pods, deployments", strings.Replace(text, "^", "", 1))
		var got []string
		for _, typ := range e.Info(e.Root.At(strings.Index(text, "^"))).Types {
			got = appendNew(got, typ.String())
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}

// Each of these would take 2^40 steps if its growth were not bounded.
func TestWorkIsBounded(t *testing.T) {
	chain := func(first, next string) []string {
		texts := []string{first}
		for i := range 40 {
			texts = append(texts, strings.ReplaceAll(next, "@", fmt.Sprintf("variables.v%d", i)))
		}
		return append(texts, "has(object.spec.typo) && variables.v40 != null")
	}
	var guards, pairs []string
	for i := range 40 {
		guards = append(guards, fmt.Sprintf("has(object.metadata.labels.k%d)", i))
		pairs = append(pairs, fmt.Sprintf("has(object.metadata.labels.k%d) && has(object.metadata.annotations.k%[1]d)", i))
	}
	for name, texts := range map[string][]string{
		"lists":    chain("object.spec.containers", "@ + @"),
		"strings":  chain("'ab'", "@.replace('a', @)"),
		"failures": chain("object.spec.hostPID", "@ == true && @ == true"),
		"nesting":  chain("dyn(1)", "dyn({'a': @, 'b': @})"),
		"choices":  chain("1", "object.spec.hostPID == true ? @ * 2 : (has(object.metadata.labels) ? @ * 3 + 1 : @ + 7)"),
		"loops":    {"has(object.spec.typo) && " + strings.Repeat("[1, 2].all(x, ", 40) + "x > 0" + strings.Repeat(")", 40)},
		"diagrams": {strings.Join(guards, " && "), strings.Join(pairs, " || "), "has(object.spec.typo) && variables.v0 && variables.v1"},
	} {
		t.Run(name, func(t *testing.T) {
			e := analyzeOn(t, "pods", texts...)
			if len(e.Findings) != 1 || e.Findings[0].Name != "typo" {
				t.Errorf("got %d findings, want the typo", len(e.Findings))
			}
		})
	}
}

var optionalFields = []string{"hostPID", "hostIPC", "hostNetwork"}

func randomCondition(random *rand.Rand, depth int) string {
	field := optionalFields[random.IntN(len(optionalFields))]
	if depth == 0 {
		forms := []string{
			"has(object.spec.%s)", "has(object.spec.%s)", "object.spec.%s == true", "object.spec.?%s.orValue(false)", "'%s' in object.spec",
		}
		return fmt.Sprintf(forms[random.IntN(len(forms))], field)
	}
	forms := []string{"(@ && @)", "(@ || @)", "!(@)", "(@ ? @ : @)", "((@) == (@))", "[dyn(@), dyn(@)].all(x, x)",
		"[1, 2].exists(x, x == 1 ? @ : @)",
		"((@ ? [1] : []) + (@ ? [1, 2] : [])).exists(x, x == 2 || @)"}
	parts := strings.Split(forms[random.IntN(len(forms))], "@")
	for i := range parts[1:] {
		parts[i] += randomCondition(random, random.IntN(depth))
	}
	return strings.Join(parts, "")
}

// resultsOn evaluates an expression on the 27 objects whose optional fields are each absent, true or false.
func resultsOn(t *testing.T, e *Expression) (results []ref.Val) {
	program, err := e.Env.Program(e.Checked)
	if err != nil {
		t.Fatal(e.Text, err)
	}
	for choices := range 27 {
		spec := map[string]any{}
		for _, field := range optionalFields {
			if choices%3 > 0 {
				spec[field] = choices%3 == 1
			}
			choices /= 3
		}
		object := map[string]any{"spec": spec}
		result, _, _ := program.Eval(map[string]any{"object": object, "self": object})
		results = append(results, result)
	}
	return results
}

// An expression has a finding exactly if cel-go fails on it for one of the 27 Pods that it can tell apart.
func TestFindingsAgreeWithEvaluation(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	outcomes, incomplete := map[bool]int{}, 0
	for range 400 {
		text := "true && " + randomCondition(random, 3)
		e := analyzeOn(t, "pods", text)
		fails := slices.ContainsFunc(resultsOn(t, e), types.IsError)
		if outcomes[fails]++; fails != (len(e.Findings) > 0) || e.Incomplete != nil {
			t.Errorf("%s: fails is %t, with %d findings", text, fails, len(e.Findings))
		}
		// A small budget may cost a finding, but never in silence, and it makes up none.
		e = analyzeWithin(t, smallBudget(random), "pods", text)
		if found := len(e.Findings) > 0; found && !fails || fails && !found && e.Incomplete == nil {
			t.Errorf("%s: on a small budget, fails is %t, with %d findings", text, fails, len(e.Findings))
		}
		if e.Incomplete != nil {
			incomplete++
		}
	}
	if outcomes[true] < 50 || outcomes[false] < 50 || incomplete < 20 {
		t.Errorf("the sample is one-sided: %v, with %d incomplete", outcomes, incomplete)
	}
}

func smallBudget(random *rand.Rand) budget {
	return budget{steps: random.IntN(12), allowance: random.IntN(3), visits: 1 + random.IntN(12)}
}

func TestNoBudgetCostsATypeError(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 200 {
		before := "(" + randomCondition(random, 3) + " || has(object.spec.hostname))"
		typeError := []string{
			"object.spec.typo == 1",
			"[1, 2].all(i, object.spec.containers.filter(c, @).all(c, c.typo == i))",
			"(@ ? object.spec.containers : object.spec.initContainers).map(c, c.resources).exists(r, has(r.typo))",
		}[random.IntN(3)]
		text := "(" + before + " && has(object.spec.subdomain)) || " + strings.ReplaceAll(typeError, "@", before)
		e := analyzeWithin(t, smallBudget(random), "pods", text)
		certain := slices.DeleteFunc(e.Findings, func(f *Finding) bool { return !f.Certain })
		if len(certain) != 1 || certain[0].Name != "typo" {
			t.Errorf("%s: %d certain findings, want the typo", text, len(certain))
		}
	}
}

// Required labels, and then the same labels held immutable, took a diagram that doubled with each label.
func TestComparingKeysWithTheirOldValuesStaysSmall(t *testing.T) {
	var keys []string
	for i := range 30 {
		keys = append(keys, fmt.Sprintf("'key%d'", i))
	}
	doc := source.NewFile("p.yaml", fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]}
  validations:
    - expression: "[%s].all(k, object.metadata.?labels[?k].hasValue())"
    - expression: "oldObject == null ||
          [%[1]s].all(k, object.metadata.?labels[?k].orValue('') == oldObject.metadata.?labels[?k].orValue(''))"
    - expression: "oldObject == null || [%[1]s].all(k, object.metadata.labels[k] == oldObject.metadata.labels[k])"
`, strings.Join(keys, ", "))).Documents()[0]
	tenth := budget{steps: defaultBudget.steps / 10, visits: defaultBudget.visits / 10}
	expressions := Analyze(t.Context(),
		Input{World: lookup.Alone(doc.File), Expressions: policy.Compile(testHosts.Sites(doc), 0), budget: tenth}).Expressions
	for i, e := range expressions {
		if e.Incomplete != nil || len(e.Findings) != []int{0, 0, 4}[i] {
			t.Errorf("validation %d has %d findings, and is incomplete at %v", i, len(e.Findings), e.Incomplete)
		}
	}
}

// Operands of every sort meet every sort of use, right or wrong.
func TestNothingPanics(t *testing.T) {
	operands := []string{
		"object", "oldObject", "object.spec.containers", "object.metadata.labels",
		"object.spec.?hostname", "object.kind", "request.options",
		"null", "1", "b'a'", "[]", "{}", "[[1]]", "{'a': object}", "optional.none()", "string", "type(object)", "quantity('1')", "nothing",
		"authorizer", "variables", "size(object.spec.containers)", "dyn(1)", "google.protobuf.Duration{seconds: 1}", "optional.of(null)",
	}
	uses := []string{
		"@.f", "@.?f", "has(@.f)", "@[@]", "@[?@]", "@ + @", "@ == @", "@ in @", "@ < @",
		"size(@)", "@ && @", "@ ? @ : @", "[?@]", "{@: @}", "{?@: @}",
		"@.all(x, x == @)", "@.map(x, @)", "@.filter(x, x)", "@.transformMap(k, v, v)",
		"@.exists_one(x, @)", "@.sortBy(x, x)", "@.optMap(x, x)",
		"@.orValue(@)", "@.or(@)", "@.value()", "@.first()", "@.flatten()", "@.indexOf(@)",
		"@.slice(@, @)", "optional.ofNonZeroValue(@)", "dyn(@)", "-@",
	}
	random := rand.New(rand.NewPCG(5, 6))
	var build func(depth int) string
	build = func(depth int) string {
		if depth == 0 {
			return operands[random.IntN(len(operands))]
		}
		parts := strings.Split(uses[random.IntN(len(uses))], "@")
		for i := range parts[1:] {
			parts[i] += "dyn(" + build(random.IntN(depth)) + ")"
		}
		return strings.Join(parts, "")
	}
	for range 600 {
		text := build(3)
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%s: %v", text, cause)
				}
			}()
			analyzeOn(t, "pods", text)
		}()
	}
}

func BenchmarkWildcard(b *testing.B) {
	for b.Loop() {
		analyzeOn(b, `"*"`,
			"!has(object.metadata.labels) || object.metadata.labels.all(k, !k.startsWith('a') || object.metadata.labels[k] != '')")
	}
}

var testHosts = policy.Hosts{model.Host, crd.Host}
