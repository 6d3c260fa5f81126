package authconfig

import (
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// checkKeys looks at each key of `claims` or of an `extra` that an expression spells.
func checkKeys(r *policy.Review, e policy.Expression) {
	for n := range e.Root.All() {
		in, key := lookupAt(n)
		if in == nil {
			continue
		}
		isExtra := in.Kind == policy.Select && in.Name == "extra" && in.Target.IsRoot(e.Role.Inputs[0].Name)
		if isExtra && e.Role == userRule {
			checkExtraKey(r, e, n, key)
		}
		if (isExtra || isInClaims(in)) && n.Kind == policy.Select && unescaped(key) != key {
			checkEscape(r, e, n)
		}
	}
}

func unescaped(name string) string {
	if plain, ok := apiservercel.Unescape(name); ok {
		return plain
	}
	return name
}

// checkExtraKey finds a key that the authenticator never gives its users.
func checkExtraKey(r *policy.Review, e policy.Expression, n *policy.Node, key string) {
	if mayHaveExtra(e.Owner, key) {
		return
	}
	at := n.NameSpan
	if n.Kind != policy.Select {
		at = n.Args[0].Span
	}
	d := diag.New(diag.UnknownField, e.Location(at),
		"no user has the extra `%s`, since `claimMappings.extra` lacks that key", unescaped(key))
	if best := diag.Suggest(key, extraKeys(e.Owner)); best != "" && n.Kind != policy.Select {
		d.Message += "; did you mean `" + best + "`?"
		d = d.WithFix(diag.Fix{Title: "Change to " + best, Edits: e.Node.Replace(at.Start, at.End, "'"+best+"'")})
	} else {
		d.Message += "; map it there"
	}
	r.Report(d.As(diag.Warning))
}

// checkEscape finds a name such as a__dot__b where the server takes it as it is.
func checkEscape(r *policy.Review, e policy.Expression, n *policy.Node) {
	index := "['" + unescaped(n.Name) + "']"
	at := e.Location(n.NameSpan)
	d := diag.New(diag.UnknownField, at, "a key of `request.extra` is never found by an escaped name").As(diag.Warning)
	if e.Role != matchCondition {
		if r.Targets&release.EscapedClaims.Older() == 0 {
			return
		}
		d = diag.New(diag.NeedsVersion, at, "%s", release.EscapedClaims)
	}
	if n.Optional {
		index = "[?" + index[1:]
	}
	if n.Parent != nil && n.Parent.Name == "has" {
		d.Message += "; test for `'" + unescaped(n.Name) + "'` with `in`"
	} else {
		d.Message += "; write `" + index + "`"
		edit := source.Edit{Span: source.Span{Start: n.Target.Outer.End, End: n.Span.End}, Text: index}
		d = d.WithFix(diag.Fix{Title: "Change to " + index, Edits: e.Node.ReplaceAll([]source.Edit{edit})})
	}
	r.Report(d)
}
