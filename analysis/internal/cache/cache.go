// Package cache keeps the results of pure functions.
package cache

import (
	"crypto/sha256"
	"encoding/json"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A Cache holds a bounded number of values, and drops the least recently used. It is safe for concurrent use.
type Cache[K comparable, V any] struct{ *lru.Cache[K, V] }

// New makes a cache that holds at most size values.
func New[K comparable, V any](size int) Cache[K, V] {
	recent, err := lru.New[K, V](size)
	if err != nil {
		panic(err) // Sizes are constants.
	}
	return Cache[K, V]{recent}
}

// GetOrCompute gives the value for a key. Two callers may both compute one that is missing.
func (c Cache[K, V]) GetOrCompute(key K, compute func() V) V {
	value, known := c.Get(key)
	if !known {
		value = compute()
		c.Add(key, value)
	}
	return value
}

// A Memo holds what is derived from one value, for as long as that lives. Its zero value is ready, and it is safe for concurrent use.
type Memo struct{ results sync.Map }

// Once gives the result for a key, which only the first caller computes.
func Once[T any](m *Memo, key any, compute func() T) T {
	result, known := m.results.Load(key)
	if !known {
		result, _ = m.results.LoadOrStore(key, sync.OnceValue(compute))
	}
	return result.(func() T)()
}

// A Digest stands for some content in a key.
type Digest = [sha256.Size]byte

// DigestOf gives the digest of a value's JSON, if it has any: YAML also has .nan and .inf.
func DigestOf(value any) (Digest, error) {
	data, err := json.Marshal(value)
	return sha256.Sum256(data), err
}
