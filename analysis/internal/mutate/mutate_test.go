package mutate

import "testing"

// The editor recovers from a bug of ours, which it cannot do on another goroutine.
func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic came of a fault that has no expression")
		}
	}()
	_, _, _ = Unnoticed(t.Context(), []*Fault{{}, {}}, nil, func(int) {})
}
