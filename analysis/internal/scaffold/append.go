package scaffold

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/mutate"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// An Existing test is one that cases can be added to.
type Existing struct {
	*search.Generator
	// Subjects are those of its policies and CRDs that are in a given file.
	Subjects []*search.Subject

	suite *suite.Suite
	cases []*mutate.Case
}

// Reopen makes a generator for the cluster of a test, and picks what it tests of a file. The cases are those that pass, in any test file.
func Reopen(ctx context.Context, test *suite.Suite, cases []*mutate.Case, in Input) (*Existing, error) {
	g, err := generatorFor(ctx, test, mutate.Known(cases))
	if err != nil {
		return nil, err
	}
	subjects := slices.DeleteFunc(g.Subjects(), func(subject *search.Subject) bool {
		return subject.Doc.File.Path != in.File.Path &&
			!slices.ContainsFunc(in.Generated, func(crd *source.Document) bool { return crd.Name == subject.Doc.Name })
	})
	if len(subjects) == 0 && len(test.Rendered) > 0 {
		subjects = g.Subjects() // A program has made them of the file.
	}
	// The rules of an XRD get their cases once, on its composite resource.
	subjects = slices.DeleteFunc(subjects, func(subject *search.Subject) bool { return subject.Doc.Name != subject.Doc.Written().Name })
	return &Existing{g, subjects, test, cases}, nil
}

// Lacking chooses the cases that the tests lack: for a kind that none admits, a fault that none notices, a way that none goes.
func (t *Existing) Lacking(ctx context.Context, progress Progress) (all Plan, err error) {
	var hits []coverage.Hits
	for _, c := range t.cases {
		hits = append(hits, coverage.Of(c.Trace, c.Checks, nil))
	}
	for _, subject := range t.Subjects {
		faults := mutate.Faults(subject)
		_, unnoticed, err := mutate.Unnoticed(ctx, faults, t.cases, func(done int) { progress.tell("trying faults", done, len(faults)) })
		if err != nil {
			return all, err
		}
		var aims []search.Aim
		copies := crd.Copies(subject.Expressions)
		for _, e := range subject.Expressions {
			same, isOriginal := copies[e.Site]
			for _, f := range unnoticed {
				if f.Expression.Site == e.Site {
					aims = append(aims, f.Aims(ctx)[0])
				}
			}
			for i, way := range coverage.Ways(e) {
				isMet := slices.ContainsFunc(append(same, e), func(e policy.Expression) bool {
					return slices.ContainsFunc(hits, func(h coverage.Hits) bool { return h.Meets(e, coverage.Ways(e)[i]) })
				})
				if isOriginal && !isMet {
					aims = append(aims, search.Going(e, way))
				}
			}
		}
		all.add(cover(ctx, t.Generator, slices.DeleteFunc(t.Baselines(ctx, subject), t.hasLike), aims, progress))
	}
	return all, ctx.Err()
}

// hasLike reports whether a case sends the same sort of request as a baseline, and fares as well.
func (t *Existing) hasLike(baseline *search.Example) bool {
	want := baseline.Trace
	return slices.ContainsFunc(t.cases, func(c *mutate.Case) bool {
		got := c.Trace.Target
		return got.Group == want.Target.Group && got.Version == want.Target.Version && got.Resource == want.Target.Resource &&
			got.Subresource == want.Target.Subresource && (got.Operation == want.Target.Operation || got.Operation != admission.Delete) &&
			(c.Result.Outcome == admission.Allow || want.Result.Outcome != admission.Allow)
	})
}

// Append gives the test file's text with a case for each example after its last. The remark, if any, goes above each.
func (t *Existing) Append(ctx context.Context, examples []*search.Example, remark string) (string, error) {
	doc := t.suite.Doc
	w := &writer{mutates: t.Mutates(), names: caseNames(doc.File), remark: remark}
	w.defaults, _ = doc.Root.Get("defaults").Value().(map[string]any)
	return appendCases(doc, len(examples),
		func(known *anchors) string { w.anchors = known; return w.cases(ctx, examples) },
		func(i int) source.Ordered { return w.fields(ctx, examples[i]) })
}

func caseNames(file *source.File) map[string]bool {
	names := map[string]bool{}
	for _, doc := range file.Documents() {
		for _, c := range doc.Root.Get("cases").Items() {
			names[c.Get("name").Str()] = true
		}
	}
	return names
}

// appendCases gives the text of a test's file with more cases: as lines if it has a block list, and else each written out.
func appendCases(doc *source.Document, count int, lines func(*anchors) string, writtenOut func(i int) source.Ordered) (string, error) {
	list, known := doc.Root.Get("cases"), anchorsIn(doc)
	keep := maps.Clone(known.taken)
	var edits []source.Edit
	if list.AppendLines("-") != nil {
		edits = list.AppendLines("\n" + lines(known))
	} else {
		var cases []any
		for i := range count {
			cases = append(cases, writtenOut(i))
		}
		if edits = list.AppendInFlow(cases); edits == nil {
			edits = doc.Root.SetField("cases", cases)
		}
	}
	text := source.Apply(doc.File.Text, edits)
	if err := onlyAppends(doc, text, count); err != nil {
		return "", fmt.Errorf("%s: %w", list.Head(), err)
	}
	return withoutIdleAnchors(text, slices.Index(doc.File.Documents(), doc), keep), nil
}

// onlyAppends reads the new text back. YAML has too many layouts to trust the edits alone.
func onlyAppends(doc *source.Document, text string, added int) error {
	before, after := doc.File.Documents(), source.NewFile(doc.File.Path, text).Documents()
	if slices.EqualFunc(before, after, func(old, now *source.Document) bool {
		was, is := old.Value(), now.Value()
		if cases, _ := is["cases"].([]any); old == doc && len(cases) >= added {
			existing, _ := was["cases"].([]any)
			was, is = maps.Clone(was), maps.Clone(is)
			was["cases"], is["cases"] = append([]any{}, existing...), cases[:len(cases)-added]
		}
		return objectdiff.Equal(was, is)
	}) {
		return nil
	}
	return errors.New("the cases are laid out in a way that adding one would break: write them as a block list")
}
