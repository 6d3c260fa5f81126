package analysis

import (
	"context"
	"crypto/sha256"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// A crdKey holds all that the check of a CRD depends on. It reads no other document.
type crdKey struct {
	text        cache.Digest
	options     check.Options
	newline     string
	isAssertion bool
}

// checkedCRDs has places that count from the start of the CRD, in no file. A project ships the same CRDs in its charts,
// releases and golden files, and an edit to one of those files leaves all but one of them as they were.
var checkedCRDs = cache.New[crdKey, checkedDocument](512)

// checkOnce is checkDocument, with the result for an earlier CRD of the same text if there was one.
func checkOnce(ctx context.Context, view *workspace.View, doc *source.Document, options check.Options) checkedDocument {
	if !doc.GroupKind().IsCRD() || !doc.StandsAlone() {
		return checkDocument(ctx, view, doc, options)
	}
	start := doc.Root.Span.Start
	key := crdKey{sha256.Sum256([]byte(doc.File.Text[start:doc.Span.End])), options, doc.File.Newline(), doc.IsAssertion()}
	key.options.Earlier = nil
	if known, ok := checkedCRDs.Get(key); ok {
		checked := known.movedTo(doc.File, start)
		checked.policy.Span = doc.Span
		return checked
	}
	checked := checkDocument(ctx, view, doc, options)
	if ctx.Err() == nil && checked.policy != nil {
		checkedCRDs.Add(key, checked.movedTo(nil, -start))
	}
	return checked
}

// movedTo copies the result for a document, which has a policy, to another place.
func (c checkedDocument) movedTo(file *File, distance int) checkedDocument {
	shift := func(span *Span) { span.Start, span.End = span.Start+distance, span.End+distance }
	move := func(at *Location) {
		at.File = file
		shift(&at.Span)
	}
	c.diagnostics, c.policy = slices.Clone(c.diagnostics), new(*c.policy)
	for i := range c.diagnostics {
		d := &c.diagnostics[i]
		d.Related, d.Fixes = slices.Clone(d.Related), slices.Clone(d.Fixes)
		move(&d.Location)
		for j := range d.Related {
			move(&d.Related[j].Location)
		}
		for j := range d.Fixes {
			d.Fixes[j].Edits = slices.Clone(d.Fixes[j].Edits)
			for k := range d.Fixes[j].Edits {
				shift(&d.Fixes[j].Edits[k].Span)
			}
		}
	}
	move(&c.policy.Location)
	c.policy.Costs = slices.Clone(c.policy.Costs)
	for i := range c.policy.Costs {
		move(&c.policy.Costs[i].Location)
	}
	return c
}
