package scaffold

import (
	"fmt"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

// nameOf says what an example shows, in no more words than it takes to differ from the names that are taken.
func nameOf(example *search.Example, taken map[string]bool) string {
	_, _, _, version := example.Sort()
	candidates := names(example)
	last := candidates[len(candidates)-1]
	if example.Subject().Doc.GroupKind().IsCRD() {
		candidates = append(candidates, last+" in "+version)
	} else {
		candidates = append(candidates, last+" for "+example.Subject().Doc.Name)
	}
	for n := 0; ; n++ {
		name := fmt.Sprintf("%s (%d)", last, n-len(candidates)+2)
		if n < len(candidates) {
			name = candidates[n]
		}
		if !taken[name] {
			taken[name] = true
			return name
		}
	}
}

var verbs = map[admission.Outcome]string{
	admission.Allow: "admits", admission.Deny: "refuses", admission.Warn: "warns of", admission.Audit: "audits",
	admission.Skip: "skips", admission.Error: "fails on",
}

// names lists those that suit an example, the shortest first.
func names(example *search.Example) (candidates []string) {
	operation, subresource, kind, _ := example.Sort()
	if example == example.Base && subresource != "" {
		return []string{fmt.Sprintf("%s of a minimal %s", subresource, kind)}
	} else if example == example.Base {
		return []string{fmt.Sprintf("%s a minimal %s", strings.ToLower(operation), kind)}
	}
	result, subject := example.Trace.Result, diag.Indefinite(kind)
	verb := verbs[result.Outcome]
	if result.Outcome == admission.Allow && len(result.Mutations) > 0 {
		verb = "changes"
	}
	switch {
	case subresource != "":
		subject = "the " + subresource + " of " + subject
	case operation == string(admission.Update):
		subject = "an update of " + subject
	case operation == string(admission.Delete):
		subject = "the deletion of " + subject
	}
	if example.Title != "" {
		return []string{verb + " " + subject + " " + example.Title}
	}
	const fewest, most = 2, 4
	for _, whole := range []bool{false, true} {
		facts, main := example.Facts(whole)
		for n := min(fewest, main); n <= min(most, len(facts)); n++ {
			candidates = append(candidates, strings.TrimSuffix(verb+" "+subject+" with "+listed(facts[:n]), " with "))
		}
	}
	return candidates
}

func listed(facts []string) string {
	if last := len(facts) - 1; last > 0 {
		return strings.Join(facts[:last], ", ") + " and " + facts[last]
	}
	return strings.Join(facts, "")
}
