package check

import (
	"slices"
	"strings"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func unboundPolicy(p *pass) {
	if !p.Doc.GroupKind().IsNativePolicy() || p.Doc.Name == "" || p.Doc.IsFragment() || p.policy.MayBeBound(p.World) {
		return
	}
	// A misspelt name beside the policy is reported on the binding.
	misspells := func(binding *model.Binding) bool {
		return binding.Doc.File == p.Doc.File && diag.Suggest(binding.PolicyName().Str(), []string{p.Doc.Name}) != ""
	}
	if slices.ContainsFunc(p.policy.StrayBindings(p.World), misspells) || p.besideBroken(p.Doc.GroupKind().Binding()) {
		return
	}
	d := diag.New(diag.UnboundPolicy, p.Doc.NameNode().Location(),
		"no binding in the workspace names this policy, so it does nothing; add one, unless it is bound elsewhere")
	p.report(d.WithFix(diag.Fix{Title: "Add a binding", Edits: p.bindingBelow()}))
}

// bindingBelow writes a binding as the next document, where that can be done.
func (p *pass) bindingBelow() []source.Edit {
	doc, root := p.Doc, p.Doc.Root
	_, written, _ := strings.Cut(doc.APIVersion, "/")
	kind, served := servedVersion(kubeschema.GroupKind(doc.GroupKind().Binding()).WithVersion(""), p.Targets, written)
	isIndented := doc.File.Position(root.Span.Start).Column > 1
	if !served || doc.Partial || root.Style == source.Flow || isIndented || p.policy.ParamKindNode() != nil {
		return nil
	}
	return doc.AppendDocument(p.policy.NewBinding(kind.GroupVersion().String()))
}
