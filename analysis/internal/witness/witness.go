// Package witness finds, for a finding about requests, one that shows it.
package witness

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/mutate"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A finding is a diagnostic in one expression of a generator's subject.
type finding struct {
	diag.Diagnostic
	ctx        context.Context
	generator  *search.Generator
	subject    *search.Subject
	expression policy.Expression
}

var finders = map[diag.Code]func(finding) *search.Example{
	diag.UnguardedField: failure, diag.NullObject: failure, diag.MayFail: failure, diag.UnknownParamKey: failure,
	diag.UnknownField: failure, diag.TypeMismatch: failure, diag.BrokenAutogen: brokenCopy,
	diag.PatchPath: badPatch, diag.RepeatedMutation: repetition,
	diag.OrderedAsText: fixed, diag.LoosePattern: fixed,
	diag.ContainerBypass: containerBypass, diag.SubresourceBypass: subresourceBypass, diag.ImmutableBypass: immutableBypass,
}

// Applies reports whether a finding is about some request to a policy or a CRD.
func Applies(d diag.Diagnostic) bool {
	doc, node := source.Enclosing(d.Location)
	if finders[d.Code] == nil || node == nil {
		return false
	} else if code := marker.Of(doc.File); code != nil {
		return code.MarkerAt(d.Location.Span.Start).IsRule()
	}
	return doc.GroupKind().IsTestable() && !doc.Partial && node.Name != "pattern"
}

// Find gives a request that the evaluator confirms to do what the finding says, or nil if none is found.
func Find(ctx context.Context, g *search.Generator, d diag.Diagnostic) *search.Example {
	for _, subject := range g.Subjects() {
		for _, e := range subject.Expressions {
			if e.Node.Doc.File.Path != d.Location.File.Path || !e.Node.Span.Covers(d.Location.Span) || !Applies(d) {
				continue
			}
			// A marker may stand for many fields, and what is found need not hold of each.
			if example := finders[d.Code](finding{d, ctx, g, subject, e}); example != nil || !source.IsForeign(d.Location.File) {
				return example
			}
		}
	}
	return nil
}

// marked is the innermost node that holds the finding's place, or nil.
func (f finding) marked() (node *policy.Node) {
	for n := range f.expression.Root.All() {
		if f.expression.Location(n.Span).Span.Covers(f.Location.Span) {
			node = n
		}
	}
	return node
}

// failure makes the marked node fail, or one of the nodes just around it.
func failure(f finding) *search.Example {
	const tries = 3
	for marked, i := f.marked(), 0; marked != nil && i < tries; marked, i = marked.Parent, i+1 {
		if example := f.generator.Find(f.ctx, search.Failing(f.expression, marked)); example != nil {
			return example
		}
	}
	return nil
}

// brokenCopy makes the expression fail in one of the policy's copies.
func brokenCopy(f finding) *search.Example {
	for _, copied := range f.generator.Copies(f.subject) {
		for _, e := range copied.Expressions {
			if e.Node != f.expression.Node {
				continue
			}
			inCopy, find := finding{f.Diagnostic, f.ctx, f.generator, copied, e}, failure
			if e.IsMutation() {
				find = badPatch
			}
			if example := find(inCopy); example != nil {
				return example
			}
		}
	}
	return nil
}

// badPatch finds a patch that cannot be applied, or else one that takes away what the object had.
func badPatch(f finding) *search.Example {
	path, _ := f.marked().StringValue() // The library's error names the operation's path. One that is computed is "" here.
	fails := func(example *search.Example) bool {
		return slices.ContainsFunc(example.Trace.Evaluations(), func(run admission.Evaluation) bool {
			return run.Node == f.expression.Node && run.Err != nil && strings.Contains(run.Err.Error(), path)
		})
	}
	loses := func(example *search.Example) bool {
		return slices.ContainsFunc(example.Trace.Result.Mutations, func(m admission.Mutation) bool {
			return m.Rule == f.expression.Node && slices.ContainsFunc(objectdiff.Diff(m.Before, m.After), func(c objectdiff.Change) bool {
				return c.Kind != objectdiff.Added && strings.HasPrefix(c.Path.Pointer().String(), path)
			})
		})
	}
	if example := f.generator.Find(f.ctx, search.Mutating(f.expression, fails)); example != nil {
		return example
	}
	return f.generator.Find(f.ctx, search.Mutating(f.expression, loses))
}

// repetition finds a request whose result the mutation changes again.
func repetition(f finding) *search.Example {
	return f.generator.Find(f.ctx, search.Mutating(f.expression, func(example *search.Example) bool {
		again, _ := example.World().MutateAgain(f.ctx, example.Request)
		return slices.ContainsFunc(again, func(m admission.Mutation) bool { return m.Rule == f.expression.Node })
	}))
}

// fixed finds a request that gets another answer once the finding's fix is applied.
func fixed(f finding) *search.Example {
	e, file := f.expression, f.Location.File
	for _, fix := range f.Fixes {
		_, written := source.Enclosing(e.Node.Location())
		doc := source.WithText(file, source.Apply(file.Text, fix.Edits)).DocumentAt(e.Node.Span.Start)
		text := doc.Root.At(written.Steps()...).Str()
		var sites []*policy.Site
		for _, other := range f.subject.Expressions {
			if other.Site == e.Site {
				break
			} else if other.Is(policy.Variable) {
				sites = append(sites, other.Site)
			}
		}
		fixed := policy.Compile(append(sites, e.WithText(text)), 0)[len(sites)]
		if fixed.Root == nil {
			continue
		}
		edit := source.Edit{Span: source.Span{End: len(e.Text)}, Text: text}
		fault := &mutate.Fault{Mutant: &mutant.Mutant{Node: e.Root, Replacement: fixed.Root, Edit: edit}, Expression: e}
		if example := fault.Example(f.ctx, f.generator, nil); example != nil {
			return example
		}
	}
	return nil
}
