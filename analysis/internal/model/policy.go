package model

import (
	"cmp"
	"slices"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Policy is the spec of a policy, or one webhook, which matches requests in the same way.
type Policy struct {
	Doc  *source.Document
	Spec *source.Node
	// Copy is nil for a policy as it is written.
	Copy *policy.Copy
}

// PolicyOf reads a policy. It gives nil for any other document, and for nil.
func PolicyOf(doc *source.Document) *Policy {
	if doc == nil || !doc.GroupKind().IsPolicy() {
		return nil
	}
	p := &Policy{Doc: doc, Spec: doc.Root.Get("spec")}
	if p.BindingsAreParams() {
		p.Spec = CodeOf(doc).Get("source")
	}
	return p
}

// As gives one of the policy's copies, or for nil the policy as it is written. It accepts a nil policy.
func (p *Policy) As(copied *policy.Copy) *Policy {
	if p == nil {
		return nil
	}
	return &Policy{p.Doc, p.Spec, copied}
}

// OwnerOf gives the policy or webhook that an expression runs for, or nil if it runs for neither.
func OwnerOf(site *policy.Site) *Policy {
	if site.Host.Order != policy.AsAdmission {
		return nil
	}
	return &Policy{site.Owner.Doc, site.Owner, site.Copy}
}

// Mutates reports whether it runs before the server has validated the object.
func (p *Policy) Mutates() bool { return p.Doc.GroupKind().Mutates() }

func (p *Policy) isWebhook() bool { return p.Doc.GroupKind().IsWebhooks() }

// NeedsBinding reports whether it does nothing until a binding names it. It accepts nil.
func (p *Policy) NeedsBinding() bool {
	return p != nil && p.Doc.GroupKind().IsNativePolicy() || p.BindingsAreParams()
}

// ConditionsKey is the field of its Spec that has the match conditions.
func (p *Policy) ConditionsKey() string {
	if p.BindingsAreParams() {
		return "matchCondition"
	}
	return "matchConditions"
}

// Namespace is the only one in which it holds, given that of a document which names none. It is "" for a policy that holds in all.
// It accepts nil.
func (p *Policy) Namespace(fallback string) string {
	if p == nil || !p.Doc.GroupKind().IsNamespaced() {
		return ""
	}
	return cmp.Or(p.Doc.Namespace, fallback)
}

// Sees reports whether requests for a resource can get to it. Only the API server's own policies are kept from some.
func (p *Policy) Sees(r *schema.Resource) bool {
	return p.Doc.Group() != kinds.AdmissionGroup && !r.GroupKind().IsWebhooks() || !IsExempt(r)
}

// IgnoresFailure reports whether a request goes on when an expression fails. The role may be nil for any.
func (p *Policy) IgnoresFailure(role *policy.Role) bool {
	return p.Spec.Get("failurePolicy").Str() == "Ignore" && (role == nil || !role.Unignorable)
}

// MayTake reports whether a validation that is false or fails may lead to an action, such as Deny. The binding may be nil.
func (p *Policy) MayTake(binding *Binding, action string) bool {
	if binding != nil {
		return binding.MayTake(action)
	}
	actions := p.Spec.Get("validationActions")
	return slices.Contains(actions.Strings(), action) || actions.Templated() || len(actions.Items()) == 0 && action == "Deny"
}

// ReplacesAtomics reports whether its apply configurations may set an atomic list, map or struct.
func (p *Policy) ReplacesAtomics() bool {
	return p.Spec.At("evaluation", "useServerSideApply").Value() == true
}

// Reinvokes reports whether it can run twice on one request.
func (p *Policy) Reinvokes() bool { return p.Spec.Get("reinvocationPolicy").Str() == "IfNeeded" }

// Match tells which requests it is for.
func (p *Policy) Match() Match {
	switch {
	case p.isWebhook():
		return Match{p.Spec, "rules"}
	case p.BindingsAreParams():
		return Match{webhookMatch(p.Doc), "resourceRules"}
	case p.Copy != nil:
		return Match{p.Copy.Match, "resourceRules"}
	}
	return Match{p.Spec.Get("matchConstraints"), "resourceRules"}
}

// ParamKindNode is the paramKind as it is written, or nil.
func (p *Policy) ParamKindNode() *source.Node {
	if p.BindingsAreParams() {
		return p.Doc.Root.At("spec", "crd", "spec", "names")
	}
	return p.Spec.Get("paramKind")
}

// ParamKind gives the kind of param that it takes, if it takes one and no template decides which. It accepts nil.
func (p *Policy) ParamKind() (kind schema.GVK, known bool) {
	if p == nil {
		return kind, false
	}
	name, hasName := p.ParamKindNode().Get("kind").Known()
	if p.BindingsAreParams() {
		return schema.ConstraintKind(p.Doc), hasName
	}
	apiVersion, hasVersion := p.ParamKindNode().Get("apiVersion").Known()
	kind = kubeschema.FromAPIVersionAndKind(apiVersion, name)
	return kind, hasVersion && hasName && kind.Version != ""
}

func (p *Policy) mayHaveParams() bool {
	return !p.isWebhook() && (!p.ParamKindNode().IsNull() || p.Doc.Partial)
}

func (p *Policy) mayHaveVariables() bool {
	return p.Mutates() || len(p.Spec.Get("variables").Items()) > 0 || p.Doc.Partial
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
