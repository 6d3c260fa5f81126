package report

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis"
)

type object = map[string]any

// These are the limits of GitHub's code scanning. It refuses a log with more results than MostSARIFResults.
const (
	MostSARIFResults   = 25000
	mostRelated        = 100
	longestDescription = 1024
)

// SARIF writes a SARIF 2.1.0 log. Of too many findings it keeps the most severe.
func SARIF(out io.Writer, findings []analysis.Finding, version string) error {
	var codes []analysis.Code
	paths := newRepositoryPaths()
	rules, results, hashes := []object{}, []object{}, map[*analysis.File][]string{}
	for _, d := range mostSevere(findings, MostSARIFResults) {
		if !slices.Contains(codes, d.Code) {
			page, err := PageOf(d.Code)
			if err != nil {
				return err
			}
			codes, rules = append(codes, d.Code), append(rules, sarifRule(page))
		}
		file := d.Location.File
		if hashes[file] == nil {
			hashes[file] = lineHashes(file.Text)
		}
		result := sarifResult(paths, d, hashes[file][min(Line(d.Location), len(hashes[file]))-1])
		result["ruleIndex"] = slices.Index(codes, d.Code)
		results = append(results, result)
	}
	return JSON(out, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "preadmit", "version": version, "rules": rules}},
			"columnKind": "unicodeCodePoints",
			"results":    results,
		}},
	})
}

func mostSevere(findings []analysis.Finding, most int) []analysis.Finding {
	if len(findings) <= most {
		return findings
	}
	return slices.SortedStableFunc(slices.Values(findings), func(a, b analysis.Finding) int {
		return b.Severity.Rank() - a.Severity.Rank()
	})[:most]
}

func sarifLevel(severity analysis.Severity) string {
	return cmp.Or(map[analysis.Severity]string{analysis.Error: "error", analysis.Warning: "warning"}[severity], "note")
}

func sarifResult(paths *repositoryPaths, d analysis.Finding, lineHash string) object {
	result := object{
		"ruleId": d.Code, "level": sarifLevel(d.Severity),
		"locations":           []object{{"physicalLocation": sarifLocation(paths, d.Location)}},
		"partialFingerprints": object{"preadmit/v1": d.Fingerprint, "primaryLocationLineHash": lineHash},
	}
	message := sarifText(d.Message)
	var related, fixes []object
	for id, r := range d.Related[:min(len(d.Related), mostRelated)] {
		related = append(related,
			object{"id": id, "physicalLocation": sarifLocation(paths, r.Location), "message": sarifMessage(r.Message)})
		// GitHub shows a related location only where the message links to it.
		label := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(paths.place(r.Location))
		message += fmt.Sprintf("\n[%s](%d): %s", label, id, sarifText(r.Message))
	}
	for _, fix := range d.Fixes {
		fixes = append(fixes, sarifFix(paths, fix.Title, d.ChangesOf(fix)))
	}
	result["message"] = object{"text": message}
	if related != nil {
		result["relatedLocations"] = related
	}
	if fixes != nil {
		result["fixes"] = fixes
	}
	return result
}

func sarifRule(page Page) object {
	summary := strings.Join(strings.Fields(WithoutLinks(page.Summary)), " ")
	description := summary
	if why, _, _ := strings.Cut(page.section("Why"), "\n\n"); strings.HasSuffix(why, ".") { // and so leads into no list
		if longer := summary + " " + strings.Join(strings.Fields(WithoutLinks(why)), " "); len(longer) <= longestDescription {
			description = longer
		}
	}
	help := page.section("Fix") + "\n\nFor the reasons, with a bad and a good example, "
	return object{
		"id": page.Code, "helpUri": PageURL(page.Code), "defaultConfiguration": object{"level": sarifLevel(page.Severity)},
		"shortDescription": object{"text": summary}, "fullDescription": object{"text": description},
		"help": object{
			"text":     WithoutLinks(help) + "run `preadmit explain " + string(page.Code) + "`.",
			"markdown": page.withFullLinks(help) + "see [its page](" + PageURL(page.Code) + ").",
		},
	}
}

// sarifText escapes what SARIF would read as a placeholder or a link.
func sarifText(text string) string {
	return strings.NewReplacer("{", "{{", "}", "}}", "](", `\](`).Replace(text)
}

func sarifMessage(text string) object { return object{"text": sarifText(text)} }

func sarifArtifact(paths *repositoryPaths, file *analysis.File) object {
	return object{"uri": (&url.URL{Path: paths.of(file.Path)}).String()}
}

func sarifRegion(location analysis.Location) object {
	at := rangeOf(location)
	return object{"startLine": at.Line, "startColumn": at.Column, "endLine": at.EndLine, "endColumn": at.EndColumn}
}

func sarifLocation(paths *repositoryPaths, at analysis.Location) object {
	return object{"artifactLocation": sarifArtifact(paths, at.File), "region": sarifRegion(at)}
}

func sarifFix(paths *repositoryPaths, title string, changes []analysis.FileEdits) object {
	var artifacts []object
	for _, change := range changes {
		var replacements []object
		for _, edit := range change.Edits {
			replacements = append(replacements, object{
				"deletedRegion":   sarifRegion(analysis.Location{File: change.File, Span: edit.Span}),
				"insertedContent": object{"text": edit.Text},
			})
		}
		artifacts = append(artifacts, object{"artifactLocation": sarifArtifact(paths, change.File), "replacements": replacements})
	}
	return object{"description": sarifMessage(title), "artifactChanges": artifacts}
}
