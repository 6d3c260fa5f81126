package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// breaking are the codes that say that an expression fails, or reads what is not there.
var breaking = []diag.Code{
	diag.CELSyntax, diag.Undeclared, diag.UnknownField, diag.TypeMismatch, diag.UnguardedField, diag.PatchPath, diag.AtomicField,
}

// brokenCopies checks the copies that a host makes of a policy, and reports the first fault in each expression that has none
// as it is written. A fix for a copy would not be one for the policy.
func brokenCopies(p *pass) {
	if p.Kind.Copies == nil || p.Doc.IsFragment() {
		return
	}
	var sites []*policy.Site
	for _, e := range p.Expressions {
		sites = append(sites, e.Site)
	}
	for _, copied := range p.Kind.Copies(p.Doc) {
		own := newPass(p.Context, p.Doc, p.World, p.options)
		own.policy, own.traps, own.Expressions = p.policy.As(copied), p.traps, policy.Compile(copied.Of(sites), p.Version)
		expressions(own)
		for _, d := range own.Diagnostics {
			if slices.Contains(breaking, d.Code) && isGrave(d) && !p.isFaulted(d) {
				broken := diag.New(diag.BrokenAutogen, d.Location, "in autogen's copy for %s, %s", copied.Name, withoutAdvice(d.Message))
				broken.Message += "; rewrite it so that it holds of the Pod's template too, or turn autogen off"
				p.report(broken.WithFix(diag.Fix{Title: "Turn autogen off", Edits: copied.Off()}))
			}
		}
	}
}

func isGrave(d diag.Diagnostic) bool { return d.Severity == diag.Error || d.Severity == diag.Warning }

// isFaulted reports whether the expression that a diagnostic is in has the same finding, or one that says that it breaks.
// The expressions of a mutating policy work together, and have one remedy, so one fault of autogen is enough for all.
func (p *pass) isFaulted(d diag.Diagnostic) bool {
	_, expression := source.Enclosing(d.Location)
	return slices.ContainsFunc(p.Diagnostics, func(other diag.Diagnostic) bool {
		isOfAutogen := other.Code == diag.BrokenAutogen && isGrave(other)
		breaks := other.Severity == diag.Error || isOfAutogen || isGrave(other) && slices.Contains(breaking, other.Code)
		return other.Location == d.Location && other.Code != diag.BrokenAutogen || isOfAutogen && p.policy.Mutates() ||
			breaks && expression != nil && expression.Extent().Covers(other.Location.Span)
	})
}

func withoutAdvice(message string) string {
	finding, _, _ := strings.Cut(message, "; ")
	return finding
}
