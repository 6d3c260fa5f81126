package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// runner names what compiles and runs the expression.
func (x *expression) runner() string {
	if x.Family == policy.ConditionRules {
		return "OCM"
	}
	return "the server"
}

// victim names what an expression breaks on: "a Deployment or DaemonSet".
func (x *expression) victim(f *flow.Finding) string {
	var names []string
	for _, subject := range f.Subjects {
		if !slices.Contains(names, subject.String()) {
			names = append(names, subject.String())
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

func indefinite(noun string) string {
	switch {
	case noun == "":
		return "an object"
	case strings.ContainsAny(noun[:1], "AEIOaeio"):
		return "an " + noun
	}
	return "a " + noun
}

// fate says what becomes of a request on which the expression fails, in words that follow its victim.
func (x *expression) fate(cause string) string {
	switch {
	case x.Family == policy.ConditionRules:
		return fmt.Sprintf("makes it fail with %q", cause)
	case x.Role == policy.Message || x.Role == policy.RuleMessage:
		return fmt.Sprintf("does not get this message, which fails with %q", cause)
	case x.Owner.Get("failurePolicy").Str() == "Ignore":
		return fmt.Sprintf("slips through, as the expression fails with %q and the failure is ignored", cause)
	}
	return fmt.Sprintf("is refused with %q", cause)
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
