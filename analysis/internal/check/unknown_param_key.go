package check

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func unknownParamKeys(x *expression) {
	for chains := chainsOf(x.takeFindings(flow.NotInParam)); len(chains) > 0; {
		c := chains[0]
		f := c[0]
		var steps, reads []*policy.Node
		var spans []source.Span
		for _, step := range c {
			steps = append(steps, step.Node)
		}
		mentions := take(&chains, func(other chain) bool { return x.guards(c, other) })
		worst := gravest(slices.Concat(mentions...))
		for _, same := range mentions {
			reads, spans = append(reads, same[len(same)-1].Node), append(spans, nameSpan(same[0].Node))
		}
		_, path := splitPath(f.Path)
		param := f.Sample.Doc
		span := source.Span{Start: spans[0].Start, End: nameSpan(steps[len(steps)-1]).End}
		d := ranked(x.diagnose(diag.UnknownParamKey, span, "the bound %s `%s` has no `%s`, so %s %s",
			param.Kind, param.Name, path, x.affected(f), x.outcome(worst, "no such key")).WithRelated(f.Sample.Head(), "the keys that it has"), worst)
		best := diag.Suggest(f.Name, f.Choices)
		switch {
		case best == "" || x.Text[spans[0].Start:spans[0].End] != f.Name:
			d.Message += someOf("; it has ", f.Choices) + "; add the key there, or test for it first"
		case f.Node.Kind == policy.Select && len(policy.Tokens(best)) != 1:
			d.Message += "; did you mean `[" + celString(best) + "]`?"
		default: // It may as well be the param object that is wrong.
			d = x.rename(d, best, false, spans...)
		}
		x.add(x.withGuards(d, "`"+f.Name+"` is absent", x.presenceTests(steps...), reads...))
	}
}

// boundParams finds the objects that bindings of the policy refer to.
func (p *pass) boundParams(bindings []*source.Document) []*source.Document {
	kind, ok := paramKindOf(p.doc)
	if !ok {
		return nil
	}
	var params []*source.Document
	for _, binding := range bindings {
		reference := binding.Root.At("spec", "paramRef")
		name, namespace := reference.Get("name").Str(), reference.Get("namespace").Str()
		if reference == nil {
			continue
		}
		found := slices.DeleteFunc(slices.Clone(p.world.Find(binding.File, kind.Group, kind.Kind)), func(doc *source.Document) bool {
			if namespace != "" && doc.Namespace != "" && doc.Namespace != namespace || doc.IsFragment() {
				return true
			}
			return name == "" && !selects(reference.Get("selector"), doc) || name != "" && doc.Name != name && !slices.Contains(p.world.Names(doc), name)
		})
		// Of several with one name and namespace, as in overlays, the nearest counts.
		for i, doc := range found {
			twin := slices.ContainsFunc(found[:i], func(nearer *source.Document) bool {
				return nearer.Name == doc.Name && (nearer.Namespace == doc.Namespace || namespace != "")
			})
			if !twin && !slices.Contains(params, doc) {
				params = append(params, doc)
			}
		}
	}
	return params
}

// selects reports whether a label selector picks a document. One that is missing or malformed picks nothing.
func selects(node *source.Node, doc *source.Document) bool {
	var spelt metav1.LabelSelector
	fields, ok := node.Value().(map[string]any)
	if !ok || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spelt) != nil {
		return false
	}
	has := labels.Set{}
	for _, label := range doc.Root.At("metadata", "labels").Fields() {
		has[label.Name] = label.Str()
	}
	selector, err := metav1.LabelSelectorAsSelector(&spelt)
	return err == nil && selector.Matches(has)
}
