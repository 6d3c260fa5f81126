package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// loosePatterns finds tests of text that let more through than they seem to.
func loosePatterns(x *expression) {
	for n := range x.Root.All() {
		if n.Kind != policy.Call || n.Target == nil || len(n.Args) != 1 || n.Name != "matches" && n.Name != "startsWith" {
			continue
		}
		text, _ := n.Args[0].StringValue()
		if split := pattern.SplitAnchors(text); split != nil && n.Name == "matches" && !x.refusesWhen(n) && !source.IsPlaceholder(text) {
			x.add(x.splitAnchors(n.Args[0], split))
		} else if slices.ContainsFunc(schemasOf(x.Expression, n.Target), isImage) && x.admitsWhen(n) {
			x.checkRegistry(n)
		}
	}
}

func isImage(typ *schema.Type) bool { return strings.HasSuffix(typ.Path, ".image") }

func (x *expression) splitAnchors(literal *policy.Node, split *pattern.Split) diag.Diagnostic {
	d := x.diagnose(diag.LoosePattern, literal.Span, "%s", split.Advice())
	if split.End == 0 {
		return d
	}
	written := x.Text[literal.Span.Start:literal.Span.End]
	inside := source.Span{
		Start: literal.Span.Start + strings.Index(written, "^") + 1, End: literal.Span.Start + strings.LastIndex(written, "$"),
	}
	if inside.Start <= literal.Span.Start || inside.End < inside.Start { // The anchors are written as escapes.
		return d
	}
	return d.WithFix(x.fix("Group the alternatives", false, surround(inside, "(", ")")...))
}

// refusesWhen reports whether a condition is a reason to refuse a request.
func (x *expression) refusesWhen(n *policy.Node) bool {
	top, negated := polarity(n)
	return negated && top.Parent == nil && x.Is(policy.Validation, policy.Rule)
}

// admitsWhen reports whether a condition is a reason to admit a request: in a rule, for each item, or to keep an item off a list of faults.
func (x *expression) admitsWhen(n *policy.Node) bool {
	top, negated := polarity(n)
	if top.Parent != nil {
		return negated && isOperandOf(top, "filter") && x.Is(policy.Validation, policy.Rule, policy.Variable)
	}
	return !negated && (x.Is(policy.Validation, policy.Rule) || x.Is(policy.Variable) && top.Name == "all")
}

var (
	hostName    = pattern.Lazy(`^([a-z0-9-]+\.)+[a-z]{2,}$`)
	wholeHost   = pattern.Lazy(`\.(com|net|org|dev|[a-z]{2})$`)
	hostPattern = pattern.Lazy(`^\^((?:[a-z0-9-]+\\?\.)+[a-z]{2,})(?:\.[*+]\$?)?$`)
)

// checkRegistry finds a prefix of an image that ends with the host's name.
func (x *expression) checkRegistry(call *policy.Node) {
	arg := call.Args[0]
	prefixes := x.Info(arg).Constants
	var hosts []string
	for _, prefix := range prefixes {
		if match := hostPattern().FindStringSubmatch(prefix); match != nil && call.Name == "matches" {
			hosts = append(hosts, strings.ReplaceAll(match[1], `\`, ""))
		} else if hostName().MatchString(prefix) && call.Name == "startsWith" {
			hosts = append(hosts, prefix)
		}
	}
	if hosts == nil {
		return
	}
	d := x.diagnose(diag.LoosePattern, arg.Span, "an image from `%s.example.net` starts like that too; end the host with `/`", hosts[0])
	if call.Name != "startsWith" || !wholeHost().MatchString(hosts[0]) {
		x.add(d)
		return
	}
	if arg.Kind == policy.Literal {
		d = d.WithFix(x.fix("End it with `/`", false, source.Edit{Span: arg.Span, Text: celString(hosts[0] + "/")}))
	} else if len(hosts) == len(prefixes) && arg.Kind == policy.Ident {
		d = d.WithFix(x.fix("End it with `/`", false, source.Insertion(arg.Span.End, " + '/'")))
	}
	x.add(d)
}
