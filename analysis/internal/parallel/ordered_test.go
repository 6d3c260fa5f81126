package parallel

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

// endless gives jobs for 0, 1, 2 and so on, of which every tenth is alone.
func endless(do func(i int) (int, error)) iter.Seq[Job[int]] {
	return func(yield func(Job[int]) bool) {
		for i := 0; yield(Job[int]{Alone: i%10 == 9, Do: func(context.Context) (int, error) { return do(i) }}); i++ {
		}
	}
}

func TestResultsAndErrorsComeInOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	second := make(chan struct{})
	var ended atomic.Int64
	emitted := 0
	err := Ordered(t.Context(), endless(func(i int) (int, error) {
		defer ended.Add(1)
		switch before := int(ended.Load()); {
		case i == 0:
			<-second // which hangs unless jobs run side by side
		case i == 1:
			close(second)
		case i >= 500:
			return 0, fmt.Errorf("job %d", i)
		case i%10 == 9 && before != i, before < i-i%10:
			t.Errorf("job %d started after %d had ended", i, before)
		}
		runtime.Gosched()
		return i, nil
	}), func(i int) error {
		if i != emitted {
			t.Errorf("got %d in the place of %d", i, emitted)
		}
		emitted++
		return nil
	})
	if fmt.Sprint(err) != "job 500" || emitted != 500 {
		t.Errorf("got %v after %d results", err, emitted)
	}
}

func TestWhatEndsARun(t *testing.T) {
	same, ignore := endless(func(i int) (int, error) { return i, nil }), func(int) error { return nil }
	full := errors.New("the disk is full")
	if err := Ordered(t.Context(), same, func(int) error { return full }); !errors.Is(err, full) {
		t.Errorf("after a failure to emit: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := Ordered(ctx, same, func(int) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
	if err := Ordered(t.Context(), endless(func(int) (int, error) { panic("oops") }), ignore); !strings.Contains(fmt.Sprint(err), "oops") {
		t.Errorf("after a panic: %v", err)
	}
}
