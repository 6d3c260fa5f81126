package analysis

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/header"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// isOurs tells our kinds from other projects' kinds of the same name. A document with a slip in its header is ours.
func isOurs(doc *source.Document) bool {
	return header.MeantFor(hosts.All, doc) || isTestDocument(doc) || swallowsOurs(doc)
}

var kindLine = pattern.Lazy(`(?m)^[ \t]{0,3}kind: *["']?(\w+)`)

// swallowsOurs reports whether one of our documents has run into the next, for want of a `---`, and has lost its kind to it.
// In a document that is not YAML, one space too many before a `---` or a `kind` is enough for that.
func swallowsOurs(doc *source.Document) bool {
	if doc.Err != nil && !doc.Templated() {
		text := doc.File.Text[doc.Span.Start:doc.Span.End]
		return slices.ContainsFunc(kindLine().FindAllStringSubmatch(text, -1), func(match []string) bool {
			kind := header.NearestKind(hosts.All, match[1])
			return kind != nil && strings.Contains(text, kind.Group+"/") && kind.Concerns(doc)
		})
	}
	return slices.ContainsFunc(doc.Duplicates, func(twins source.Duplicate) bool {
		return twins.Lost.Path() == "kind" &&
			(header.NearestKind(hosts.All, twins.Lost.Str()) != nil || suite.ResemblesTestKind(twins.Lost.Str()))
	})
}

func holdsOurs(file *File) bool {
	return slices.ContainsFunc(file.Documents(), isOurs) || slices.ContainsFunc(file.Alternatives(), isOurs) ||
		slices.ContainsFunc(file.Gaps(), func(gap source.Gap) bool { return hidesOurs(file, gap) })
}

// isUnlistedPatch reports whether a policy or binding that lacks one part adds to a whole one, rather than being at fault.
func isUnlistedPatch(view *workspace.View, doc *source.Document) bool {
	if doc.Partial || doc.MissingParts() != 1 || doc.Root.At("spec", "names") != nil || doc.Root.At("spec", "versions") != nil {
		return false
	}
	return (len(doc.Root.Get("spec").Fields()) == 1 || view.IsUnlisted(doc.File.Path)) &&
		lookup.From(doc.File, view).CompleteCopy(doc) != nil
}

func (s *Snapshot) checkOptions(view *workspace.View) check.Options {
	config := view.Config()
	return check.Options{Targets: s.targets(config), Assume: cost.Sizes(config.Assume)}
}

type checkedDocument struct {
	diagnostics []Diagnostic
	// policy is nil unless the document holds expressions.
	policy *Policy
}

// checkDocuments checks a file's documents, and then their alternatives.
func (s *Snapshot) checkDocuments(ctx context.Context, view *workspace.View, file *File, work *cache.Run) []checkedDocument {
	options, isPatch := s.checkOptions(view), view.IsPatch(file.Path)
	options.Earlier = work
	return parallel.Map(ctx, slices.Concat(file.Documents(), file.Alternatives()), func(doc *source.Document) checkedDocument {
		var found []Diagnostic
		if isPatch || isUnlistedPatch(view, doc) {
			doc = doc.AsPatch()
		} else {
			found = loneFragment(view, doc)
		}
		checked := checkOnce(ctx, view, doc, options)
		checked.diagnostics = append(found, checked.diagnostics...)
		return checked
	})
}

func checkDocument(ctx context.Context, view *workspace.View, doc *source.Document, options check.Options) checkedDocument {
	result := check.Document(ctx, doc, lookup.From(doc.File, view), options)
	switch {
	case doc.Err == nil:
		return checkedDocument{append(duplicateKeys(doc), result.Diagnostics...), describePolicy(doc, result)}
	case len(result.Diagnostics) > 0:
		return checkedDocument{diagnostics: result.Diagnostics} // the trap that broke the YAML
	}
	return checkedDocument{diagnostics: syntaxError(doc)}
}

func syntaxError(doc *source.Document) []Diagnostic {
	switch {
	case doc.Err.OverLimit:
		return []Diagnostic{diag.New(diag.OverLimit, doc.Err.Location, "%s", doc.Err.Message)}
	case doc.Templated() && doc.Kind != "" && !isOurs(doc):
		return nil
	case doc.Templated():
		// The template may well be right, and only our reading of it wrong.
		return []Diagnostic{diag.New(diag.NotChecked, doc.Err.Location,
			"this template is not checked, since it is not YAML once its actions are left out (%s); %s",
			doc.Err.Message, diag.RenderAdvice)}
	}
	return []Diagnostic{diag.New(diag.YAMLSyntax, doc.Err.Location, "%s", doc.Err.Message)}
}

func duplicateKeys(doc *source.Document) []Diagnostic {
	if doc.Templated() || !isOurs(doc) {
		return nil // two blocks of a template may each write the key, and never both
	}
	var found []Diagnostic
	for _, twins := range doc.Duplicates {
		advice := "start a new list item with `- `"
		severity := Error
		switch holder := twins.Second.Parent; {
		case holder == doc.Root:
			advice = "start a new document with `---`"
		case holder.Path() == "metadata.labels" || holder.Path() == "metadata.annotations":
			// Charts override their standard labels in this way, and kubectl sends the later value.
			advice, severity = "leave it if the later one is meant to win", Info
		}
		found = append(found, diag.New(diag.YAMLSyntax, twins.Second.Location(),
			"duplicate key `%s`: this one silently replaces the one on line %d; keep one, or %s",
			twins.Second.Text, twins.First.Line(), advice).
			WithRelated(twins.First.Location(), "the value that is lost").As(severity))
	}
	return found
}
