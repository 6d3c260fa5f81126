// Package parallel works through a sequence on every core, with the results of doing it on one.
package parallel

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"sync"
)

// A Job is one piece of work.
type Job[T any] struct {
	Do func(context.Context) (T, error)
	// Alone makes the job start after all earlier ones have ended, and end before a later one starts.
	// So it may change what the others read.
	Alone bool
}

type task[T any] struct {
	Job[T]
	done  chan struct{}
	value T
	err   error
}

// lead is how many jobs for each core may be ahead of the one whose turn it is. It bounds the memory.
const lead = 8

// Ordered does the jobs, and hands each result to emit, in their order and on the caller's goroutine.
// The error is the first in that order. No job is still running when it returns.
func Ordered[T any](ctx context.Context, jobs iter.Seq[Job[T]], emit func(T) error) error {
	cores := runtime.GOMAXPROCS(0)
	waiting, inOrder := make(chan *task[T], lead*cores), make(chan *task[T], lead*cores)
	var goroutines, unfinished sync.WaitGroup
	defer goroutines.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	goroutines.Go(func() {
		defer close(inOrder)
		defer close(waiting)
		for job := range jobs {
			next := &task[T]{Job: job, done: make(chan struct{})}
			select {
			case inOrder <- next:
			case <-ctx.Done():
				return
			}
			if job.Alone {
				unfinished.Wait()
				next.run(ctx)
			} else {
				unfinished.Add(1)
				waiting <- next
			}
		}
	})
	for range cores {
		goroutines.Go(func() {
			for next := range waiting {
				next.run(ctx)
				unfinished.Done()
			}
		})
	}
	for next := range inOrder {
		if <-next.done; next.err != nil {
			return next.err
		}
		if err := emit(next.value); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *task[T]) run(ctx context.Context) {
	defer close(t.done)
	defer func() {
		// No caller can recover from a panic on this goroutine.
		if cause := recover(); cause != nil {
			t.err = fmt.Errorf("a bug in preadmit: %v\n%s", cause, debug.Stack())
		}
	}()
	if t.err = ctx.Err(); t.err == nil {
		t.value, t.err = t.Do(ctx)
	}
}
