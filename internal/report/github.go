package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/preadmit/preadmit/analysis"
)

// GitHub writes one workflow command a diagnostic, which GitHub Actions shows as an annotation.
func GitHub(out io.Writer, findings []analysis.Finding) error {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
	levels := map[analysis.Severity]string{analysis.Error: "error", analysis.Warning: "warning"}
	for _, d := range findings {
		at, message := rangeOf(d.Location), d.Message
		file := property.Replace(Safe(repositoryPath(d.Location.File.Path)))
		place := fmt.Sprintf("file=%s,line=%d,endLine=%d", file, at.Line, at.EndLine)
		if at.Line == at.EndLine { // GitHub takes columns only on one line
			place += fmt.Sprintf(",col=%d,endColumn=%d", at.Column, at.EndColumn)
		}
		for _, related := range d.Related {
			message += "\n" + placeInRepository(related.Location) + ": " + related.Message
		}
		if _, err := fmt.Fprintf(out, "::%s %s,title=preadmit %s::%s\n",
			cmp.Or(levels[d.Severity], "notice"), place, d.Code, data.Replace(Safe(message))); err != nil {
			return err
		}
	}
	return nil
}

// placeInRepository is Place with a path from the repository's root.
func placeInRepository(at analysis.Location) string {
	start := at.File.Position(at.Span.Start)
	return fmt.Sprintf("%s:%d:%d", repositoryPath(at.File.Path), start.Line, start.Column)
}
