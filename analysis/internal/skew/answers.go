package skew

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// formats finds a refusal for a format that older releases do not enforce. Where another refusal stands, only a test
// that looks for this one rests on it.
func (f *finder) formats() {
	violations := f.trace.Result.Violations
	hasOthers := slices.ContainsFunc(violations, func(cause admission.Cause) bool {
		d, differs := release.OfSchemaError(cause.Message)
		return !differs || f.targets&d.Older() == 0
	})
	for _, cause := range violations {
		isSought := slices.ContainsFunc(f.expected.Texts, func(text string) bool { return strings.Contains(cause.Message, text) })
		matters := cause.Field != "" && (!hasOthers || isSought || f.expected.Violations)
		if d, differs := release.OfSchemaError(cause.Message); differs && matters {
			f.note(d, "a value that the CRD refuses here is accepted")
		}
	}
}

var (
	tooLong    = pattern.Lazy(`Too long: may not be more than (\d+) \w+`)
	shownValue = pattern.Lazy(`^(\S+: (?:Invalid|Duplicate) value)(?:: (?:"(?:\\.|[^"\\])*"|[-\w.+]+))?(:|$)`)
)

// wording finds an expected text that is in a CRD's message on one side of a difference alone.
func (f *finder) wording() {
	for _, cause := range f.trace.Result.Violations {
		if cause.Field == "" {
			continue
		}
		d, older := release.TooLongMessage, tooLong().ReplaceAllString(cause.Message, "Too long: may not be longer than $1")
		if cause.Rule != nil && cause.Rule.Name == "rule" {
			declared := cause.Rule.Parent.Parent.Parent.Get("type").Str()
			d, older = release.RuleMessageValue, shownValue().ReplaceAllString(cause.Message, `$1: "`+declared+`"$2`)
		}
		linked := f.trace.Result.Message + "\n" + cause.Message
		older = strings.ReplaceAll(linked, cause.Message, older)
		isInOne := func(text string) bool { return strings.Contains(linked, text) != strings.Contains(older, text) }
		if slices.ContainsFunc(f.expected.Texts, isInOne) {
			f.note(d, "an expected message is worded differently")
		}
	}
}

const failuresAnnotation = "validation.policy.admission.k8s.io/validation_failure"

func (f *finder) auditedFailures() {
	if len(f.trace.Result.Auditing) > 1 && slices.Contains(f.expected.Annotations, failuresAnnotation) {
		f.note(release.AuditedFailures, "an expected annotation has another value")
	}
}
