package suite

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var casesKey = pattern.Lazy(`(?ms)^\s*cases:.*\b(object|oldObject):`)

// ResemblesTestKind reports whether a kind is that of one of our test formats, or one typo away from it.
func ResemblesTestKind(kind string) bool {
	kinds := []string{admissionKind, "ConditionTest"}
	return slices.Contains(kinds, kind) || diag.Suggest(kind, kinds) != ""
}

// isMeantAsTest also takes a test whose header has a typo or is missing, so that loading it says what is wrong.
func isMeantAsTest(doc *source.Document) bool {
	nearVersion := strings.HasPrefix(doc.APIVersion, "preadmit/") || diag.Suggest(doc.APIVersion, []string{APIVersion}) != ""
	switch {
	case doc.Kind == admissionKind || doc.APIVersion == APIVersion:
		return true
	case ResemblesTestKind(doc.Kind):
		return doc.APIVersion == "" || nearVersion
	case doc.Kind != "" || doc.APIVersion != "" && !nearVersion:
		return false
	}
	// Other tools have files of such names, and cases too, but no objects in them.
	path, text := doc.File.Path, doc.File.Text[doc.Span.Start:doc.Span.End]
	return casesKey().MatchString(text) && (doc.Err != nil || doc.Root.Get("cases") != nil) &&
		(nearVersion || strings.Contains(text, APIVersion) || strings.HasSuffix(path, ".test"+filepath.Ext(path)))
}
