package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// TypeHints gives the type of each variable, a policy's or a loop's, that is declared within a span.
func (q *Query) TypeHints(ctx context.Context, within source.Span) []InlayHint {
	d := q.draft()
	var hints []InlayHint
	add := func(offset int, name string) {
		if name != unknownType {
			hints = append(hints, InlayHint{Offset: offset, Label: ": " + shorten(oneLine(name), 40), Tooltip: codeBlock(name)})
		}
	}
	for _, doc := range d.documents(d.whole()) {
		expressions := d.compile(withContext(d.sites(doc), func(site *policy.Site) bool {
			return touch(d.back(itemOf(site.Node).Span), within)
		}))
		if len(expressions) == 0 {
			continue
		}
		expressions[len(expressions)-1].walk(ctx, expressions...)
		for _, e := range expressions {
			if e.Is(policy.Variable) && e.Name != "" {
				add(d.back(nameOf(e.Site).Span).End, typeName(e.Info(e.Root)))
			}
			for n := range e.Root.All() {
				if n.Declaration() == n && e.isWritten(n.Span) {
					add(e.span(n.Span).End, typeName(e.Info(n)))
				}
			}
		}
	}
	return inOrder(hints, within)
}

// CostHints gives the estimate for each expression within a span: after it, or after the header of its block.
func (q *Query) CostHints(within source.Span) []InlayHint {
	d := q.draft()
	var hints []InlayHint
	for _, doc := range d.documents(d.whole()) {
		for _, site := range d.sites(doc) {
			c, ok := d.costOf(site)
			if !ok || !site.Node.IsWritten(source.Span{End: len(site.Node.Text)}) {
				continue
			}
			span := d.back(site.Node.Span)
			if site.Node.Style == source.Literal || site.Node.Style == source.Folded {
				span.End = span.Start + strings.IndexAny(d.File.Text[span.Start:span.End]+" ", " \t\r\n")
			}
			hints = append(hints, InlayHint{Offset: span.End, Label: costLabel(c), Tooltip: d.describeCost(site)})
		}
	}
	return inOrder(hints, within)
}

func costLabel(c Cost) string {
	label := "cost " + cost.Format(c.Estimate)
	switch {
	case c.Limit == 0 || c.Estimate < c.Limit/100:
		return label
	case c.Estimate/c.Limit >= 1000:
		return "cost far over the limit"
	case c.Estimate > c.Limit:
		return label + " (over the limit)"
	}
	return fmt.Sprintf("%s (%d%% of the limit)", label, c.Estimate*100/c.Limit)
}

// inOrder keeps one hint for each offset within a span: an alias repeats its anchor's.
func inOrder(hints []InlayHint, within source.Span) []InlayHint {
	hints = slices.DeleteFunc(hints, func(hint InlayHint) bool { return !within.Contains(hint.Offset) })
	slices.SortStableFunc(hints, func(a, b InlayHint) int { return a.Offset - b.Offset })
	return slices.CompactFunc(hints, func(a, b InlayHint) bool { return a.Offset == b.Offset })
}
