package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// laterIssues reports what the oldest target accepts in an expression, and a later version does not.
func laterIssues(x *expression) {
	for _, issue := range x.Later {
		code := diag.TypeMismatch
		if issue.Stage == policy.Parsing {
			code = diag.CELSyntax
		}
		x.addSince(issue.Difference, x.diagnose(code, issue.Span, "the server refuses this: %s", issue.Message))
	}
}

// plainAlternatives takes `or` and `orValue` on a value that is no optional, if some target still lets that pass.
func plainAlternatives(x *expression) {
	if !x.Host.FollowsCluster() || len(x.issues) > 0 || x.pass.Targets&release.PlainOrValue.Older() == 0 {
		return
	}
	isPlain := func(f *flow.Finding) bool {
		return f.Problem == flow.NoOverload && release.PlainOrValue.Calls(f.Node.Name) &&
			slices.Contains([]string{"dyn", "google.protobuf.Any"}, x.Checked.NativeRep().GetType(f.Node.Target.ID).TypeName())
	}
	for _, f := range take(&x.findings, func(f *flow.Finding) bool { return x.Checked != nil && isPlain(f) }) {
		x.addSince(release.PlainOrValue, graded(x.mistyped(f.Node.NameSpan, "`%s` fails here, as `%s` is no optional",
			f.Node.Name, x.code(f.Node.Target.Span)), f))
	}
}

// addSince adds a finding that holds from a difference on.
func (x *expression) addSince(difference release.Difference, d diag.Diagnostic) {
	x.addOn(difference.Newer(), d.Because(difference))
}

// addOn adds a finding that holds on some versions, if those include a target or a later one.
func (x *expression) addOn(affected release.Set, d diag.Diagnostic) {
	if d, matters := diag.OnVersions(d, affected, x.pass.Targets); matters {
		x.add(d)
	}
}
