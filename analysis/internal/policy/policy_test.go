package policy

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

func sitesOf(text string) []*Site { return Sites(source.NewFile("p.yaml", text).Documents()[0]) }

const header = "apiVersion: admissionregistration.k8s.io/v1beta1\nkind: ValidatingAdmissionPolicy\n"

// compileValidation compiles an expression after one variable, v.
func compileValidation(variable, text string, version int) Expression {
	return Compile(sitesOf(fmt.Sprintf("%sspec: {variables: [{name: v, expression: %s}], validations: [{expression: %s}]}",
		header, strconv.Quote(variable), strconv.Quote(text))), version)[1]
}

func TestSitesComeInOrderOfEvaluation(t *testing.T) {
	var got []string
	for _, site := range sitesOf(header + `spec:
  auditAnnotations: [{key: k, valueExpression: e}]
  validations: [{messageExpression: d, expression: c}, {expression: [not, text]}]
  variables: [{name: v, expression: b}]
  matchConditions: [{name: m, expression: a}]`) {
		got = append(got, site.Text+" "+site.Role.Name+" "+site.Name)
	}
	want := []string{"a match condition m", "b variable v", "c validation ", "d message expression ", "e audit annotation k"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusesWhatTheServerRefuses(t *testing.T) {
	variables := []string{"1", "[request.userInfo]", "object.?a", "{'a': [1]}", "null"}
	expressions := []string{
		"variables.v == 1", "variables.v[0].nothing == 1", "variables.v.a[0] == 'x'", "variables.v.hasValue()", "variables.w",
		"object.a", "params.a == 1", "request.uid == ''", "namespaceObject.metadata.UID == ''", "[1, 'a'] == []", "has(request.nothing)",
		"'a'.find('(') == ''", "object.a.findAll('(', 1) == []", "int('a') == 1", "int(string(1.5)) == 1", "uint(-1) == 1u", "int(object.a) == 1",
		"isIP('a')", "isSemver('a', true)", "[1].all(i, n, i < n)", "[1].includes(1)", "[2].sort() == []", "object.`a-b` == 1",
		"authorizer.requestResource.fieldSelector('a').check('b').allowed()", "Object{} == object", "1 +",
	}
	for _, minor := range []int{30, 33, Newest()} {
		for _, variable := range variables {
			server, err := plugincel.NewCompositedCompiler(environment.MustBaseEnvSet(version.MajorMinor(1, uint(minor-1))))
			if err != nil {
				t.Fatal(err)
			}
			options := plugincel.OptionalVariableDeclarations{HasAuthorizer: true}
			server.CompileAndStoreVariable(&validating.Variable{Name: "v", Expression: variable}, options, environment.NewExpressions)
			for _, text := range expressions {
				if minor != Newest() && strings.Contains(text, "`") {
					continue // The linked parser is the newest, whatever the version.
				}
				refusal := server.CompileCELExpression(&validating.ValidationCondition{Expression: text}, options, environment.NewExpressions).Error
				if issues := compileValidation(variable, text, minor).Issues; (refusal != nil) != (len(issues) > 0) {
					t.Errorf("1.%d, v = %s, %s: the server says %v, and the issues are %v", minor, variable, text, refusal, issues)
				}
			}
		}
	}
}

// randomExpression has every form of syntax, with comments and characters of several bytes between the tokens.
func randomExpression(random *rand.Rand, depth int) string {
	forms := []string{"a", "-1", "'☂😀'", "2.5", "null", "b'x'", "[]"}
	if depth > 0 {
		forms = []string{
			"(@).f", "(@).?f", "(@)[@]", "(@)[?@]", "f(@,~@)", "(@).g(~)", "sets.contains(@,@)", "has(~(@).f)", "(@).all(x,~@)", "(@).map(x,@,@)",
			"(@).optMap(x,@)", "(@).transformList(i,x,@)", "(@)~&&~(@)&&(@)", "(@)-~-(@)", "!(@)", "!!(@)||a", "!!!(@)", "(@)?(@):@", "a in(@)",
			"[@,?@,]", "{@:@,?@:@}", "Object.spec{f:~@,?g:@}", "((@))",
		}
	}
	var text strings.Builder
	for _, char := range forms[random.IntN(len(forms))] {
		switch char {
		case '@':
			text.WriteString(randomExpression(random, random.IntN(depth)))
		case '~':
			text.WriteString([]string{"", " ", "\r\n", " // ) é (\n"}[random.IntN(4)])
		default:
			text.WriteRune(char)
		}
	}
	return text.String()
}

func outline(n *Node) string {
	var text strings.Builder
	for node := range n.All() {
		fmt.Fprint(&text, node.Kind, node.Name, node.Value, node.Optional, len(node.Args), ";")
	}
	return text.String()
}

func TestEachSpanParsesToItsNode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	env := serverLibraries(Newest())
	env, err := env.Extend(cel.EnableMacroCallTracking())
	if err != nil {
		t.Fatal(err)
	}
	parse := func(text string) *Node {
		parsed, issues := env.Parse(text)
		if issues.Err() != nil {
			t.Fatalf("%q: %v", text, issues.Err())
		}
		root, _ := buildTree(text, parsed.NativeRep(), env)
		return root
	}
	for range 150 {
		text := randomExpression(random, 3)
		for n := range parse(text).All() {
			if name := text[n.NameSpan.Start:n.NameSpan.End]; n.Name != "" && n.Kind != Operator && name != n.Name {
				t.Fatalf("%q: the name of %s is at %q", text, n.Name, name)
			}
			for _, span := range []source.Span{n.Span, n.Outer} {
				if part := text[span.Start:span.End]; n.Kind != Entry && outline(parse(part)) != outline(n) {
					t.Fatalf("%q: %q is not the text of %s", text, part, outline(n))
				}
			}
		}
	}
}
