package scaffold

import (
	"fmt"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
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
	return takeName(taken, last, candidates...)
}

// takeName claims the first of some candidates that is free, or else the stem with the first free number.
func takeName(taken map[string]bool, stem string, candidates ...string) string {
	for n := 0; ; n++ {
		name := fmt.Sprintf("%s (%d)", stem, n-len(candidates)+2)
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
	result := example.Trace.Result
	verb := verbs[result.Outcome]
	if result.Outcome == admission.Allow && len(result.Mutations) > 0 {
		verb = "changes"
	}
	for _, description := range example.Descriptions() {
		candidates = append(candidates, verb+" "+description)
	}
	return candidates
}
