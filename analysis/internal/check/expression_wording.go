package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// runner names what compiles and runs the expression.
func (x *expression) runner() string {
	if x.Family == policy.ConditionRules {
		return "OCM"
	}
	return "the server"
}

// affected names what an expression breaks on: "a Deployment or DaemonSet". A kind is named once, by its main resource if that is there.
func (x *expression) affected(f *flow.Finding) string {
	var kinds, names []string
	for _, subject := range f.Subjects {
		switch i := slices.Index(kinds, subject.Kind()); {
		case i < 0:
			kinds, names = append(kinds, subject.Kind()), append(names, subject.String())
		case subject.Kind() == subject.String():
			names[i] = subject.String()
		}
	}
	switch last := len(names) - 1; {
	case x.Family == policy.CRD:
		name, _ := known(x.Node.Doc.Root.At("spec", "names", "kind"))
		return indefinite(name)
	case last < 0:
		return indefinite("")
	case last == 0:
		return indefinite(names[0])
	case last > 3:
		return fmt.Sprintf("%s or one of %d more kinds", indefinite(strings.Join(names[:3], ", ")), last-2)
	default:
		return indefinite(strings.Join(names[:last], ", ")) + " or " + names[last]
	}
}

func indefinite(noun string) string { return diag.Indefinite(cmp.Or(noun, "object")) }

// consequence says what becomes of a request on which the expression fails, in words that follow its victim.
func (x *expression) consequence(cause string) string {
	switch {
	case x.Family == policy.ConditionRules:
		return fmt.Sprintf("makes it fail with %q", cause)
	case x.Role == policy.Message || x.Role == policy.RuleMessage:
		return fmt.Sprintf("does not get this message, which fails with %q", cause)
	case x.IgnoresFailure():
		return fmt.Sprintf("gets through, as the expression fails with %q and the failure is ignored", cause)
	case x.Family == policy.Validating && x.takesNoAction("Deny") && x.takesNoAction("Warn"):
		return fmt.Sprintf("is audited as failing with %q", cause)
	case x.Family == policy.Validating && x.takesNoAction("Deny"):
		return fmt.Sprintf("gets the warning %q", cause)
	}
	return fmt.Sprintf("is refused with %q", cause)
}

// takesNoAction reports whether the policy has bindings, and none of them has an action.
func (x *expression) takesNoAction(action string) bool {
	return len(x.bindings) > 0 && !slices.ContainsFunc(x.bindings, func(binding *source.Document) bool {
		actions := binding.Root.At("spec", "validationActions")
		return binding.Partial || len(actions.Items()) == 0 || slices.Contains(actions.Strings(), action)
	})
}

// outcome is fate, or for a failure that does no harm the reason why.
func (x *expression) outcome(f *flow.Finding, cause string) string {
	switch f.Excuse {
	case flow.EmptyShell:
		return x.consequence(cause) + ", though hardly anyone sends one"
	case flow.FalseAnyway:
		return fmt.Sprintf("breaks this rule anyway, and only gets %q before its message", cause)
	case flow.InvalidAnyway:
		return "is refused anyway, since its CRD requires that field"
	case flow.RefusedAnyway:
		return "is refused anyway, by another " + f.RefusedBy.Role.Name
	}
	return x.consequence(cause)
}

// ranked makes an info of a diagnostic whose finding does no harm.
func ranked(d diag.Diagnostic, f *flow.Finding) diag.Diagnostic {
	if f.RefusedBy != nil {
		d = d.WithRelated(f.RefusedBy.Node.Head(), "this refuses it")
	}
	if f.Excuse != flow.NoExcuse {
		d = d.As(diag.Info)
	}
	return d
}

// gravest picks the first of some findings that does harm, or else the last.
func gravest(findings []*flow.Finding) *flow.Finding {
	if i := slices.IndexFunc(findings, func(f *flow.Finding) bool { return f.Excuse == flow.NoExcuse }); i >= 0 {
		return findings[i]
	}
	return findings[len(findings)-1]
}

// graded makes a warning of a diagnostic whose finding is about only some kinds or requests.
func graded(d diag.Diagnostic, f *flow.Finding) diag.Diagnostic {
	if !f.Certain {
		return d.As(diag.Warning)
	}
	return d
}

// splitPath parts a finding's path into its variable and the rest.
func splitPath(path string) (variable, rest string) {
	if i := strings.IndexAny(path, ".["); i >= 0 {
		return path[:i], strings.TrimPrefix(path[i:], ".")
	}
	return path, ""
}

// someOf lists names if they are few enough to be of help.
func someOf(lead string, names []string) string {
	if len(names) == 0 || len(names) > 8 {
		return ""
	}
	return lead + listing(names, "and")
}
