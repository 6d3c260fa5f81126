package main

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Classname string        `xml:"classname,attr"`
	File      string        `xml:"file,attr"`
	Line      int           `xml:"line,attr"`
	Time      seconds       `xml:"time,attr"`
	Failure   *junitFailure `xml:"failure"`
	Error     *junitFailure `xml:"error"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Details string `xml:",chardata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

func (c *junitCounts) count(result analysis.TestResult) {
	c.Tests++
	c.Time += seconds(result.Duration)
	switch result.Status {
	case analysis.TestFailed:
		c.Failures++
	case analysis.TestInvalid:
		c.Errors++
	}
}

func writeJUnit(out io.Writer, runs []*analysis.TestRun) error {
	all := junitReport{junitCounts: junitCounts{Name: "preadmit"}}
	for _, run := range runs {
		suite := junitSuite{junitCounts: junitCounts{Name: report.Path(run.Path)}}
		for _, result := range reportedResults(run) {
			all.count(result)
			suite.count(result)
			suite.Cases = append(suite.Cases, junitCaseOf(suite.Name, result))
		}
		if suite.Cases != nil {
			all.Suites = append(all.Suites, suite)
		}
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	return err
}

// junitClass spells tests/size.test.yaml as tests.size_test. Jenkins takes what follows the last dot for the class, and the rest
// for its package.
func junitClass(file string) string {
	steps := strings.Split(strings.TrimSuffix(file, path.Ext(file)), "/")
	steps = slices.DeleteFunc(steps, func(step string) bool { return step == ".." || step == "" })
	for i, step := range steps {
		steps[i] = strings.ReplaceAll(step, ".", "_")
	}
	return strings.Join(steps, ".")
}

func junitCaseOf(file string, result analysis.TestResult) junitCase {
	c := junitCase{
		Name: report.Safe(cmp.Or(result.Name, file)), Classname: junitClass(file), File: file,
		Line: report.Line(result.Location), Time: seconds(result.Duration),
	}
	var details strings.Builder
	p := report.NewPrinter(&details)
	printDetails(p, result)
	for _, note := range result.Notes {
		p.Printf("  note: %s\n", note)
	}
	switch result.Status {
	case analysis.TestPassed:
		c.Output = details.String()
	case analysis.TestFailed:
		c.Failure = &junitFailure{report.Safe(result.Failures[0].Message), "test-failed", details.String()}
	case analysis.TestInvalid:
		c.Error = &junitFailure{report.Safe(result.Failures[0].Message), "invalid-test", details.String()}
	}
	return c
}
