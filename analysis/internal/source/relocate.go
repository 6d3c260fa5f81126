package source

import "slices"

// Relocate finds in this version of a file the place that an earlier version had
// at from. It reports false where that value is gone.
func (f *File) Relocate(from Location) (Location, bool) {
	if from.File.Text == f.Text {
		return Location{f, from.Span}, true
	}
	oldDoc := from.File.DocumentAt(from.Span.Start)
	if oldDoc == nil {
		return Location{}, false
	}
	old := oldDoc.Root.Innermost(from.Span.Start)
	for old != nil && old.Parent != nil && !old.Extent().Covers(from.Span) {
		old = old.Parent
	}
	now := f.counterpartDocument(oldDoc).Counterpart(old)
	if now == nil {
		return Location{}, false
	}
	was, is := old.Extent(), now.Extent()
	moved := Span{from.Span.Start - was.Start + is.Start, from.Span.End - was.Start + is.Start}
	if is.Covers(moved) && f.Text[moved.Start:moved.End] == from.Text() {
		return Location{f, moved}, true
	}
	if now.Kind == Scalar {
		return now.Location(), true
	}
	return now.Head(), true
}

func (f *File) counterpartDocument(old *Document) *Document {
	twins := func(file *File) []*Document {
		return slices.DeleteFunc(slices.Clone(file.Documents()), func(doc *Document) bool {
			return doc.Kind != old.Kind || doc.Name != old.Name || doc.Namespace != old.Namespace
		})
	}
	if place, now := slices.Index(twins(old.File), old), twins(f); place >= 0 && place < len(now) {
		return now[place]
	}
	return nil
}
