package report

import "github.com/preadmit/preadmit/analysis"

// PageURL is the address of a code's page, in the repository that the module's path names.
func PageURL(code analysis.Code) string {
	return "https://github.com/preadmit/preadmit/blob/main/docs/diagnostics/" + string(code) + ".md"
}
