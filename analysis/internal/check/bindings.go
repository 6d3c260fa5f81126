package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// mayName reports whether a reference may be to a name, given that templates may decide part of either.
func mayName(reference, name *source.Node) bool {
	return reference.Str() != "" && (reference.Str() == name.Str() || reference.Templated() || name.Templated())
}

func nameNode(doc *source.Document) *source.Node { return doc.Root.At("metadata", "name") }

func policyNameOf(binding *source.Document) *source.Node {
	return binding.Root.At("spec", "policyName")
}

// named finds the nearest document of a kind that has a name, or returns nil.
func (p *pass) named(from *source.File, group, kind, name string) *source.Document {
	for _, doc := range p.world.FindMentioning(from, group, kind, name) {
		if doc.Name == name {
			return doc
		}
	}
	for _, doc := range p.world.Find(from, group, kind) {
		if doc.Name != "" && strings.Contains(name, doc.Name) && slices.Contains(p.world.Names(doc), name) {
			return doc
		}
	}
	return nil
}

// policyOf finds the policy that a binding names, or returns nil.
func (p *pass) policyOf(binding *source.Document) *source.Document {
	name := policyNameOf(binding).Str()
	if name == "" {
		return nil
	}
	return p.named(binding.File, admissionGroup, strings.TrimSuffix(binding.Kind, "Binding"), name)
}

// bindings lists those that name the policy being checked, nearest first.
func (p *pass) bindings() []*source.Document {
	if !isPolicy(p.doc) || p.doc.Name == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.world.FindMentioning(p.doc.File, admissionGroup, p.doc.Kind+"Binding", p.doc.Name)), func(binding *source.Document) bool {
		name := policyNameOf(binding).Str()
		return name != p.doc.Name && (!strings.Contains(name, p.doc.Name) || !slices.Contains(p.world.Names(p.doc), name))
	})
}

// besideBroken reports whether the file has a document of a kind that does not parse, as while it is typed.
func (p *pass) besideBroken(kind string) bool {
	return slices.ContainsFunc(p.doc.File.Documents(), func(doc *source.Document) bool { return doc.Err != nil && doc.Kind == kind })
}

func unknownPolicy(p *pass) {
	reference := policyNameOf(p.doc)
	name, ok := known(reference)
	if !isBinding(p.doc) || !ok || p.policyOf(p.doc) != nil {
		return
	}
	kind := strings.TrimSuffix(p.doc.Kind, "Binding")
	if p.besideBroken(kind) {
		return
	}
	var names []string
	for _, doc := range p.world.Find(p.doc.File, admissionGroup, kind) {
		if p.doc.Partial && mayName(reference, nameNode(doc)) {
			return
		}
		names = append(names, doc.Name)
	}
	d := diag.New(diag.UnknownPolicy, reference.Location(), "no %s in the workspace is named `%s`, so this binding enforces nothing", kind, name)
	otherKind := policyKinds[1-slices.Index(policyKinds, kind)]
	if other := p.named(p.doc.File, admissionGroup, otherKind, name); other != nil {
		d.Message += "; that is a " + otherKind + ", which needs a " + otherKind + "Binding"
		d = d.WithRelated(nameNode(other).Location(), "the policy")
	} else if best, certain := diag.Nearest(name, names); best != "" {
		// Names that differ in a digit are often those of different policies.
		d = suggesting(d, reference, best, certain && !strings.ContainsAny(name, "0123456789"))
	}
	p.report(d)
}

func unboundPolicy(p *pass) {
	name := nameNode(p.doc)
	if !isPolicy(p.doc) || name.Str() == "" || p.doc.IsFragment() || len(p.bindings()) > 0 || p.besideBroken(p.doc.Kind+"Binding") {
		return
	}
	for _, binding := range p.world.Find(p.doc.File, admissionGroup, p.doc.Kind+"Binding") {
		reference := policyNameOf(binding)
		// A misspelt name beside the policy is reported on the binding.
		misspelt := binding.File == p.doc.File && p.policyOf(binding) == nil && diag.Suggest(reference.Str(), []string{name.Str()}) != ""
		if mayName(reference, name) || misspelt {
			return
		}
	}
	d := diag.New(diag.UnboundPolicy, name.Location(), "no binding in the workspace names this policy, so it does nothing")
	p.report(d.WithFix(diag.Fix{Title: "Add a binding", Edits: bindingBelow(p.doc)}))
}

// bindingBelow writes a binding as the next document. It cannot know which params are meant.
func bindingBelow(doc *source.Document) []source.Edit {
	root := doc.Root
	if doc.Partial || root.Style == source.Flow || doc.File.Position(root.Span.Start).Column > 1 || root.At("spec", "paramKind") != nil {
		return nil
	}
	spec := source.Ordered{{Key: "policyName", Value: doc.Name}}
	if doc.Kind == "ValidatingAdmissionPolicy" {
		spec = append(spec, source.Field{Key: "validationActions", Value: []string{"Deny"}})
	}
	binding := source.Format(source.Ordered{
		{Key: "apiVersion", Value: doc.APIVersion}, {Key: "kind", Value: doc.Kind + "Binding"},
		{Key: "metadata", Value: source.Ordered{{Key: "name", Value: doc.Name}}}, {Key: "spec", Value: spec},
	})
	end := doc.File.LineAround(root.Span.End).End
	text := strings.ReplaceAll("\n---\n"+strings.TrimSuffix(binding, "\n"), "\n", doc.File.Newline())
	return []source.Edit{{Span: source.Span{Start: end, End: end}, Text: text}}
}
