package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// affected names what an expression breaks on: "a Deployment or DaemonSet". A kind is named once, by its main resource if that is there.
func (x *expression) affected(f *flow.Finding) string {
	var kindNames, names []string
	for _, subject := range f.Subjects {
		switch i := slices.Index(kindNames, subject.Kind()); {
		case i < 0:
			kindNames, names = append(kindNames, subject.Kind()), append(names, subject.String())
		case subject.Kind() == subject.String():
			names[i] = subject.String()
		}
	}
	switch last := len(names) - 1; {
	case x.OnSchema():
		name, _ := x.Node.Doc.Root.At("spec", "names", "kind").Known()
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

// consequence says what becomes of a request on which the expression fails, in words that follow what is affected.
func (x *expression) consequence(cause string) string {
	owner := model.OwnerOf(x.Site)
	switch {
	case x.Is(policy.Message) && x.Host.Order != policy.InSequence:
		return fmt.Sprintf("does not get this message, which fails with %q", cause)
	case owner != nil && owner.IgnoresFailure(x.Role):
		return fmt.Sprintf("gets through, as the expression fails with %q and the failure is ignored", cause)
	case x.takesNoAction("Deny") && x.takesNoAction("Warn"):
		return fmt.Sprintf("is audited as failing with %q", cause)
	case x.takesNoAction("Deny"):
		return fmt.Sprintf("gets the warning %q", cause)
	}
	return fmt.Sprintf(x.Host.Failure, cause)
}

// takesNoAction reports whether the policy, or each of its bindings, names its actions and lacks one.
func (x *expression) takesNoAction(action string) bool {
	bindings := x.pass.input.Bindings
	if owner := x.pass.policy; owner != nil && !owner.NeedsBinding() {
		return !owner.MayTake(nil, action)
	}
	return len(bindings) > 0 && !slices.ContainsFunc(bindings, func(binding *model.Binding) bool { return binding.MayTake(action) })
}

// outcome is the consequence, or for a failure that does no harm the reason why.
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
	case flow.RefusedLater:
		return fmt.Sprintf("%s before the %s that would reject it, since mappings run first", x.consequence(cause), f.RefusedBy.Role.Name)
	}
	if len(f.Subjects) > 0 && f.Subjects[0].Failure != "" {
		return fmt.Sprintf(f.Subjects[0].Failure, cause)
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
	if len(f.Subjects) > 0 && f.Subjects[0].Doubt != "" {
		d.Severity, d.Message = diag.Info, d.Message+"; "+f.Subjects[0].Doubt
	}
	if f.Absence.Doubt != "" && f.Excuse == flow.NoExcuse {
		d.Severity, d.Message = diag.Info, d.Message+"; "+f.Absence.Doubt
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

// listing joins names for a sentence: "`a`, `b` or `c`".
func listing(names []string, conjunction string) string {
	text := ""
	for i, name := range names {
		switch {
		case i > 0 && i == len(names)-1:
			text += " " + conjunction + " "
		case i > 0:
			text += ", "
		}
		text += "`" + name + "`"
	}
	return text
}

// someOf lists names if they are few enough to be of help.
func someOf(lead string, names []string) string {
	if len(names) == 0 || len(names) > 8 {
		return ""
	}
	return lead + listing(names, "and")
}
