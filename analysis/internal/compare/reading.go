package compare

import (
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/meaning"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The actions of a binding.
const deny, warn, audit = "Deny", "Warn", "Audit"

// A reading turns one side's policies into conditions on the requests of one sort.
type reading struct {
	*meaning.Logic
	*side
	search.Sort
}

// A check is one way in which a unit acts on a request.
type check struct {
	*unit
	// rule is nil for a failure that comes before the rules: of a match condition, or to find a param.
	rule *policy.Expression
	// action is deny or audit, or else tells one warning from another.
	action string
	when   bdd.Cond
}

// selects tells when the rules and the selectors of a unit let a request through.
func (r reading) selects(u *unit) bdd.Cond {
	when := bdd.Always
	for _, match := range u.matches() {
		when = r.And(when, r.matches(match))
	}
	if u.Doc.GroupKind().IsOfEngine() {
		// An engine differs from the API server in many small ways, so nothing is proved of one from the other.
		when = r.And(when, r.Fact("engine", u.Doc.Group(), u.Namespace(anywhere)))
	}
	return when
}

func (r reading) matches(m model.Match) bdd.Cond {
	when := bdd.Of(len(m.Rules()) == 0)
	for _, rule := range m.Rules() {
		when = r.Or(when, r.ruleMatches(m, rule))
	}
	if when == bdd.Never {
		return when
	}
	for _, rule := range m.Exclusions() {
		when = r.AndNot(when, r.ruleMatches(m, rule))
	}
	for _, part := range m.Narrowings() {
		when = r.And(when, r.narrowing(m, part))
	}
	// An object selector matches if all of it does on either object, so it cannot be taken apart.
	if selector := model.SelectorOf(m.ObjectSelector()); selector != nil && !selector.Empty() {
		when = r.And(when, r.Fact("object", selector.String()))
	}
	if selector := model.SelectorOf(m.NamespaceSelector()); selector != nil {
		requirements, _ := selector.Requirements()
		for _, requirement := range requirements {
			when = r.And(when, r.Fact("namespace", r.namespaces, requirement.String()))
		}
	}
	return when
}

// narrowing knows of a constraint's patterns only that more of them fit more.
func (r reading) narrowing(m model.Match, part *source.Node) bdd.Cond {
	fits := bdd.Never
	for _, pattern := range m.Patterns(part.Name) {
		fits = r.Or(fits, r.Fact(part.Name, pattern))
	}
	if part.Name == model.ExcludedNamespaces {
		return r.Not(fits)
	}
	return fits
}

func (r reading) ruleMatches(m model.Match, rule model.Rule) bdd.Cond {
	when := bdd.Always
	switch {
	case r.isExact(rule):
	case m.Get("matchPolicy").Str() != "Exact" && r.isEquivalent(rule):
		when = r.Fact("equivalent", rule.Groups(), rule.Versions())
	default:
		return bdd.Never
	}
	names := rule.Get("resourceNames").Strings()
	named := bdd.Of(len(names) == 0)
	for _, name := range names {
		named = r.Or(named, r.Fact("name", name))
	}
	return r.And(when, named)
}

func (r reading) isExact(rule model.Rule) bool {
	return rule.Matches(r.Resource, r.Operation) && (slices.Contains(rule.Versions(), r.Version) || slices.Contains(rule.Versions(), "*"))
}

// isEquivalent reports whether a rule may match the resource in another version, or as a built-in one of another group.
func (r reading) isEquivalent(rule model.Rule) bool {
	return rule.Matches(r.Resource, r.Operation) || r.Source == nil &&
		slices.ContainsFunc(schema.Builtin.Match(rule.Groups(), []string{"*"}, []string{r.Path()}), func(other *schema.Resource) bool {
			return rule.Matches(other, r.Operation)
		})
}

// scope says what a unit's expressions see.
func (r reading) scope(u *unit) *meaning.Scope {
	in := &meaning.Scope{
		Identities: map[string]string{"params": u.params, "namespaceObject": r.namespaces, "authorizer": r.rights},
		Texts:      map[string]string{"request.operation": r.Operation},
		Variables:  u.expressionsFor(policy.Variable),
	}
	if u.BindingsAreParams() {
		in.Identities["variables."+policy.Parameters] = u.parameters
	} else if !u.NeedsBinding() {
		identity := digestOf(u.outside, u.exceptions)
		for _, e := range u.expressions() {
			for _, input := range e.Role.Inputs {
				if input.IsExternal {
					in.Identities[input.Name] = identity
				}
			}
		}
	}
	// A request that may be matched in another version is converted to that.
	if !slices.ContainsFunc(u.Match().Rules(), func(rule model.Rule) bool { return r.isExact(rule) && rule.Get("resourceNames") == nil }) {
		for _, name := range []string{"object", "oldObject", "request"} {
			in.Identities[name] = digestOf(u.Match().Value())
		}
	}
	in.Texts["request.kind.kind"], in.Texts["request.resource.resource"] = r.Kind.Kind, r.Name
	if r.Subresource == "" && r.Operation != "DELETE" {
		in.Texts["object.kind"] = r.Kind.Kind
	}
	if r.Subresource == "" && r.Operation != "CREATE" {
		in.Texts["oldObject.kind"] = r.Kind.Kind
	}
	return in
}

// gate tells when a unit's rules run, when its match conditions fail, and when the server cannot set it up.
func (r reading) gate(u *unit, selected bdd.Cond, in *meaning.Scope) (runs, fails, misconfigured bdd.Cond) {
	if kind, takesParams := u.ParamKind(); takesParams && !u.BindingsAreParams() {
		if r.catalog.ResourceOf(kind) == nil {
			misconfigured = r.And(r.matches(u.Match()), r.Fact("unknown kind", u.paramNames))
		}
		missing := r.And(selected, r.Fact("no param", u.paramNames))
		if u.binding == nil || u.binding.ParamRef().Get("parameterNotFoundAction").Str() != "Allow" {
			misconfigured = r.Or(misconfigured, missing)
		}
		// A paramRef whose namespace does not suit its kind, or the request, is an error too.
		misconfigured = r.Or(misconfigured, r.And(selected, r.Fact("bad reference", u.paramNames)))
		selected = r.AndNot(selected, missing)
	}
	for _, exception := range u.exceptions {
		fails = r.Or(fails, r.And(selected, r.Fact("exception fails", exception, u.outside, u.exceptions)))
		selected = r.AndNot(selected, r.Fact("excepted", exception, u.outside))
	}
	matched := meaning.Truth{True: bdd.Always}
	for _, e := range u.expressionsFor(policy.MatchCondition) {
		matched = r.Both(matched, r.Truth(e, in))
	}
	return r.And(selected, matched.True), r.Or(fails, r.AndNot(r.AndNot(selected, matched.True), matched.False)), misconfigured
}

// checks lists those of a validating unit that some request may meet.
func (r reading) checks(u *unit) (checks []check) {
	if u.Mutates() || r.matches(u.Match()) == bdd.Never {
		return nil
	}
	in := r.scope(u)
	runs, fails, misconfigured := r.gate(u, r.selects(u), in)
	add := func(rule *policy.Expression, action string, when bdd.Cond) {
		if when != bdd.Never {
			checks = append(checks, check{u, rule, action, when})
		}
	}
	act := func(rule *policy.Expression, isFalse, hasFailed bdd.Cond) {
		if rule == nil && u.IgnoresFailure(nil) || rule != nil && u.IgnoresFailure(rule.Role) {
			hasFailed = bdd.Never
		}
		for _, action := range []string{deny, audit} {
			if u.takes(action) {
				add(rule, action, r.Or(isFalse, hasFailed))
			}
		}
		if u.takes(warn) {
			add(rule, warn+" of a failure", hasFailed)
			if rule != nil && isFalse != bdd.Never {
				add(rule, warn+r.messageOf(u, *rule, in), isFalse)
			}
		}
	}
	act(nil, bdd.Never, fails)
	reached := runs
	for _, e := range u.expressionsFor(policy.Validation) {
		truth := r.Truth(e, in)
		act(&e, r.And(reached, truth.False), r.AndNot(r.AndNot(reached, truth.True), truth.False))
		// Whether a request is refused does not depend on which rule comes first. What it is warned of does.
		if e.Host.StopsAtFirst && u.takes(warn) {
			reached = r.And(reached, truth.True)
		}
	}
	for _, e := range u.expressionsFor(policy.AuditAnnotation) {
		if failed := r.And(runs, r.Fact("annotation fails", r.Identity(e, in))); e.Role.Unignorable {
			act(&e, bdd.Never, failed)
		} else {
			misconfigured = r.Or(misconfigured, failed)
		}
	}
	if !u.IgnoresFailure(nil) { // These refuse whatever the binding's actions are.
		add(nil, deny, misconfigured)
	}
	return checks
}

func (u *unit) takes(action string) bool { return u.MayTake(u.binding, action) }

func (r reading) messageOf(u *unit, rule policy.Expression, in *meaning.Scope) string {
	message := fmt.Sprintf(" %q", rule.Node.Parent.Get("message").Str())
	for _, e := range u.expressionsFor(policy.Message) {
		if e.Node.Parent == rule.Node.Parent {
			message += fmt.Sprint(r.Identity(e, in))
		}
	}
	return message
}

// mutation spells all that a mutating unit does, or gives "" if it sees no request.
func (r reading) mutation(u *unit) string {
	switch {
	case !u.Mutates() || r.Operation == "DELETE" || r.matches(u.Match()) == bdd.Never:
		return ""
	case u.isShared:
		return u.digest
	}
	in := r.scope(u)
	runs, fails, misconfigured := r.gate(u, r.selects(u), in)
	switch conditions := []bdd.Cond{runs, fails, misconfigured}; {
	case slices.Contains(conditions, bdd.Undecided):
		return u.digest
	case slices.Max(conditions) == bdd.Never:
		return ""
	}
	spelling := fmt.Sprint(runs, fails, misconfigured, u.IgnoresFailure(nil), u.Reinvokes(), u.ReplacesAtomics(), " ", u.paramNames,
		in.Identities["object"])
	for _, e := range u.expressions() {
		if e.IsMutation() || e.Is(policy.AuditAnnotation) {
			spelling += fmt.Sprint(" ", e.Role.Name, r.Identity(e, in))
		}
	}
	return spelling
}
