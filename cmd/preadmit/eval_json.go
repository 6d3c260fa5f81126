package main

import (
	"io"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// evalJSON writes each request as it comes, and the rest of the report at the end.
type evalJSON struct{ *report.JSONStream }

func newEvalJSON(out io.Writer) evalJSON {
	stream := report.NewJSONStream(out)
	stream.Open("", '{')
	stream.Open("requests", '[')
	return evalJSON{stream}
}

func (evalJSON) render(request analysis.EvalRequest) ([]byte, error) {
	request.Actual = report.Actual(request.Actual)
	return report.JSONAt(2, struct {
		analysis.EvalRequest
		File string `json:"file"`
		Line int    `json:"line"`
	}{request, report.Path(request.Location.File.Path), report.Line(request.Location)})
}

func (j evalJSON) add(_ string, rendered []byte) error {
	j.Encoded("", rendered)
	return j.Err()
}

func (j evalJSON) finish(evaluation *analysis.Evaluation) error {
	j.Close()
	if len(evaluation.Installs) > 0 {
		j.Value("installs", evaluation.Installs)
	}
	if len(evaluation.Notes) > 0 {
		j.Value("notes", evaluation.Notes)
	}
	j.Value("counts", evaluation.Counts)
	writeSummary(j.JSONStream, evaluation.Summary)
	j.Close()
	return j.Err()
}

// writeSummary encodes one owner at a time, since each rule may have every workload of a cluster.
func writeSummary(j *report.JSONStream, sections []analysis.SummarySection) {
	j.Open("summary", '[')
	for _, section := range sections {
		writeWithList(j, &section, "rules", &section.Rules, func(rule analysis.SummaryRule) {
			writeWithList(j, &rule, "namespaces", &rule.Namespaces, func(namespace analysis.SummaryNamespace) {
				writeWithList(j, &namespace, "owners", &namespace.Owners, func(owner analysis.SummaryOwner) { j.Value("", owner) })
			})
		})
	}
	j.Close()
}

// writeWithList adds an item whose last field is a list. It takes that out of the item, and writes it piece by piece.
func writeWithList[T any](j *report.JSONStream, item any, key string, list *[]T, write func(T)) {
	pieces := *list
	*list = nil
	j.OpenWith("", item)
	j.Open(key, '[')
	for _, piece := range pieces {
		write(piece)
	}
	j.Close()
	j.Close()
}
