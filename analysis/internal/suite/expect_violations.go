package suite

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
)

func (j *judge) violations() {
	if j.Violations == nil {
		return
	}
	got := violationTexts(j.Result)
	j.noteCounts(j.Violations, got, j.Result.Violations)
	wantText, gotText := strings.Join(j.Violations, "\n"), strings.Join(got, "\n")
	if len(j.Violations) != len(got) {
		j.fail("violations", wantText, gotText, "expected %s, got %d%s", Count(len(j.Violations), "false rule"), len(got), indented(got))
	} else if text, found := unpaired(j.Violations, got); found {
		j.fail("violations", wantText, gotText, "expected a false rule whose message contains %q, got%s", text, indented(got))
	}
}

// violationTexts masks secrets, since the client may never hear these messages.
func violationTexts(result *admission.Result) []string {
	texts := make([]string, len(result.Violations))
	for i, violation := range result.Violations {
		if texts[i] = violation.Message; !strings.Contains(result.Message, violation.Message) {
			texts[i] = result.Secrets.Text(violation.Message)
		}
	}
	return texts
}

// unpaired gives each part a message of its own that contains it, and finds a part for which none is left.
func unpaired(parts, messages []string) (string, bool) {
	holder := slices.Repeat([]int{-1}, len(messages))
	var pair func(part int, tried []bool) bool
	pair = func(part int, tried []bool) bool {
		for i, message := range messages {
			if tried[i] || !strings.Contains(message, parts[part]) {
				continue
			}
			if tried[i] = true; holder[i] < 0 || pair(holder[i], tried) {
				holder[i] = part
				return true
			}
		}
		return false
	}
	for part := range parts {
		if !pair(part, make([]bool, len(messages))) {
			return parts[part], true
		}
	}
	return "", false
}
