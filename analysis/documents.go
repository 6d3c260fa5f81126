package analysis

import (
	"context"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// isOurs tells our kinds from other projects' kinds of the same name.
func isOurs(doc *source.Document) bool {
	return check.Ours(doc) || suite.FormatOf(testFormats(), doc) != nil ||
		doc.Err != nil && doc.APIVersion == "" && isOurKind(doc.Kind)
}

func (s *Snapshot) checkOptions(view *workspace.View) check.Options {
	config := view.Config()
	return check.Options{KubernetesVersion: s.minorVersion(config), Assume: cost.Sizes(config.Assume)}
}

// checkDocument also describes the document, if it holds expressions.
func (s *Snapshot) checkDocument(ctx context.Context, view *workspace.View, doc *source.Document) ([]Diagnostic, *Policy) {
	result := check.Document(ctx, doc, view, s.checkOptions(view))
	switch {
	case doc.Err == nil:
		return append(duplicateKeys(doc), result.Diagnostics...), describePolicy(doc, result)
	case len(result.Diagnostics) > 0:
		return result.Diagnostics, nil // the trap that broke the YAML
	case doc.Templated():
		// The template may well be right, and only our reading of it wrong.
		return []Diagnostic{diag.New(diag.YAMLSyntax, doc.Err.Location,
			"this template is not checked, since it is not YAML once its actions are left out: %s", doc.Err.Message).As(Info)}, nil
	}
	return []Diagnostic{unreadable(doc.Err.Location, doc.Err.Message)}, nil
}

// unreadable reports text that cannot be parsed, or that is past a limit.
func unreadable(at Location, message string) Diagnostic {
	if strings.HasSuffix(message, source.LimitSuffix) {
		return diag.New(diag.OverLimit, at, "%s", message)
	}
	return diag.New(diag.YAMLSyntax, at, "%s", message)
}

func duplicateKeys(doc *source.Document) []Diagnostic {
	if doc.Templated() || !isOurs(doc) {
		return nil // two blocks of a template may each write the key, and never both
	}
	var found []Diagnostic
	for _, twins := range doc.Duplicates {
		found = append(found, diag.New(diag.YAMLSyntax, twins.Second.Location(),
			"duplicate key `%s`: this one silently replaces the one on line %d; keep one, or start a new list item with `- `",
			twins.Second.Text, doc.File.Position(twins.First.Span.Start).Line).WithRelated(twins.First.Location(), "the value that is lost"))
	}
	return found
}
