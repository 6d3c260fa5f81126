package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// mayName reports whether a reference may be to a name, given that templates or variables may decide part of either.
func mayName(reference, name *source.Node) bool {
	mayGive := func(pattern, other *source.Node) bool {
		variables := source.Variables(pattern.Str())
		if len(variables) == 0 || other.Templated() {
			return pattern.Templated()
		}
		before, after := pattern.Text[:variables[0].Start], pattern.Text[variables[len(variables)-1].End:]
		return strings.HasPrefix(other.Str(), before) && strings.HasSuffix(other.Str(), after)
	}
	return reference.Str() != "" && (reference.Str() == name.Str() || mayGive(reference, name) || mayGive(name, reference))
}

func nameNode(doc *source.Document) *source.Node { return doc.Root.At("metadata", "name") }

func policyNameOf(binding *source.Document) *source.Node {
	return binding.Root.At("spec", "policyName")
}

// named finds the nearest document of a kind that has a name, or returns nil.
func (p *pass) named(from *source.File, group, kind, name string) *source.Document {
	return nearestNamed(p.searcher(), from, group, kind, name)
}

// nearby lists the documents of a kind that stand closest to the one being checked, out of those that an index gives a key.
func (p *pass) nearby(group, kind string, by *workspace.Index, key string) []*source.Document {
	return p.searcher().Search(p.doc.File, workspace.Query{Group: group, Kind: kind, By: by, Key: key, Around: p.doc})
}

// policyOf finds the policy that a binding names, or returns nil.
func (p *pass) policyOf(binding *source.Document) *source.Document {
	return boundPolicy(p.searcher(), binding)
}

// bindings lists those that are for the policy being checked. Among policies of one name, as in overlays, a binding is for the nearest.
func (p *pass) bindings() []*source.Document {
	if !isPolicy(p.doc) || p.doc.Name == "" {
		return nil
	}
	var found []*source.Document
	for _, path := range []string{p.doc.File.Path, ""} {
		q := workspace.Query{Group: admissionGroup, Kind: p.doc.Kind + "Binding", By: byBoundPolicy, Key: policyKey(path, p.doc.Name)}
		found = append(found, p.searcher().Search(p.doc.File, q)...)
	}
	return found
}

// bindingsNaming lists those that name the policy being checked or a namesake: all, or only those around a document.
func (p *pass) bindingsNaming(around *source.Document) []*source.Document {
	if !isPolicy(p.doc) || p.doc.Name == "" {
		return nil
	}
	var found []*source.Document
	for _, name := range p.searcher().Names(p.doc) {
		q := workspace.Query{Group: admissionGroup, Kind: p.doc.Kind + "Binding", By: byPolicyName, Key: name, Around: around}
		found = append(found, p.searcher().Search(p.doc.File, q)...)
	}
	return found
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
	for _, doc := range p.nearby(admissionGroup, kind, byName, templatedKey) {
		if (p.doc.Partial || !doc.Templated()) && mayName(reference, nameNode(doc)) {
			return
		}
	}
	d := diag.New(diag.UnknownPolicy, reference.Location(), "no %s in the workspace is named `%s`, so this binding enforces nothing", kind, name)
	otherKind := policyKinds[1-slices.Index(policyKinds, kind)]
	if other := p.named(p.doc.File, admissionGroup, otherKind, name); other != nil {
		d.Message += "; that is a " + otherKind + ", which needs a " + otherKind + "Binding"
		d = d.WithRelated(nameNode(other).Location(), "the policy")
	} else if best := diag.Suggest(name, namesOf(p.nearby(admissionGroup, kind, nil, ""))); best != "" {
		d = suggesting(d, reference, best, false) // A like name may well be that of another policy.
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
	name := nameNode(p.doc)
	kind := p.doc.Kind + "Binding"
	if !isPolicy(p.doc) || name.Str() == "" || p.doc.IsFragment() || len(p.bindings()) > 0 || len(p.bindingsNaming(p.doc)) > 0 {
		return
	}
	candidates := p.nearby(admissionGroup, kind, byPolicyName, templatedKey)
	if name.Templated() {
		candidates = p.nearby(admissionGroup, kind, nil, "")
	}
	mayBind := func(binding *source.Document) bool { return mayName(policyNameOf(binding), name) }
	// A misspelt name beside the policy is reported on the binding.
	misspells := func(binding *source.Document) bool {
		return binding.File == p.doc.File && diag.Suggest(policyNameOf(binding).Str(), []string{name.Str()}) != ""
	}
	strays := p.nearby(admissionGroup, kind, byBoundPolicy, strayKey)
	if slices.ContainsFunc(candidates, mayBind) || slices.ContainsFunc(strays, misspells) || p.besideBroken(kind) {
		return
	}
	d := diag.New(diag.UnboundPolicy, name.Location(), "no binding in the workspace names this policy, so it does nothing; add one, unless it is bound elsewhere")
	p.report(d.WithFix(diag.Fix{Title: "Add a binding", Edits: bindingBelow(p.doc, p.options.KubernetesVersion)}))
}

// bindingBelow writes a binding as the next document. It cannot know which params are meant.
func bindingBelow(doc *source.Document, target int) []source.Edit {
	root := doc.Root
	_, written, _ := strings.Cut(doc.APIVersion, "/")
	kind, served := servedVersion(schema.GVK{Group: admissionGroup, Kind: doc.Kind + "Binding"}, target, written)
	if !served || doc.Partial || root.Style == source.Flow || doc.File.Position(root.Span.Start).Column > 1 || root.At("spec", "paramKind") != nil {
		return nil
	}
	spec := source.Ordered{{Key: "policyName", Value: doc.Name}}
	if doc.Kind == "ValidatingAdmissionPolicy" {
		spec = append(spec, source.Field{Key: "validationActions", Value: []string{"Deny"}})
	}
	binding := source.Format(source.Ordered{
		{Key: "apiVersion", Value: kind.GroupVersion().String()}, {Key: "kind", Value: kind.Kind},
		{Key: "metadata", Value: source.Ordered{{Key: "name", Value: doc.Name}}}, {Key: "spec", Value: spec},
	})
	end := doc.File.LineAround(root.Span.End).End
	text := strings.ReplaceAll("\n---\n"+strings.TrimSuffix(binding, "\n"), "\n", doc.File.Newline())
	return []source.Edit{{Span: source.Span{Start: end, End: end}, Text: text}}
}
