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
	paths := newRepositoryPaths()
	for _, d := range findings {
		at, message := rangeOf(d.Location), d.Message
		file := property.Replace(Safe(paths.of(d.Location.File.Path)))
		place := fmt.Sprintf("file=%s,line=%d,endLine=%d", file, at.Line, at.EndLine)
		if at.Line == at.EndLine { // GitHub takes columns only on one line
			place += fmt.Sprintf(",col=%d,endColumn=%d", at.Column, at.EndColumn)
		}
		for _, related := range d.Related {
			message += "\n" + paths.place(related.Location) + ": " + related.Message
		}
		if _, err := fmt.Fprintf(out, "::%s %s,title=preadmit %s::%s\n",
			cmp.Or(levels[d.Severity], "notice"), place, d.Code, data.Replace(Safe(message))); err != nil {
			return err
		}
	}
	return nil
}
