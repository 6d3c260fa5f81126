package check

import (
	"fmt"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// needsNewerCEL reports the functions, macros and syntax that the target cluster does not accept yet.
func needsNewerCEL(x *expression) {
	for _, issue := range take(&x.issues, func(issue policy.Issue) bool { return issue.Since > 0 }) {
		node := issue.Node
		what := "`" + x.code(issue.Span) + "`"
		escaped, _ := apiservercel.Escape(node.Name)
		isKeyword := node.Kind == policy.Select && escaped == "__"+node.Name+"__" && x.Text[issue.Span.Start] != '`'
		switch {
		case len(node.LoopVariables()) == 2:
			what += " with two variables"
		case x.Text[issue.Span.Start] == '`':
			what = "a name between backticks"
		case node.IsChainedOptMap():
			x.add(x.diagnose(diag.NeedsVersion, issue.Span, "a 1.%d cluster refuses this %s", x.pass.Version, what).
				Because(release.ChainedOptMap))
			continue
		case isKeyword:
			what = "the reserved word " + what + " as a field"
		}
		target := fmt.Sprintf("1.%d", x.pass.Version)
		d := x.diagnose(diag.NeedsVersion, issue.Span, "%s needs Kubernetes 1.%d; a %s cluster refuses it in a new expression",
			what, issue.Since, target)
		if isKeyword {
			d = x.rename(d, escaped, true, issue.Span)
		} else if issue.Since > policy.Newest() {
			d.Message += "; do without it, unless a feature gate of your cluster provides it"
		} else {
			d.Message += "; do without it, or raise `kubernetesVersion`"
		}
		x.add(d)
	}
}

// computedFormats reports a call that one release cannot compile, though those on either side of it can.
func computedFormats(x *expression) {
	if !x.Host.FollowsCluster() || x.Checked == nil || x.pass.Targets == release.Default {
		return
	}
	for n := range x.Root.All() {
		if n.Kind == policy.Call && n.Name == "format" && n.Target != nil && n.Target.Kind != policy.Literal {
			x.addOn(release.ComputedFormat.Older(),
				x.diagnose(diag.NeedsVersion, n.NameSpan, "the server refuses this").Because(release.ComputedFormat))
		}
	}
}
