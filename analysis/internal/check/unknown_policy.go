package check

import (
	"cmp"
	"slices"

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
	} else if best := cmp.Or(p.unboundBeside(kind), diag.Suggest(name, namesOf(p.World.Near(p.Doc, kind)))); best != "" {
		d = d.Suggesting(reference, best, false) // A like name may well be that of another policy.
	} else {
		d.Message += "; correct the name, unless the policy is installed from elsewhere"
	}
	p.report(d)
}

// unboundBeside names the one policy of a kind in the file, if nothing binds it.
func (p *pass) unboundBeside(kind kinds.Kind) string {
	policies := slices.DeleteFunc(slices.Clone(p.Doc.File.Documents()), func(doc *source.Document) bool { return doc.GroupKind() != kind })
	if len(policies) != 1 || policies[0].Partial || model.PolicyOf(policies[0]).MayBeBound(p.World) {
		return ""
	}
	return policies[0].Name
}

func namesOf(docs []*source.Document) []string {
	names := make([]string, len(docs))
	for i, doc := range docs {
		names[i] = doc.Name
	}
	return names
}
