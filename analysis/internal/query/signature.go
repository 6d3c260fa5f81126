package query

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// SignatureHelp describes the innermost known call whose brackets hold an offset, or gives nil.
func (q *Query) SignatureHelp(ctx context.Context, offset int) *SignatureHelp {
	// A word that is there keeps its type, which the placeholder would spoil.
	e, n := q.draft().wordAt(offset)
	if n == nil {
		p := q.probe(offset)
		if p.expr == nil {
			return nil
		}
		e, n = p.expr, p.word()
	}
	e.walk(ctx)
	for ; n != nil && n.Parent != nil; n = n.Parent {
		call, argument := n.Parent, slices.Index(n.Parent.Args, n)
		if argument < 0 || call.Kind != policy.Call && call.Kind != policy.Macro {
			continue
		}
		if forms, likeliest := e.formsOf(call); len(forms) > 0 {
			help := &SignatureHelp{Active: likeliest, Argument: argument}
			for _, f := range forms {
				help.Signatures = append(help.Signatures, f.signature())
			}
			return help
		}
	}
	return nil
}
