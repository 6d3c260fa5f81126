package stream

import (
	"context"
	"fmt"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Map does some work for each object of surveyed files, on every core, and hands the results to emit in the objects' order.
// Nothing runs beside the work for a Namespace or a CRD, which may therefore change what that for later objects reads.
func Map[T any](ctx context.Context, files []*File, work func(context.Context, admission.Object) (T, error), emit func(T) error) error {
	job := func(alone bool, read func() ([]admission.Object, error)) parallel.Job[[]T] {
		return parallel.Job[[]T]{Alone: alone, Do: func(ctx context.Context) ([]T, error) {
			objects, err := read()
			results := make([]T, len(objects))
			for i := 0; i < len(objects) && err == nil; i++ {
				results[i], err = work(ctx, objects[i])
			}
			return results, err
		}}
	}
	jobs := func(yield func(parallel.Job[[]T]) bool) {
		for _, file := range files {
			for i, object := range file.objects {
				read := func() ([]admission.Object, error) { return file.objects[i : i+1], nil }
				if !yield(job(eval.IsPrerequisite(object.Value), read)) {
					return
				}
			}
			rest := file.fingerprints
			if len(rest) == 0 {
				continue
			}
			for read := range file.pieces() {
				known := rest[0]
				if !yield(job(len(known.groundwork) > 0, func() ([]admission.Object, error) { return file.objectsOf(read, known) })) {
					return
				}
				rest = rest[1:]
			}
		}
	}
	return parallel.Ordered(ctx, jobs, func(results []T) error {
		for _, result := range results {
			if err := emit(result); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *File) objectsOf(read func() (*source.File, error), known fingerprint) ([]admission.Object, error) {
	piece, err := read()
	if err != nil {
		return nil, err
	}
	if hashOf(piece) != known.hash {
		return nil, fmt.Errorf("%s: the file changed while it was being read", source.Location{File: piece})
	}
	if !known.others {
		return known.groundwork, nil
	}
	return f.contents(piece).Objects()
}
