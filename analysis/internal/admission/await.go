package admission

import "context"

// Start begins a build, and gives a function that waits for it, or else gives the context's error. The server's validation
// and compiler cannot be interrupted, so the build goes on for whoever asks next.
func Start[T any](build func() (*T, error)) func(context.Context) (*T, error) {
	var built *T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer catchPanic(&err)
		built, err = build()
	}()
	return func(ctx context.Context) (*T, error) {
		select {
		case <-done:
			return built, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Await is Start for a build that only one caller waits for.
func Await[T any](ctx context.Context, build func() (*T, error)) (*T, error) {
	return Start(build)(ctx)
}
