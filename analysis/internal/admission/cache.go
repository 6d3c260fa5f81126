package admission

import (
	"crypto/sha256"
	"encoding/json"
	"runtime"
	"sync"
	"weak"

	lru "github.com/hashicorp/golang-lru/v2"
)

type digest = [sha256.Size]byte

// A contentCache builds a value once for each distinct object, however many ask at a time. It keeps the most recent
// values alive, and finds any other for as long as someone holds it, so a cluster may well be larger than the cache.
type contentCache[T any] struct {
	recent func() *lru.Cache[digest, func() (*T, error)]
	held   sync.Map // digest to weak.Pointer[T]
}

func newContentCache[T any](size int) *contentCache[T] {
	return &contentCache[T]{recent: sync.OnceValue(func() *lru.Cache[digest, func() (*T, error)] {
		cache, _ := lru.New[digest, func() (*T, error)](size) // fails only on a size below 1
		return cache
	})}
}

func (c *contentCache[T]) get(value map[string]any, build func() (*T, error)) (*T, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return build() // which meets the same fault, and words it
	}
	key := sha256.Sum256(data)
	result, ok := c.recent().Get(key)
	if !ok {
		result = sync.OnceValues(func() (*T, error) { return c.findOrBuild(key, build) })
		if earlier, raced, _ := c.recent().PeekOrAdd(key, result); raced {
			result = earlier
		}
	}
	return result()
}

func (c *contentCache[T]) findOrBuild(key digest, build func() (*T, error)) (*T, error) {
	if pointer, ok := c.held.Load(key); ok {
		if found := pointer.(weak.Pointer[T]).Value(); found != nil {
			return found, nil
		}
	}
	built, err := build()
	if err == nil {
		pointer := weak.Make(built)
		c.held.Store(key, pointer)
		runtime.AddCleanup(built, func(key digest) { c.held.CompareAndDelete(key, pointer) }, key)
	}
	return built, err
}
