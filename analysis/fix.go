package analysis

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Fixed gives a file's text after every fix that needs no choice, and how many
// there were. A generated CRD stays as it is: its source is the place to fix.
func (s *Snapshot) Fixed(ctx context.Context, path string) (text string, count int, err error) {
	const maxRounds = 10 // one repair can uncover the next mistake
	file, err := s.File(path)
	if err != nil {
		return "", 0, err
	}
	for range maxRounds {
		diagnostics, err := s.Check(ctx, path)
		if err != nil {
			return "", 0, err
		}
		edits, applied := safeEdits(diagnostics)
		next := s.WithOverlay(path, source.Apply(file.Text, edits))
		fixed, err := next.File(path)
		if err != nil || fixed.Text == file.Text || countBroken(fixed) > countBroken(file) {
			break
		}
		s, file, count = next, fixed, count+applied
	}
	return file.Text, count, nil
}

func safeEdits(diagnostics []Diagnostic) (edits []Edit, count int) {
	collides := func(edit Edit) bool {
		return slices.ContainsFunc(edits, func(taken Edit) bool {
			return taken.Span.Start <= edit.Span.End && edit.Span.Start <= taken.Span.End
		})
	}
	for _, d := range diagnostics {
		safe := slices.IndexFunc(d.Fixes, func(fix Fix) bool { return fix.Safe })
		if safe >= 0 && !slices.ContainsFunc(d.Fixes[safe].Edits, collides) && !isAliased(d.Location) &&
			!generated.IsGenerated(d.Location.File.DocumentAt(d.Location.Span.Start)) {
			edits, count = append(edits, d.Fixes[safe].Edits...), count+1
		}
	}
	return edits, count
}

// isAliased reports whether a place is in a value with an anchor. A fix there would also change each alias, which may be right as it is.
func isAliased(at Location) (aliased bool) {
	if doc := at.File.DocumentAt(at.Span.Start); doc != nil {
		doc.Root.Walk(func(n *source.Node) bool {
			if alias, ok := n.Alias(); ok {
				aliased = aliased || n.Span.Contains(at.Span.Start) || alias.Covers(at.Span)
			}
			return !aliased
		})
	}
	return aliased
}

func countBroken(file *File) (count int) {
	for _, doc := range file.Documents() {
		if doc.Err != nil {
			count++
		}
	}
	return count
}
