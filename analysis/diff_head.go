package analysis

import (
	"context"
	"errors"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// DiffFromHead compares a file with what git's HEAD has there, each with the bindings, params and CRDs that a test of the file would name.
// It gives nil if the file is Go, new or as it was, if it is in no repository, or if no program may be started.
func (s *Snapshot) DiffFromHead(ctx context.Context, path string) (diff *Diff, err error) {
	defer reportPanic(path, &err)
	file, err := s.workspace.View(path).Read(path)
	if err != nil || source.IsForeign(file) {
		return nil, err
	}
	revision, err := s.workspace.AtRevision(ctx, "HEAD", path)
	switch {
	case errors.Is(err, workspace.ErrNoRevision):
		return nil, nil
	case err != nil:
		return nil, err
	case len(revision.Files) != 1 || revision.Files[0].Text == file.Text:
		return nil, nil
	}
	l := &loader{Snapshot: s}
	old, err := l.reader().Named(revision.Files[0]).Objects()
	if err != nil {
		return nil, err
	}
	next, err := l.reader().Named(file).Objects()
	if err != nil {
		return nil, err
	}
	bench, err := s.bench(ctx, path)
	if err != nil {
		return nil, err
	}
	around := slices.DeleteFunc(bench.Cluster().Listed(), func(object admission.Object) bool { return object.Origin.Doc.File.Path == path })
	copies := slices.Clone(around)
	for i, object := range copies {
		doc := object.Origin.Doc
		copies[i].Origin = source.NewFile(doc.File.Path, doc.File.Text).DocumentAt(doc.Span.Start).Root.At(object.Origin.Steps()...)
		if doc.MadeOf != nil {
			copies[i].Value = doc.MadeOf.Value()
		}
	}
	// What binds a policy that HEAD lacks was not there either.
	copies = slices.DeleteFunc(copies, func(object admission.Object) bool {
		name := objectfile.DocumentOf(object.Origin).Root.At("spec", "policyName").Str()
		return name != "" && !slices.ContainsFunc(old, func(policy admission.Object) bool { return policy.Origin.Doc.Name == name })
	})
	return l.diff(ctx, underTest(overriding(copies, old)), underTest(overriding(around, next)), DiffOptions{New: path})
}
