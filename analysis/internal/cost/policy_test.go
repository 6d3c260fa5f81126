package cost

import (
	"fmt"
	"testing"

	"github.com/google/cel-go/cel"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func podOf(sizes Sizes) map[string]any {
	text := func(n int) string { return fmt.Sprintf("%0*d", sizes.Characters, n) }
	var env, containers []any
	labels := map[string]any{}
	for i := range sizes.Items {
		env, labels[text(i)] = append(env, map[string]any{"name": text(i)}), text(i)
	}
	for i := range sizes.Containers {
		containers = append(containers, map[string]any{"name": text(i), "image": text(i), "env": env})
	}
	return map[string]any{
		"metadata": map[string]any{"labels": labels}, "spec": map[string]any{"containers": containers, "initContainers": containers},
	}
}

// These expressions never stop early, so on an object of the assumed sizes they cost about their estimate.
type untyped struct{}

func (untyped) Schemas(*policy.Site, *policy.Node) []*schema.Type { return nil }
func (untyped) Derived(*policy.Site) *cache.Memo                  { return nil }

func TestPolicyEstimatesAreNearTheMeasuredCost(t *testing.T) {
	sizes := Sizes{}.OrDefaults()
	for _, text := range []string{
		"size(object.spec.containers) < 99",
		"object.spec.containers.all(c, c.image.matches('^[0-9]+$'))",
		"object.spec.containers.all(c, c.env.all(a, c.env.exists_one(b, a.name == b.name)))",
		"(object.spec.containers + object.spec.initContainers).map(c, c.name).all(n, !n.startsWith('x'))",
		"object.spec.containers.filter(c, has(c.env)).all(c, c.env.all(e, e.name + c.name != c.image))",
		"object.spec.containers.all(c, c.?env.orValue([]).all(e, !e.name.contains('SECRET')))",
		"lists.range(size(object.spec.containers)).all(i, object.spec.containers[i].name != '')",
		"lists.range(object.spec.containers.size() - 1).filter(i, i >= 0).all(i, lists.range(5).all(j, i + j < 99))",
		"object.metadata.labels.all(k, object.metadata.labels[k].lowerAscii() == k)",
	} {
		doc := source.NewFile("policy.yaml", fmt.Sprintf(
			"{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, spec: {validations: [{expression: %q}]}}",
			text)).Documents()[0]
		estimates, _ := Policy(policy.Compile(model.Host.Sites(doc), 0), release.Default, sizes, untyped{})
		e := estimates[0]
		program, err := e.Expression.Env.Program(e.Expression.Checked, cel.CostTracking(&library.CostEstimator{}))
		if err != nil {
			t.Fatal(err)
		}
		result, details, err := program.Eval(map[string]any{"object": podOf(sizes)})
		if err != nil || result.Value() != true {
			t.Fatalf("%s gives %v, %v", text, result, err)
		}
		measured := *details.ActualCost()
		if t.Logf("%s: estimated %d, measured %d", text, e.Cost, measured); e.Cost < measured*9/10 || e.Cost > measured*2 {
			t.Error("too far apart")
		}
	}
}
