package report

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis"
)

type object = map[string]any

// SARIF writes a SARIF 2.1.0 log.
func SARIF(out io.Writer, findings []analysis.Finding, version string) error {
	levels := map[analysis.Severity]string{analysis.Error: "error", analysis.Warning: "warning"}
	var codes []analysis.Code
	rules, results := []object{}, []object{}
	for _, d := range findings {
		if !slices.Contains(codes, d.Code) {
			codes, rules = append(codes, d.Code), append(rules, sarifRule(d.Code))
		}
		result := object{
			"ruleId": d.Code, "ruleIndex": slices.Index(codes, d.Code), "level": cmp.Or(levels[d.Severity], "note"),
			"message": sarifMessage(d.Message), "locations": []object{{"physicalLocation": sarifLocation(d.Location)}},
			"partialFingerprints": object{"preadmit/v1": d.Fingerprint},
		}
		var related, fixes []object
		for id, r := range d.Related {
			related = append(related, object{"id": id, "physicalLocation": sarifLocation(r.Location), "message": sarifMessage(r.Message)})
		}
		for _, fix := range d.Fixes {
			fixes = append(fixes, sarifFix(fix.Title, d.ChangesOf(fix)))
		}
		if related != nil {
			result["relatedLocations"] = related
		}
		if fixes != nil {
			result["fixes"] = fixes
		}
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

func sarifRule(code analysis.Code) object {
	return object{"id": code, "helpUri": PageURL(code), "help": object{"text": "Run `preadmit explain " + string(code) + "`."}}
}

// sarifMessage escapes what SARIF would read as a placeholder or a link.
func sarifMessage(text string) object {
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}", "](", `\](`).Replace(text)}
}

func sarifArtifact(file *analysis.File) object {
	return object{"uri": (&url.URL{Path: Path(file.Path)}).String()}
}

func sarifRegion(location analysis.Location) object {
	at := rangeOf(location)
	return object{"startLine": at.Line, "startColumn": at.Column, "endLine": at.EndLine, "endColumn": at.EndColumn}
}

func sarifLocation(at analysis.Location) object {
	return object{"artifactLocation": sarifArtifact(at.File), "region": sarifRegion(at)}
}

func sarifFix(title string, changes []analysis.FileEdits) object {
	var artifacts []object
	for _, change := range changes {
		var replacements []object
		for _, edit := range change.Edits {
			replacements = append(replacements, object{
				"deletedRegion":   sarifRegion(analysis.Location{File: change.File, Span: edit.Span}),
				"insertedContent": object{"text": edit.Text},
			})
		}
		artifacts = append(artifacts, object{"artifactLocation": sarifArtifact(change.File), "replacements": replacements})
	}
	return object{"description": sarifMessage(title), "artifactChanges": artifacts}
}
