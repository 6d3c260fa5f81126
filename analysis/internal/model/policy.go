package model

import (
	"cmp"
	"slices"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Policy is the spec of an admission policy, or one webhook, which matches requests in the same way.
type Policy struct {
	Doc  *source.Document
	Spec *source.Node
}

// PolicyOf reads an admission policy. It gives nil for any other document, and for nil.
func PolicyOf(doc *source.Document) *Policy {
	if doc == nil || !doc.GroupKind().IsPolicy() {
		return nil
	}
	return &Policy{doc, doc.Root.Get("spec")}
}

// OwnerOf gives the policy or webhook that an expression runs for, or nil if it runs for neither.
func OwnerOf(site *policy.Site) *Policy {
	if site.Host.Order != policy.AsAdmission {
		return nil
	}
	return &Policy{site.Owner.Doc, site.Owner}
}

// Mutates reports whether it runs before the server has validated the object.
func (p *Policy) Mutates() bool { return p.Doc.GroupKind().Mutates() }

func (p *Policy) isWebhook() bool { return p.Doc.GroupKind().IsWebhooks() }

// IgnoresFailure reports whether a request goes on when an expression fails.
func (p *Policy) IgnoresFailure() bool { return p.Spec.Get("failurePolicy").Str() == "Ignore" }

// Reinvokes reports whether it can run twice on one request.
func (p *Policy) Reinvokes() bool { return p.Spec.Get("reinvocationPolicy").Str() == "IfNeeded" }

// Match tells which requests it is for.
func (p *Policy) Match() Match {
	if p.isWebhook() {
		return Match{p.Spec, "rules"}
	}
	return Match{p.Spec.Get("matchConstraints"), "resourceRules"}
}

// ParamKindNode is the paramKind as it is written, or nil.
func (p *Policy) ParamKindNode() *source.Node { return p.Spec.Get("paramKind") }

// ParamKind gives the kind of param that it takes, if it takes one and no template decides which. It accepts nil.
func (p *Policy) ParamKind() (kind schema.GVK, known bool) {
	if p == nil {
		return kind, false
	}
	apiVersion, hasVersion := p.ParamKindNode().Get("apiVersion").Known()
	name, hasName := p.ParamKindNode().Get("kind").Known()
	kind = kubeschema.FromAPIVersionAndKind(apiVersion, name)
	return kind, hasVersion && hasName && kind.Version != ""
}

func (p *Policy) mayHaveParams() bool {
	return !p.isWebhook() && (!p.ParamKindNode().IsNull() || p.Doc.Partial)
}

func (p *Policy) mayHaveVariables() bool {
	return p.Mutates() || len(p.Spec.Get("variables").Items()) > 0 || p.Doc.Partial
}

// subjectsOf gives a patch that has no rules those of the policy that it is for.
func subjectsOf(site *policy.Site, world *lookup.World) []*policy.Subject {
	p := OwnerOf(site)
	if p.Doc.IsFragment() && len(p.Match().Rules()) == 0 {
		p = cmp.Or(PolicyOf(world.WholeNamesake(p.Doc)), p)
	}
	return p.Subjects(world.Catalog)
}

// Subjects lists what its rules match. There is at least one, if only an unknown.
func (p *Policy) Subjects(catalog *schema.Catalog) []*policy.Subject {
	var subjects []*policy.Subject
	add := func(rule Rule, found policy.Subject, served []string) {
		for _, operation := range served {
			if !p.sees(rule, found.Resource, operation) {
				continue
			}
			i := slices.IndexFunc(subjects, func(s *policy.Subject) bool {
				return s.Resource == found.Resource && (s.Resource != nil || s.Group == found.Group && s.Entry.Str() == found.Entry.Str())
			})
			if i < 0 {
				i, subjects = len(subjects), append(subjects, &found)
			}
			if !slices.Contains(subjects[i].Operations, operation) {
				subjects[i].Operations = append(subjects[i].Operations, operation)
			}
		}
	}
	for _, rule := range p.Match().Rules() {
		for _, entry := range rule.Entries() {
			for _, group := range rule.Groups() {
				known := catalog.Match([]string{group}, rule.Versions(), []string{entry.Str()})
				for _, r := range known {
					if rule.InScope(r) && !IsExempt(r) {
						add(rule, policy.Subject{Resource: r, Type: catalog.Type(r.Kind), Entry: entry}, r.Operations)
					}
				}
				if rule.mayMatchUnknown(catalog, group, entry.Str(), len(known) > 0) {
					add(rule, policy.Subject{Entry: entry, Group: group}, Operations[:3])
				}
			}
		}
	}
	if len(subjects) == 0 {
		return []*policy.Subject{{Operations: []string{"UPDATE"}, Group: "*"}}
	}
	return subjects
}

// sees reports whether an operation gets to the expressions through a rule. The resource is nil if it is not known.
func (p *Policy) sees(rule Rule, r *schema.Resource, operation string) bool {
	// Where a template names the operations, UPDATE stands for them: it has both objects.
	listed := rule.HasOperation(operation) || rule.Get("operations").Templated() && operation == "UPDATE"
	excludes := func(rule Rule) bool {
		return rule.Get("resourceNames") == nil && r != nil && rule.Matches(r, operation)
	}
	hasNothingToMutate := operation == "DELETE" && p.Mutates() && !p.isWebhook()
	return listed && !hasNothingToMutate && !slices.ContainsFunc(p.Match().Exclusions(), excludes)
}
