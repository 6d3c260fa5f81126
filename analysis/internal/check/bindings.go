package check

import (
	"slices"
	"strings"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// besideBroken reports whether the file has a document of a kind that does not parse, as while it is typed.
func (p *pass) besideBroken(kind kinds.Kind) bool {
	return slices.ContainsFunc(p.Doc.File.Documents(), func(doc *source.Document) bool { return doc.Err != nil && doc.Kind == kind.Kind })
}

func unknownPolicy(p *pass) {
	if p.binding == nil {
		return
	}
	reference, kind := p.binding.PolicyName(), p.Doc.GroupKind().Policy()
	name, ok := reference.Known()
	if !ok || p.binding.Policy(p.World) != nil || p.besideBroken(kind) {
		return
	}
	if slices.ContainsFunc(p.World.MayBeNamed(kind, reference),
		func(doc *source.Document) bool { return p.Doc.Partial || !doc.Templated() }) {
		return
	}
	d := diag.New(diag.UnknownPolicy, reference.Location(),
		"no %s in the workspace is named `%s`, so this binding enforces nothing", kind.Kind, name)
	if other := p.World.Named(kind.OtherPolicy(), name); other != nil {
		d.Message += "; that is a " + other.Kind + ", which needs a " + other.GroupKind().Binding().Kind
		d = d.WithRelated(other.NameNode().Location(), "the policy")
	} else if best := diag.Suggest(name, namesOf(p.World.Near(p.Doc, kind))); best != "" {
		d = d.Suggesting(reference, best, false) // A like name may well be that of another policy.
	} else {
		d.Message += "; correct the name, unless the policy is installed from elsewhere"
	}
	p.report(d)
}

func namesOf(docs []*source.Document) []string {
	names := make([]string, len(docs))
	for i, doc := range docs {
		names[i] = doc.Name
	}
	return names
}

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
