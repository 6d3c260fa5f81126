package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Map converts a list on every core. If ctx ends, the result is cut short. A panic is passed on to the caller.
func Map[From, To any](ctx context.Context, list []From, convert func(From) To) []To {
	results := make([]To, len(list))
	var taken atomic.Int64
	var failure atomic.Value
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				failure.CompareAndSwap(nil, fmt.Sprintf("%v\n%s", cause, debug.Stack()))
			}
		}()
		for ctx.Err() == nil {
			i := int(taken.Add(1)) - 1
			if i >= len(list) {
				return
			}
			results[i] = convert(list[i])
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(list)) - 1 {
		others.Go(work)
	}
	work()
	if others.Wait(); failure.Load() != nil {
		panic(failure.Load())
	}
	return results[:min(int(taken.Load()), len(list))]
}
