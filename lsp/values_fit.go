package lsp

import (
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/preadmit/preadmit/analysis"
)

// leastHintLength is the shortest that a hint is cut to, and still says something.
const leastHintLength = 14

// A valueHint is a value as it is shown.
type valueHint struct {
	analysis.Value
	label, tooltip string
}

func newValueHint(v analysis.Value, length int) valueHint {
	open, shut := "(", ")"
	if v.Outcome {
		open, shut = "→ ", ""
	} else if v.Computed {
		open = "(= "
	}
	hint := valueHint{Value: v, label: open + oneLine(v.Text) + shut}
	if text := []rune(oneLine(v.Text)); length > 0 && hintLength(hint.label) > length {
		for ; hintLength(hint.label) > length; text = text[:len(text)-1] {
			hint.label = open + string(text[:len(text)-1]) + "…" + shut
		}
	}
	return hint
}

// hintLength counts as VS Code does.
func hintLength(label string) int { return len(utf16.Encode([]rune(label))) }

// fitLine keeps the hints of one line within a length, or all of them for 0. An editor would cut off the last, which is the verdict.
// So long ones are shortened, and then others left out. What is lost is in the tooltips.
func fitLine(values []analysis.Value, limit int) []valueHint {
	hints, length := hintsOf(values, 0)
	if limit <= 0 || length <= limit {
		return hints
	}
	var whole []string
	for _, hint := range hints {
		whole = append(whole, oneLine(hint.Location.Text())+" is "+oneLine(hint.Text))
	}
	for kept := slices.Clone(values); ; {
		for each := max(limit, leastHintLength); each >= leastHintLength; each-- {
			if hints, length = hintsOf(kept, each); length <= limit {
				break
			}
		}
		i := leastTelling(kept)
		if length <= limit || i < 0 {
			break
		}
		kept = slices.Delete(kept, i, i+1)
	}
	for i := range hints {
		hints[i].tooltip = strings.Join(whole, "\n")
	}
	return hints
}

func hintsOf(values []analysis.Value, each int) (hints []valueHint, length int) {
	for _, v := range values {
		hint := newValueHint(v, each)
		hints, length = append(hints, hint), length+hintLength(hint.label)
	}
	return hints, length
}

// leastTelling picks a list or an object, of which a stump says nothing, or else the first value, since what ran last decided.
// It gives -1 if only verdicts are left.
func leastTelling(values []analysis.Value) int {
	if i := slices.IndexFunc(values, func(v analysis.Value) bool {
		return !v.Verdict && len(v.Text) > leastHintLength && strings.ContainsAny(v.Text[:1], "[{")
	}); i >= 0 {
		return i
	}
	return slices.IndexFunc(values, func(v analysis.Value) bool { return !v.Verdict })
}
