package lsp

import (
	"context"
	"fmt"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

func (s *server) inlayHints(ctx context.Context, st *state, params *protocol.InlayHintParams) (hints []protocol.InlayHint, err error) {
	file := st.file(params.TextDocument.URI)
	if file == nil {
		return nil, nil
	}
	c := s.converter(st)
	span := c.span(file, params.Range)
	add := func(found []analysis.InlayHint, kind protocol.InlayHintKind) {
		for _, hint := range found {
			if span.Contains(hint.Offset) {
				hints = append(hints, protocol.InlayHint{
					Position: c.position(file, hint.Offset), Label: protocol.String(hint.Label), Kind: kind,
					Tooltip: documentation(hint.Tooltip, s.client.hoverFormat), PaddingLeft: new(kind != protocol.InlayHintKindType),
				})
			}
		}
	}

	// A case's values have the line to themselves.
	if values, err := st.valueHints(ctx, file.Path); err != nil || len(values) > 0 {
		for _, v := range values {
			end := v.Location.Span.End
			if !span.Contains(end) {
				continue
			}
			hint := protocol.InlayHint{Position: c.position(file, end), Label: protocol.String(v.label), PaddingLeft: new(true)}
			if v.tooltip != "" {
				hint.Tooltip = protocol.String(v.tooltip) // never Markdown, since it quotes the user's values
			}
			hints = append(hints, hint)
		}
		return hints, err
	}
	if st.settings.InlayHints.Types {
		types, err := st.snapshot.TypeHints(ctx, file.Path, span)
		if err != nil {
			return nil, err
		}
		add(types, protocol.InlayHintKindType)
	}
	if st.settings.InlayHints.Cost {
		costs, err := st.costHints(ctx, file.Path, span)
		if err != nil {
			return nil, err
		}
		add(costs, 0)
	}
	return hints, nil
}

// costHints puts the most that an expression cost in any test beside its estimate.
func (st *state) costHints(ctx context.Context, path string, span analysis.Span) ([]analysis.InlayHint, error) {
	hints, err := st.snapshot.CostHints(ctx, path, span)
	if err != nil {
		return nil, err
	}
	covered, err := st.coverage(ctx, path)
	for i, hint := range hints {
		if cost, ran := measuredCost(covered, path, hint.Offset); ran {
			hints[i].Label += fmt.Sprintf(", measured %d", cost)
		}
	}
	return hints, err
}
