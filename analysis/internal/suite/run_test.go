package suite

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

func runOne(ctx context.Context, options Options, run func(context.Context, Options) Result) ([]Result, error) {
	c := &Case{Label: source.NewFile("a.yaml", "name: a").Documents()[0].Root, Run: run}
	return new(Suite).Run(ctx, []*Case{c}, options)
}

func TestACaseThatRunsOutOfTimeNeverPasses(t *testing.T) {
	results, err := runOne(t.Context(), Options{Timeout: time.Millisecond}, func(ctx context.Context, _ Options) Result {
		<-ctx.Done()
		return Judged(nil, "error", nil)
	})
	if err != nil || results[0].Status != Invalid || !strings.Contains(results[0].Failures[0].Message, "time limit of 1ms") {
		t.Errorf("got %+v, %v", results, err)
	}
}

func TestAPanicCostsOneCase(t *testing.T) {
	results, err := runOne(t.Context(), Options{}, func(context.Context, Options) Result { panic("oops") })
	if err != nil || results[0].Status != Invalid || !strings.Contains(results[0].Failures[0].Message, "oops") {
		t.Errorf("got %+v, %v", results, err)
	}
}

func TestACancelledRunHasNoResults(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	results, err := runOne(ctx, Options{}, func(context.Context, Options) Result {
		cancel()
		return Judged(nil, "error", nil)
	})
	if results != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v, %v", results, err)
	}
}
