package gator

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/gatekeeper"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// An expectation is an assertion that is ready for use.
type expectation struct {
	node *source.Node
	// count is the exact number, or atLeastOne.
	count   int
	pattern *regexp.Regexp
}

const atLeastOne = -1

// assertions records what is wrong with those of a case.
func (l *loader) assertions(node *source.Node) (all []expectation) {
	list := get(node, "assertions").Items()
	if len(list) == 0 {
		l.Problemf(node, "a case needs `assertions`, such as [{violations: no}]")
	}
	for _, item := range list {
		e, violations := expectation{node: item, count: atLeastOne}, get(item, "violations")
		written := gatekeeper.AsGator(violations)
		switch count, isCount := written.(int64); {
		case isCount && count >= 0:
			e.count = int(count)
		case written == "no":
			e.count = 0
		case written != nil && written != "yes":
			l.Problemf(violations, "`violations` is yes, no, or a number that is not negative and not in quotes")
		}
		var err error
		if e.pattern, err = regexp.Compile(get(item, "message").Str()); err != nil {
			l.Problemf(get(item, "message"), "`message` is no regular expression: %v", err)
		}
		all = append(all, e)
	}
	return all
}

// counted picks the violations that it is about.
func (e expectation) counted(violations []engine.Finding) []engine.Finding {
	return slices.DeleteFunc(slices.Clone(violations), func(f engine.Finding) bool { return !e.pattern.MatchString(f.Message) })
}

func (e expectation) holds(count int) bool {
	return count == e.count || e.count == atLeastOne && count > 0
}

// judge gives nil if it holds.
func (e expectation) judge(violations []engine.Finding) []suite.Failure {
	count := len(e.counted(violations))
	if e.holds(count) {
		return nil
	}
	want, got := spell(e.count), spell(count)
	if text := e.pattern.String(); text != "" {
		want += fmt.Sprintf(" whose message matches `%s`", text)
	}
	var messages []string
	for _, f := range violations {
		messages = append(messages, f.Message)
	}
	if count != len(violations) {
		got = fmt.Sprint(count, " among ", spell(len(violations)))
	}
	if messages != nil {
		got += ": " + strings.Join(messages, "; ")
	}
	wrong := suite.Failf(cmp.Or(get(e.node, "violations"), e.node), "expected %s, got %s", want, got)
	wrong.Want, wrong.Got = want, got
	return []suite.Failure{wrong}
}

// describe adds to a mismatch, unless it holds.
func (e expectation) describe(mismatch *explain.Mismatch, violations []engine.Finding) {
	counted := e.counted(violations)
	switch {
	case e.holds(len(counted)):
	case len(counted) < e.count || e.count == atLeastOne:
		// Where enough rules are false, it may be just the message that is wrong.
		mismatch.TooFew = mismatch.TooFew || len(violations) < max(e.count, 1)
		if text, _ := e.pattern.LiteralPrefix(); text != "" {
			mismatch.Texts = append(mismatch.Texts, text)
		}
	case e.count == 0:
		for _, f := range counted {
			mismatch.Unexpected = append(mismatch.Unexpected, admission.Cause{Rule: f.Rule, Message: f.Message})
		}
	}
}

func spell(count int) string {
	switch count {
	case atLeastOne:
		return "a violation"
	case 0:
		return "no violations"
	case 1:
		return "1 violation"
	}
	return fmt.Sprint(count, " violations")
}
