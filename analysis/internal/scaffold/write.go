package scaffold

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

const preamble = `# Each case expects what happened when this file was made. Check that this is what you mean,
# then add a case that trips each rule. The next line and the annotation keep the file from being deployed.
# +argocd:skip-file-rendering
`

// expect runs the cases, and makes each expect its outcome. It drops those that cannot run.
func (d *draft) expect(ctx context.Context) error {
	file := source.NewFile(d.Output, d.text())
	loaded := d.Environment.Load(file)[0]
	results, err := loaded.Run(ctx, loaded.Cases, suite.Options{Explain: true})
	if err != nil {
		return err
	}
	problems := loaded.Problems
	var kept []draftCase
	for i, result := range results {
		if result.Exchange == nil {
			// The first failure of a draft is that it expects nothing yet.
			problems = append(problems, result.Failures[len(result.Failures)-1])
			continue
		}
		c, got := d.cases[i], result.Exchange.Result
		c.fields["expect"] = string(got.Outcome)
		if got.Outcome == admission.Skip && len(result.Why) > 0 {
			c.remark = strings.TrimSpace(c.remark + " " + result.Why[0].Message)
		} else if got.Outcome != admission.Allow {
			c.remark = strings.TrimSpace(c.remark + " " + suite.Account(got))
		}
		kept = append(kept, c)
	}
	if d.cases = kept; kept != nil {
		return nil
	}
	cause := problems[0].Message
	if related := problems[0].Related; len(related) > 0 {
		cause = related[0].Location.String() + ": " + cause
	}
	return fmt.Errorf("no test of this file could run: %s", cause)
}

func (d *draft) text() string {
	header := source.Ordered{
		{Key: "apiVersion", Value: suite.APIVersion},
		{Key: "kind", Value: "AdmissionTest"},
		{Key: "metadata", Value: source.Ordered{
			{Key: "name", Value: d.stem() + "-test"},
			{Key: "annotations", Value: map[string]any{"config.kubernetes.io/local-config": "true"}},
		}},
		{Key: "policies", Value: source.InOrder(d.policies, nil)},
	}
	if d.cluster != nil {
		header = append(header, source.Field{Key: "cluster", Value: source.InOrder(d.cluster, nil)})
	}
	params := d.cases[0].fields["params"]
	sharedParams := params != nil &&
		!slices.ContainsFunc(d.cases, func(c draftCase) bool { return !objectdiff.Equal(c.fields["params"], params) })
	if sharedParams {
		header = append(header, source.Field{Key: "defaults", Value: source.InOrder(map[string]any{"params": params}, nil)})
	}
	var cases []string
	for _, c := range d.cases {
		cases = append(cases, c.text(sharedParams))
	}
	return preamble + source.Format(header) + "cases:\n" + strings.Join(cases, "\n")
}

func (c draftCase) text(sharedParams bool) string {
	fields := source.Ordered{{Key: "name", Value: c.name}}
	for _, key := range []string{"operation", "subresource", "params", "parent", "oldObject", "object", "expect"} {
		if value := c.fields[key]; value != nil && (key != "params" || !sharedParams) {
			fields = append(fields, source.Field{Key: key, Value: source.InOrder(value, nil)})
		}
	}
	text := "  - " + strings.ReplaceAll(strings.TrimSuffix(source.Format(fields), "\n"), "\n", "\n    ") + "\n"
	if c.remark != "" {
		text += "    # " + oneLine(c.remark) + "\n"
	}
	return text
}

// oneLine makes a policy's message fit in a comment.
func oneLine(text string) string {
	const width = 200
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) }), " "))
	if len(runes) > width {
		return string(runes[:width]) + "…"
	}
	return string(runes)
}
