package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// expressions runs the flow analysis, and words what it and the compiler have found.
func expressions(p *pass) {
	p.input.Expressions, p.input.Earlier = p.Expressions, p.options.Earlier
	p.Flow = flow.Analyze(p.Context, p.input)
	if p.Context.Err() != nil {
		return
	}
	untyped := map[string]bool{} // The server takes a variable that does not compile for dyn.
	for _, e := range p.Flow.Expressions {
		x := &expression{Expression: e, pass: p, issues: slices.Clone(e.Issues), findings: slices.Clone(e.Findings)}
		readsUntyped := slices.ContainsFunc(e.VariablesRead(), func(name string) bool { return untyped[name] })
		if readsUntyped {
			take(&x.issues, x.isAboutDyn)
		}
		if e.Is(policy.Variable) {
			untyped[e.Name] = readsUntyped || len(e.Issues) > 0
		}
		for _, check := range expressionChecks {
			check(x)
		}
		for _, d := range x.found {
			if d.Severity == diag.Error || !p.Doc.IsFragment() && !x.hasErrorAt(d.Location.Span) {
				p.report(d)
			}
		}
	}
}

// expressionChecks each take the issues and findings that are theirs. What none takes is a type-mismatch.
var expressionChecks = []func(*expression){
	syntaxErrors,
	needsNewerCEL,
	computedFormats,
	laterIssues,
	plainAlternatives,
	splitNames,
	undeclared,
	unknownFields,
	atomicFields,
	patchPaths,
	nullObjects,
	unknownParamKeys,
	unguardedFields,
	misspeltValues,
	repeatedMutations,
	mayFail,
	orderedAsText,
	loosePatterns,
	constantConditions,
	unusableResult,
	typeMismatches,
	uncheckedResult,
	overBudget,
}

// An expression is one that is being checked, with what has yet to be put into words.
type expression struct {
	*flow.Expression
	pass     *pass
	issues   []policy.Issue
	findings []*flow.Finding
	found    []diag.Diagnostic
}

// hasErrorAt reports whether something in a span is certainly wrong. What else might go wrong there is beside the point.
func (x *expression) hasErrorAt(span source.Span) bool {
	return slices.ContainsFunc(x.found, func(d diag.Diagnostic) bool {
		return d.Severity == diag.Error && d.Location.Span.Start < span.End && span.Start < d.Location.Span.End
	})
}

func (x *expression) isAboutDyn(issue policy.Issue) bool {
	if issue.Stage == policy.Returning {
		return x.Checked.OutputType().String() == "dyn"
	}
	return strings.HasPrefix(issue.Message, "expected type") && strings.Contains(issue.Message, "'dyn'")
}

// take removes the items that a test picks from a list, and gives them.
func take[T any](list *[]T, picks func(T) bool) []T {
	var taken []T
	*list = slices.DeleteFunc(*list, func(item T) bool {
		picked := picks(item)
		if picked {
			taken = append(taken, item)
		}
		return picked
	})
	return taken
}

func (x *expression) takeIssues(prefix string) []policy.Issue {
	return take(&x.issues, func(issue policy.Issue) bool { return strings.HasPrefix(issue.Message, prefix) })
}

func (x *expression) takeFindings(problems ...flow.Problem) []*flow.Finding {
	return take(&x.findings, func(f *flow.Finding) bool { return slices.Contains(problems, f.Problem) })
}

func (x *expression) add(d diag.Diagnostic) { x.found = append(x.found, d) }

// diagnose makes a diagnostic on a span of the expression, or on its first lines if it is long.
func (x *expression) diagnose(code diag.Code, span source.Span, format string, args ...any) diag.Diagnostic {
	return diag.New(code, x.Location(span).FirstLines(), format, args...)
}

// fix makes a repair from edits whose spans are in the expression. It is empty if it would write out a template's placeholder.
func (x *expression) fix(title string, safe bool, edits ...source.Edit) diag.Fix {
	if slices.ContainsFunc(edits, func(edit source.Edit) bool { return source.IsPlaceholder(edit.Text) }) {
		return diag.Fix{}
	}
	return diag.Fix{Title: title, Safe: safe && !x.equatesOperands(edits), Edits: x.Node.ReplaceAll(edits)}
}

// equatesOperands reports whether edits leave an operator with the same text on both sides, which nobody means.
func (x *expression) equatesOperands(edits []source.Edit) bool {
	edited := func(n *policy.Node) string {
		var inside []source.Edit
		for _, edit := range edits {
			if n.Span.Covers(edit.Span) {
				edit.Span = source.Span{Start: edit.Span.Start - n.Span.Start, End: edit.Span.End - n.Span.Start}
				inside = append(inside, edit)
			}
		}
		return source.Apply(x.Text[n.Span.Start:n.Span.End], inside)
	}
	for _, edit := range edits {
		for n := x.Root.At(edit.Span.End); n != nil; n = n.Parent {
			if n.Kind == policy.Operator && len(n.Args) == 2 && edited(n.Args[0]) == edited(n.Args[1]) {
				return true
			}
		}
	}
	return false
}

// rename adds "did you mean" and its fix, if there is a name to offer.
func (x *expression) rename(d diag.Diagnostic, name string, safe bool, spans ...source.Span) diag.Diagnostic {
	if name == "" {
		return d
	}
	var edits []source.Edit
	for _, span := range spans {
		edits = append(edits, source.Edit{Span: span, Text: name})
	}
	d.Message += "; did you mean `" + name + "`?"
	return d.WithFix(x.fix("Change to `"+name+"`", safe, edits...))
}

// code gives a span of the expression on one line, without comments.
func (x *expression) code(span source.Span) string {
	var text strings.Builder
	end := 0
	for _, token := range policy.Tokens(x.Text[span.Start:span.End]) {
		if token.Kind == policy.Comment {
			continue
		}
		if token.Span.Start > end && text.Len() > 0 && token.Text != "." {
			text.WriteByte(' ')
		}
		text.WriteString(token.Text)
		end = token.Span.End
	}
	return text.String()
}

func surround(span source.Span, before, after string) []source.Edit {
	return []source.Edit{source.Insertion(span.Start, before), source.Insertion(span.End, after)}
}

// celString quotes text for CEL.
func celString(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`).Replace(text) + "'"
}
