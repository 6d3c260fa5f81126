package flow

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A setting is all that the walk of a policy reads, besides its expressions. What a walk comes to read must be added here.
type setting struct {
	kind                   kinds.Kind
	onlyValid, withPlugins bool
	subjects               []*policy.Subject
	match, failurePolicy   *source.Node
	paramsType             *schema.Type
	bindings, params       []*source.Document
}

func (u *unit) setting() *setting {
	owner := model.OwnerOf(u.expressions[0].Site)
	s := &setting{
		kind: owner.Doc.GroupKind(), onlyValid: u.OnlyValid, withPlugins: u.WithPlugins, subjects: u.subjects,
		match: owner.Match().Node, failurePolicy: owner.Spec.Get("failurePolicy"), paramsType: u.paramsType(owner), params: u.Params,
	}
	for _, binding := range u.Bindings {
		s.bindings = append(s.bindings, binding.Doc)
	}
	return s
}

func (s *setting) equal(other *setting) bool {
	sameSubject := func(a, b *policy.Subject) bool {
		return a.Resource == b.Resource && a.Type == b.Type && a.Group == b.Group && a.Noun == b.Noun &&
			slices.Equal(a.Operations, b.Operations) && source.Alike(a.Entry, b.Entry)
	}
	sameDocument := func(a, b *source.Document) bool { return a.Partial == b.Partial && source.Alike(a.Root, b.Root) }
	return s == other || s.kind == other.kind && s.onlyValid == other.onlyValid && s.withPlugins == other.withPlugins &&
		s.paramsType == other.paramsType && slices.EqualFunc(s.subjects, other.subjects, sameSubject) &&
		source.Alike(s.match, other.match) && source.Alike(s.failurePolicy, other.failurePolicy) &&
		slices.EqualFunc(s.bindings, other.bindings, sameDocument) && slices.EqualFunc(s.params, other.params, sameDocument)
}

// A question is all that decides what a walk finds.
type question struct {
	setting  *setting
	members  []*Expression
	isBeside []bool
	named    []string
	isPart   bool
}

func (q question) equal(other question) bool {
	// Equal texts share their compilation only if their roles and all that is in scope are equal too.
	same := func(a, b *Expression) bool { return a.Compiled == b.Compiled && a.Name == b.Name }
	return slices.EqualFunc(q.members, other.members, same) && slices.Equal(q.isBeside, other.isBeside) &&
		slices.Equal(q.named, other.named) && q.isPart == other.isPart && q.setting.equal(other.setting)
}

// A walk answers a question. Its unit may have been walked for an equal one, about an earlier text of the file, and never changes.
type walk struct {
	question
	*unit
}

func (d *division) walk(ctx context.Context, p part, isPart bool) *walk {
	q := question{setting: d.setting, named: p.named, isPart: isPart}
	q.members, q.isBeside = d.members(p)
	return &walk{q, cache.Reuse(d.Earlier, q.members[len(q.members)-1].Compiled, q, question.equal, func() *unit {
		expressions := make([]*Expression, len(q.members))
		for i, e := range q.members {
			expressions[i] = &Expression{Expression: e.Expression, isBeside: q.isBeside[i], derived: &cache.Memo{}}
		}
		u := newUnit(d.Input, expressions)
		u.subjects, u.named, u.isPart = d.subjects, q.named, isPart
		u.analyze(ctx)
		u.World, u.Earlier, u.passResults = nil, nil, nil // They would keep a whole workspace alive.
		return u
	})}
}

// resultOf gives what was found in a member, in terms of the documents that the question is about.
func (w *walk) resultOf(index int) *Expression {
	e := *w.expressions[index]
	e.Expression, e.sampleNow = w.members[index].Expression, w.sampleNow
	e.Reads, e.Findings = slices.Clone(e.Reads), slices.Clone(e.Findings)
	for i := range e.Reads {
		e.Reads[i].Subject = w.subjectNow(e.Reads[i].Subject)
	}
	for i, earlier := range e.Findings {
		f := *earlier
		f.Sample, f.Subjects = w.sampleNow(f.Sample), nil
		for _, subject := range earlier.Subjects {
			f.Subjects = append(f.Subjects, w.subjectNow(subject))
		}
		if f.RefusedBy != nil {
			f.RefusedBy = w.members[slices.Index(w.expressions, f.RefusedBy)]
		}
		e.Findings[i] = &f
	}
	return &e
}

func (w *walk) subjectNow(subject *policy.Subject) *policy.Subject {
	if i := slices.Index(w.subjects, subject); i >= 0 {
		return w.question.setting.subjects[i]
	}
	return subject // It is a kind that the policy only names.
}

// sampleNow finds a value of a param object again. It accepts nil.
func (w *walk) sampleNow(sample *source.Node) *source.Node {
	if i := slices.IndexFunc(w.Params, func(doc *source.Document) bool { return sample != nil && doc == sample.Doc }); i >= 0 {
		return w.question.setting.params[i].Root.At(sample.Steps()...)
	}
	return sample
}
