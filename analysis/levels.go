package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// settle applies the settings and the ignore comments of each diagnostic's file,
// drops twins, and sorts. Every diagnostic passes through it on its way out.
func (s *Snapshot) settle(found []Diagnostic) []Diagnostic {
	type identity struct {
		path    string
		span    Span
		code    Code
		message string
	}
	var kept []Diagnostic
	seen := map[identity]bool{}
	ignores := map[*File][]source.Ignore{}
	for _, d := range found {
		file := d.Location.File
		if _, known := ignores[file]; !known {
			ignores[file] = file.Ignores()
		}
		level := s.workspace.Config(file.Path).Level(d.Code, file.Path)
		id := identity{file.Path, d.Location.Span, d.Code, d.Message}
		if level == workspace.Off || seen[id] || slices.ContainsFunc(ignores[file], func(ignore source.Ignore) bool {
			return ignore.Code == string(d.Code) && ignore.Scope.Contains(d.Location.Span.Start)
		}) {
			continue
		}
		seen[id] = true
		kept = append(kept, d.As(cmp.Or(Severity(level), d.Severity)))
	}
	slices.SortStableFunc(kept, func(a, b Diagnostic) int {
		return cmp.Or(strings.Compare(a.Location.File.Path, b.Location.File.Path), a.Location.Span.Start-b.Location.Span.Start)
	})
	return kept
}

// settleFile is settle for all that checking a file has found.
func (s *Snapshot) settleFile(file *File, found []Diagnostic) []Diagnostic {
	return s.settle(append(checkIgnores(file), found...))
}

// checkIgnores reports the ignore comments that name no code, and so silence nothing.
func checkIgnores(file *File) []Diagnostic {
	var found []Diagnostic
	for _, ignore := range file.Ignores() {
		if Code(ignore.Code).Default() == "" {
			found = append(found, diag.New(diag.InvalidSettings, Location{File: file, Span: ignore.Written},
				"`%s` is not a diagnostic code, so this comment silences nothing%s",
				ignore.Code, diag.DidYouMean(ignore.Code, diag.CodeNames())).As(Warning))
		}
	}
	return found
}
