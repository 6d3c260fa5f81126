package analysis

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// settle applies the settings and the ignore comments of each diagnostic's file,
// drops twins, and sorts. Every diagnostic passes through it on its way out.
func (s *Snapshot) settle(found []Diagnostic) []Diagnostic {
	type twin struct {
		path    string
		span    Span
		code    Code
		message string
	}
	var kept []Diagnostic
	seen := map[twin]bool{}
	silenced := map[*File]scopes{}
	for _, d := range found {
		file := d.Location.File
		if silenced[file] == nil {
			silenced[file] = scopesOf(file.Ignores())
		}
		level := s.level(d.Code, file.Path)
		id := twin{file.Path, d.Location.Span, d.Code, d.Message}
		if level == workspace.Off || seen[id] || silenced[file].contain(d.Code, d.Location.Span.Start) {
			continue
		}
		seen[id] = true
		kept = append(kept, d.As(cmp.Or(Severity(level), d.Severity)))
	}
	slices.SortStableFunc(kept, byPlace)
	return kept
}

func byPlace(a, b Diagnostic) int { return a.Location.Compare(b.Location) }

// level is what the settings make of a code in a file, or "".
func (s *Snapshot) level(code Code, path string) string {
	return s.workspace.Config(path).Level(code, path)
}

// settleFile is settle for all that checking a file has found.
func (s *Snapshot) settleFile(file *File, found []Diagnostic) []Diagnostic {
	ignores := file.Ignores()
	found = append(unknownIgnores(file, ignores), found...)
	awaitsProbes := slices.ContainsFunc(file.Documents(), isPolicy)
	searched := func(code Code) bool { return !diag.NeedsTests(code) && (!awaitsProbes || !diag.NeedsProbes(code)) }
	return s.settle(append(found, s.unusedIgnores(file, ignores, found, searched)...))
}
