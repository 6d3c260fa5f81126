package interpret

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/google/cel-go/common/types"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func compile(t *testing.T, text string) policy.Expression {
	t.Helper()
	file := source.NewFile("p.yaml", `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
  spec: {variables: [{name: v, expression: `+strconv.Quote(text)+`}]}}`)
	e := policy.Compile(model.Host.Sites(file.Documents()[0]), 0)[0]
	if len(e.Issues) > 0 {
		t.Fatal(e.Issues)
	}
	return e
}

var input = map[string]any{"object": map[string]any{
	"labels": map[string]any{"d": "4", "b": "2", "a": "1", "c": "3"},
	"pods":   []any{map[string]any{"ports": []any{80, 443}}, map[string]any{"ports": []any{}}, map[string]any{"ports": []any{22}}},
}}

// Our program and our tracer must give what the server's own compiler does, and the program at the same cost.
func TestSameAsTheServer(t *testing.T) {
	server := plugincel.NewCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	for _, text := range []string{
		"object.labels.all(k, k.matches('^[a-z]$')) && object.labels.a in ['1', '2']",
		"object.labels.all(k, v, object.labels[k] == v)",
		"object.pods.map(p, p.ports.filter(n, n < 100)).flatten().sum() + size(object.pods)",
		"object.pods.exists_one(p, size(p.ports) == 0) ? object.labels.a : object.labels.b",
		"(size(object.pods) > 1 ? object.labels : {}).map(k, k + k).sort().join('-').findAll('[ab]+')",
		"object.?absent.or(object.?labels).orValue({}).transformMap(k, v, int(v)).size()",
		"object.?labels.optMap(l, l.map(k, k).size()).orValue(0)",
		"object.pods.sortBy(p, size(p.ports))[0].ports",
		"[3, 1, 2].transformList(i, n, i * n).exists(n, n == 4) || object.absent",
		"object.pods.all(p, p.ports[0] > 0)",
		"object.labels.a.all(x, true)",
		"lists.range(300).all(a, size(lists.range(5000)) > a)",
	} {
		t.Run(text, func(t *testing.T) {
			theirs := server.CompileCELExpression(&validating.Variable{Expression: text},
				plugincel.OptionalVariableDeclarations{}, environment.StoredExpressions)
			want, wantDetails, wantErr := theirs.Program.ContextEval(t.Context(), input)
			e := compile(t, text)
			program, err := Program(e.Compiled)
			if err != nil {
				t.Fatal(err)
			}
			got, details, err := program.ContextEval(t.Context(), input)
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && got.Equal(want) != types.True {
				t.Fatalf("got %v, %v, want %v, %v", got, err, want, wantErr)
			}
			if cost, want := ptr.Deref(details.ActualCost(), 0), ptr.Deref(wantDetails.ActualCost(), 0); cost != want {
				t.Errorf("the cost is %d, want %d", cost, want)
			}
			if traced := Trace(t.Context(), e.Compiled, input, err).Computed(e.Root); fmt.Sprint(traced) != fmt.Sprint(got) {
				t.Errorf("the trace gives %v, want %v", traced, got)
			}
		})
	}
}

func TestEveryRoundIsKept(t *testing.T) {
	e := compile(t, "object.pods.all(p, p.ports.all(n, n > 50))")
	inner := e.Root.Args[1]
	var got []string
	for _, pod := range Trace(t.Context(), e.Compiled, input, nil).Rounds(e.Root) {
		for _, port := range pod.Rounds(inner) {
			got = append(got, fmt.Sprint(pod.Key, port.Item, port.Value(inner.Args[1])))
		}
	}
	if want := "[0 80 true 0 443 true 2 22 false]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
