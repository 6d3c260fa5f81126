package analysis

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
)

// RespellPaths gives the Actual of a request or a test with each absolute path in it replaced, for a report.
func RespellPaths(actual any, spell func(path string) string) any {
	report, ok := actual.(admission.Report)
	if !ok {
		return actual
	}
	report.Violations = slices.Clone(report.Violations)
	for i, violation := range report.Violations {
		if violation.File != "" {
			report.Violations[i].File = spell(violation.File)
		}
	}
	return report
}
