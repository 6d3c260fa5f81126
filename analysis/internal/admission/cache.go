package admission

import (
	"runtime"
	"sync"
	"weak"

	"github.com/preadmit/preadmit/analysis/internal/cache"
)

// A contentCache builds a value once for each distinct object, however many ask at a time. It keeps the most recent
// values alive, and finds any other for as long as someone holds it, so a cluster may well be larger than the cache.
type contentCache[T any] struct {
	recent cache.Cache[cache.Digest, func() (*T, error)]
	held   sync.Map // digest to weak.Pointer[T]
}

func newContentCache[T any](size int) *contentCache[T] {
	return &contentCache[T]{recent: cache.New[cache.Digest, func() (*T, error)](size)}
}

func (c *contentCache[T]) get(value map[string]any, build func() (*T, error)) (*T, error) {
	key, err := cache.DigestOf(value)
	if err != nil {
		return build() // which meets the same fault, and words it
	}
	result, ok := c.recent.Get(key)
	if !ok {
		result = sync.OnceValues(func() (*T, error) { return c.findOrBuild(key, build) })
		if earlier, raced, _ := c.recent.PeekOrAdd(key, result); raced {
			result = earlier
		}
	}
	return result()
}

func (c *contentCache[T]) findOrBuild(key cache.Digest, build func() (*T, error)) (*T, error) {
	if pointer, ok := c.held.Load(key); ok {
		if found := pointer.(weak.Pointer[T]).Value(); found != nil {
			return found, nil
		}
	}
	built, err := build()
	if err == nil {
		pointer := weak.Make(built)
		c.held.Store(key, pointer)
		runtime.AddCleanup(built, func(key cache.Digest) { c.held.CompareAndDelete(key, pointer) }, key)
	}
	return built, err
}
