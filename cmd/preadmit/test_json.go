package main

import (
	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

type jsonTestReport struct {
	Cases    []jsonCase    `json:"cases"`
	Coverage *jsonCoverage `json:"coverage,omitempty"`
	Mutation *jsonMutation `json:"mutation,omitempty"`
}

type jsonCase struct {
	File     string      `json:"file"`
	Line     int         `json:"line"`
	Name     string      `json:"name"`
	Status   string      `json:"status"`
	Failures []string    `json:"failures"`
	Why      []jsonPlace `json:"why,omitempty"`
	Notes    []string    `json:"notes,omitempty"`
	Warnings []string    `json:"warnings,omitempty"`
	Actual   any         `json:"actual,omitempty"`
}

type jsonPlace struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

func jsonCases(runs []*analysis.TestRun) []jsonCase {
	cases := []jsonCase{}
	for _, run := range runs {
		for _, result := range reportedResults(run) {
			c := jsonCase{
				File: report.Path(run.Path), Line: report.Line(result.Location), Name: result.Name, Status: string(result.Status),
				Failures: []string{}, Notes: result.Notes, Warnings: result.Warnings, Actual: report.Actual(result.Actual),
			}
			for _, failure := range result.Failures {
				text := report.Place(failure.Location) + ": " + failure.Message
				for _, related := range failure.Related {
					text += "\n" + report.Place(related.Location) + ": " + related.Message
				}
				c.Failures = append(c.Failures, text)
			}
			for _, why := range result.Why {
				c.Why = append(c.Why, jsonPlaceOf(why.Location, why.Message))
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func jsonPlaceOf(at analysis.Location, message string) jsonPlace {
	start := at.File.Position(at.Span.Start)
	return jsonPlace{report.Path(at.File.Path), start.Line, start.Column, message}
}
