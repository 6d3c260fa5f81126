package admission

import "context"

// Await gives what build does, or else the context's error. The server's validation and compiler cannot be
// interrupted, so the build goes on for whoever asks next.
func Await[T any](ctx context.Context, build func() (*T, error)) (*T, error) {
	var cluster *T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer catchPanic(&err)
		cluster, err = build()
	}()
	select {
	case <-done:
		return cluster, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
