package suite

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
)

// Summary is an outcome and who decided it: `deny by "replicas"`.
func Summary(result *admission.Result) string {
	if result.By == (admission.By{}) {
		return string(result.Outcome)
	}
	return fmt.Sprintf("%s by %s", result.Outcome, result.By.Title())
}

// Account is the Summary and the message that goes with it.
func Account(result *admission.Result) string {
	message := result.Message
	if len(result.Causes) > 0 && len(result.Invalidating) == 0 && result.By != (admission.By{}) {
		message = cmp.Or(result.Causes[0].Message, message)
	}
	if result.Allowed && result.Outcome == admission.Error {
		message = result.Secrets.Text(message) // the server tells no client of an error that it ignores
	}
	if result.Outcome == admission.Skip {
		message = "nothing under test ran"
	}
	return strings.TrimSuffix(Summary(result)+": "+message, ": ")
}

// Count is "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
