package admission

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// A Report is an answer as a report may show it, its `actual`: with no value of a Secret, but for what the server itself
// says to the client.
type Report struct {
	Answer
	Violations []Violation `json:"violations"`
}

// A Violation is a Cause as a report may show it. A policy that was read from no file has no File or Line.
type Violation struct {
	By
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// Reported gives the result's Report.
func (r *Result) Reported() Report {
	report := Report{r.Answer, make([]Violation, len(r.Violations))}
	report.Object, report.AuditAnnotations = r.Secrets.Object(r.Object), maps.Clone(r.AuditAnnotations)
	for key, value := range report.AuditAnnotations {
		report.AuditAnnotations[key] = r.withoutSecrets(value)
	}
	for i, cause := range r.Violations {
		report.Violations[i] = r.Shown(cause)
	}
	return report
}

// Shown gives one of the result's causes with its place, and with no value of a Secret.
func (r *Result) Shown(cause Cause) Violation {
	shown := Violation{By: cause.By, Message: r.withoutSecrets(cause.Message)}
	if at := cause.Rule.Head(); at.File != nil && at.File.Path != "" {
		shown.File, shown.Line = at.File.Path, at.File.Position(at.Span.Start).Line
	}
	return shown
}

func (r *Result) withoutSecrets(text string) string {
	for _, message := range r.secretMessages {
		inJSON, _ := json.Marshal(message) // as the annotation of an audit has it
		text = strings.NewReplacer(message, secret.Placeholder, string(inJSON[1:len(inJSON)-1]), secret.Placeholder).Replace(text)
	}
	return r.Secrets.Text(text)
}
