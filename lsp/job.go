package lsp

import (
	"context"
	"sync"
	"time"
)

// A job is background work that only the newest state needs. One goroutine
// runs it, so a burst of edits never piles work up.
type job struct {
	wake chan time.Duration

	mu     sync.Mutex
	cancel context.CancelFunc
}

func newJob() *job {
	return &job{wake: make(chan time.Duration, 1), cancel: func() {}}
}

// restart cancels the run in hand, and asks for another after the delay.
func (j *job) restart(delay time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cancel()
	j.schedule(delay)
}

// again asks for another run, after the one in hand has ended.
func (j *job) again(delay time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.wake) == 0 {
		j.schedule(delay)
	}
}

func (j *job) schedule(delay time.Duration) {
	select {
	case <-j.wake:
	default:
	}
	j.wake <- delay
}

// serve runs work each time that it is asked for, until ctx ends.
func (j *job) serve(ctx context.Context, work func(context.Context)) {
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case delay := <-j.wake:
			due = time.After(delay)
		case <-due:
			j.run(ctx, work)
		}
	}
}

func (j *job) run(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	j.mu.Lock()
	j.cancel = cancel
	superseded := len(j.wake) > 0
	j.mu.Unlock()
	if !superseded {
		work(ctx)
	}
}
