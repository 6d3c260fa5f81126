package workspace

import (
	"sync"
	"sync/atomic"
)

// memo computes each key's value once. Its zero value is ready.
type memo[K comparable, V any] struct{ cells sync.Map }

type cell[V any] struct {
	once  sync.Once
	done  atomic.Bool
	value V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	found, ok := m.cells.Load(key)
	if !ok {
		found, _ = m.cells.LoadOrStore(key, &cell[V]{})
	}
	c := found.(*cell[V])
	c.once.Do(func() {
		c.value = compute()
		c.done.Store(true)
	})
	return c.value
}

// peek gives a value only if it is there already.
func (m *memo[K, V]) peek(key K) (value V, ok bool) {
	if found, ok := m.cells.Load(key); ok && found.(*cell[V]).done.Load() {
		return found.(*cell[V]).value, true
	}
	return value, false
}

// copyTo hands on the finished values that keep accepts, and reports whether it refused any.
func (m *memo[K, V]) copyTo(next *memo[K, V], keep func(K, V) bool) (dropped bool) {
	m.cells.Range(func(key, found any) bool {
		if c := found.(*cell[V]); !c.done.Load() {
			return true
		} else if keep(key.(K), c.value) {
			next.cells.Store(key, c)
		} else {
			dropped = true
		}
		return true
	})
	return dropped
}
