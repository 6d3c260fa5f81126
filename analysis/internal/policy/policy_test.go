package policy_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func sitesOf(text string) []*policy.Site {
	return model.Host.Sites(source.NewFile("p.yaml", text).Documents()[0])
}

const header = "apiVersion: admissionregistration.k8s.io/v1beta1\nkind: ValidatingAdmissionPolicy\n"

// compileValidation compiles an expression after one variable, v.
func compileValidation(variable, text string, version int) policy.Expression {
	return policy.Compile(sitesOf(fmt.Sprintf("%sspec: {variables: [{name: v, expression: %s}], validations: [{expression: %s}]}",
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
		"'a'.find('(') == ''", "object.a.findAll('(', 1) == []",
		"int('a') == 1", "int(string(1.5)) == 1", "uint(-1) == 1u", "int(object.a) == 1",
		"isIP('a')", "isSemver('a', true)", "[1].all(i, n, i < n)", "[1].includes(1)", "[2].sort() == []", "object.`a-b` == 1",
		"authorizer.requestResource.fieldSelector('a').check('b').allowed()", "Object{} == object", "1 +",
	}
	for _, minor := range []int{30, 33, policy.Newest()} {
		for _, variable := range variables {
			server, err := plugincel.NewCompositedCompiler(environment.MustBaseEnvSet(version.MajorMinor(1, uint(minor-1))))
			if err != nil {
				t.Fatal(err)
			}
			options := plugincel.OptionalVariableDeclarations{HasAuthorizer: true}
			server.CompileAndStoreVariable(&validating.Variable{Name: "v", Expression: variable}, options, environment.NewExpressions)
			for _, text := range expressions {
				if minor != policy.Newest() && strings.Contains(text, "`") {
					continue // The linked parser is the newest, whatever the version.
				}
				refusal := server.CompileCELExpression(&validating.ValidationCondition{Expression: text},
					options, environment.NewExpressions).Error
				if issues := compileValidation(variable, text, minor).Issues; (refusal != nil) != (len(issues) > 0) {
					t.Errorf("1.%d, v = %s, %s: the server says %v, and the issues are %v", minor, variable, text, refusal, issues)
				}
			}
		}
	}
}
