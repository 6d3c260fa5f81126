package cost

import (
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	apiextensionscel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// serverCosts gives the figure that the server's validation computes for each expression, by its path.
func serverCosts(t *testing.T, doc *source.Document) map[string]uint64 {
	object, problems := kube.Decode(doc.Value())
	if object == nil {
		t.Fatal(problems)
	}
	crd, costs := object.(*apiextensions.CustomResourceDefinition), map[string]uint64{}
	var visit func(*apiextensions.JSONSchemaProps, *validation.CELSchemaContext, *field.Path)
	visit = func(s *apiextensions.JSONSchemaProps, c *validation.CELSchemaContext, path *field.Path) {
		for name, property := range s.Properties {
			visit(&property, c.ChildPropertyContext(&property, name), path.Child("properties", name))
		}
		if s.Items != nil {
			visit(s.Items.Schema, c.ChildItemsContext(s.Items.Schema), path.Child("items"))
		}
		if extra := s.AdditionalProperties; extra != nil && extra.Schema != nil {
			visit(extra.Schema, c.ChildAdditionalPropertiesContext(extra.Schema), path.Child("additionalProperties"))
		}
		if len(s.XValidations) == 0 {
			return
		}
		info, err := c.TypeInfo()
		if err != nil {
			t.Fatal(err)
		}
		results, err := apiextensionscel.Compile(info.Schema, info.DeclType, celconfig.PerCallLimit,
			environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()), apiextensionscel.NewExpressionsEnvLoader())
		if err != nil {
			t.Fatal(err)
		}
		for i, result := range results {
			runs := result.MaxCardinality
			if c.MaxCardinality != nil {
				runs = *c.MaxCardinality
			}
			entry := path.Child("x-kubernetes-validations").Index(i)
			costs[entry.Child("rule").String()] = multiply(result.MaxCost, runs)
			if result.MessageExpression != nil {
				costs[entry.Child("messageExpression").String()] = result.MessageExpressionMaxCost
			}
		}
	}
	for i, version := range crd.Spec.Versions {
		if s, _ := apiextensions.GetSchemaForVersion(crd, version.Name); s != nil {
			visit(s.OpenAPIV3Schema, validation.RootCELContext(s.OpenAPIV3Schema),
				field.NewPath("spec", "versions").Index(i).Child("schema", "openAPIV3Schema"))
		}
	}
	return costs
}

func estimatesOf(doc *source.Document) []Estimate {
	estimates, _ := Rules(policy.Compile(crd.Host.Sites(doc), 0), release.Default)
	return estimates
}

func pathOf(e Estimate) string {
	var path *field.Path
	for _, step := range e.Expression.Node.Steps() {
		if index, ok := step.(int); ok {
			path = path.Index(index)
		} else {
			path = path.Child(step.(string))
		}
	}
	return path.String()
}

func compareWithServer(t *testing.T, path string) (compared int) {
	for _, doc := range source.NewFile(path, testenv.Read(t, path)).Documents() {
		if doc.Kind != "CustomResourceDefinition" || doc.Err != nil {
			continue
		}
		want, estimates := serverCosts(t, doc), estimatesOf(doc)
		if len(estimates) != len(want) {
			t.Errorf("%s: %d expressions, and the server has %d", path, len(estimates), len(want))
		}
		for _, e := range estimates {
			if compared++; e.Cost != want[pathOf(e)] {
				t.Errorf("%s costs %d, and %d to the server", e.Expression.Node.Location(), e.Cost, want[pathOf(e)])
			}
		}
	}
	return compared
}

func TestRulesCostWhatTheServerSays(t *testing.T) {
	if compareWithServer(t, "testdata/costly.yaml") == 0 {
		t.Error("no rules")
	}
}

func TestCorpusCostsWhatTheServerSays(t *testing.T) {
	compared := 0
	for _, folder := range []string{"openshift", "gateway-api/crds"} {
		for _, path := range testenv.Files(t, testenv.Corpus(t, folder), ".yaml") {
			if !strings.HasSuffix(path, ".test.yaml") {
				compared += compareWithServer(t, path)
			}
		}
	}
	if t.Logf("%d expressions", compared); compared == 0 {
		t.Error("no rules")
	}
}

// Each offered bound must fit by the server's own figure, and one more must not.
func TestRemediesAreTheLargestThatFit(t *testing.T) {
	file := source.NewFile("costly.yaml", testenv.Read(t, "testdata/costly.yaml"))
	for _, e := range estimatesOf(file.Documents()[0]) {
		if !e.Over() {
			continue
		}
		choices := RemedyFor(Constraint{[]Estimate{e}, e.Limit}).Choices
		if len(choices) == 0 {
			t.Errorf("no remedy for %s", e.Expression.Text)
		}
		for _, choice := range choices {
			for extra, fits := range []bool{true, false} {
				var edits []source.Edit
				for _, bound := range choice {
					edits = append(edits, bound.Node.SetField(bound.Keyword(), int64(bound.Size)+int64(extra))...)
				}
				bounded := source.NewFile(file.Path, source.Apply(file.Text, edits)).Documents()[0]
				if cost := serverCosts(t, bounded)[pathOf(e)]; (cost <= e.Limit) != fits {
					t.Errorf("%s with %v and %d more costs %d", e.Expression.Text, choice, extra, cost)
				}
			}
		}
	}
}
