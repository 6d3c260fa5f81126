package analysis

import (
	"fmt"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/olm"
)

// EvalCounts counts requests. Each is admitted, refused or invalid, and may be any of the rest too.
type EvalCounts struct {
	Requests int `json:"requests"`
	Admitted int `json:"admitted"`
	Refused  int `json:"refused"`
	Invalid  int `json:"invalid"`
	Mutated  int `json:"mutated"`
	Warned   int `json:"warned"`
	Audited  int `json:"audited"`
}

// The headings of the summary.
const (
	headingInvalid = "invalid"
	headingRefused = "refused"
	headingIgnored = "errors ignored"
	headingWarned  = "with warnings"
	headingAudited = "audited"
	headingMutated = "mutated"
)

// An evalTally is what a run remembers of its requests.
type evalTally struct {
	counts  EvalCounts
	summary *summary
	notes   []string
	noted   map[string]bool
}

func newEvalTally() *evalTally {
	return &evalTally{
		summary: newSummary(headingInvalid, headingRefused, headingIgnored, headingWarned, headingAudited, headingMutated),
		noted:   map[string]bool{},
	}
}

// A tallyEntry is one request's part in a tally. It holds nothing of the object's text.
type tallyEntry struct {
	object summaryObject
	rules  map[string][]admission.Violation // by heading
	notes  []string
}

func newTallyEntry(request EvalRequest, step *eval.Step) tallyEntry {
	entry := tallyEntry{
		object: summaryObject{request.Kind, request.Namespace, request.Name, request.Owner}, rules: map[string][]admission.Violation{},
	}
	result := step.Result
	// ofServer is what the client is told, which stands in where no rule is behind it.
	list := func(heading string, causes []admission.Cause, ofServer ...string) {
		for i := 0; len(causes) == 0 && i < len(ofServer); i++ {
			entry.rules[heading] = append(entry.rules[heading], result.Shown(admission.Cause{Message: ofServer[i]}))
		}
		for _, cause := range causes {
			entry.rules[heading] = append(entry.rules[heading], result.Shown(cause))
		}
	}
	if request.Invalid != nil {
		list(headingInvalid, nil, result.Message)
	} else if !result.Allowed {
		list(headingRefused, result.Refusing, result.Message)
	}
	if len(result.Warnings) > 0 {
		list(headingWarned, result.Warning, result.Warnings...)
	}
	list(headingIgnored, result.Ignored)
	list(headingAudited, result.Auditing)
	for _, mutation := range result.Mutations {
		list(headingMutated, []admission.Cause{{By: mutation.By, Rule: mutation.Rule}})
	}

	if request.Kind == olm.CSVKind && request.Phase == "" {
		entry.notes = append(entry.notes,
			fmt.Sprintf("what OLM makes of the CSV %s is not admitted: for that, give the folder of its bundle", request.Name))
	}
	for _, note := range result.Notes {
		// OLM's own kinds need no CRD from the user.
		if isNoise := kube.KindOf(step.Object).Group == "operators.coreos.com" && note.LacksCRD; !isNoise {
			entry.notes = append(entry.notes, note.Text)
		}
	}
	return entry
}

func (t *evalTally) add(entry tallyEntry) {
	c := &t.counts
	for heading, rules := range entry.rules {
		t.summary.add(heading, entry.object, rules...)
	}
	under := func(heading string) int { return t.summary.section(heading).Objects }
	c.Requests++
	c.Invalid, c.Refused = under(headingInvalid), under(headingRefused)
	c.Mutated, c.Warned, c.Audited = under(headingMutated), under(headingWarned), under(headingAudited)
	c.Admitted = c.Requests - c.Invalid - c.Refused
	for _, note := range entry.notes {
		if !t.noted[note] {
			t.noted[note], t.notes = true, append(t.notes, note)
		}
	}
}
