package lsp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

var verdictMarks = map[analysis.Severity]string{analysis.Error: "✗ ", analysis.Warning: "⚠ ", analysis.Info: "? ", "": "✓ "}

// fileOrManifest is file, and also gives one that may have objects in which a CRD or a policy has a say.
func (st *state) fileOrManifest(document uri.URI) *analysis.File {
	file := st.file(document)
	if path := pathOf(document); file == nil && path != "" && st.snapshot.MayHoldManifests(path) {
		file, _ = st.snapshot.File(path) // One that cannot be read has no objects.
	}
	return file
}

// manifestLenses gives each ordinary object its verdict.
func (st *state) manifestLenses(ctx context.Context, path string) (lenses []lens, err error) {
	manifests, err := st.snapshot.Manifests(ctx, path)
	for i, manifest := range manifests {
		lenses = append(lenses, lens{
			at: manifest.Location, title: verdictMarks[manifest.Severity] + oneLine(manifest.Summary),
			action: "Show why this is " + verdictOf(manifest), command: commandShowVerdict,
			argument: selection{URI: st.uriOf(path), Object: i},
		})
	}
	return lenses, err
}

func verdictOf(manifest analysis.Manifest) string {
	switch manifest.Severity {
	case analysis.Error:
		return "refused"
	case analysis.Info:
		return "not checked"
	}
	return "admitted"
}

// showVerdict gives the reasons in a message, and goes to the rule behind the first.
func (s *server) showVerdict(ctx context.Context, st *state, argument selection) (any, error) {
	const mostShown = 5
	manifests, err := st.snapshot.Manifests(ctx, pathOf(argument.URI))
	if err != nil {
		return nil, err
	} else if argument.Object < 0 || argument.Object >= len(manifests) {
		return nil, errors.New("no CRD or policy has a say in this object any more")
	}
	manifest := manifests[argument.Object]
	var text strings.Builder
	for _, reason := range manifest.Reasons[:min(len(manifest.Reasons), mostShown)] {
		fmt.Fprintf(&text, "\n%s:%d: %s", filepath.Base(reason.Location.File.Path), report.Line(reason.Location), reason.Message)
	}
	if more := len(manifest.Reasons) - mostShown; more > 0 {
		fmt.Fprintf(&text, "\nand %d more", more)
	}
	s.show(protocol.MessageTypeInfo, "preadmit: this is %s%s", verdictOf(manifest), report.Safe(text.String()))
	if c := s.converter(st); len(manifest.Reasons) > 0 && c.canOpen(manifest.Reasons[0].Location) {
		s.reveal(c.location(manifest.Reasons[0].Location))
	}
	return nil, nil
}
