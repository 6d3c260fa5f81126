// Package heapfloor, once imported, puts off the first garbage collection.
//
// Kubernetes' initialisers and a short run allocate some 20 MB, most of it for good. Collecting
// that at 4, 8 and 16 MB costs a sixth of a short run and frees next to nothing. It is a package
// of its own because main's code would run only after those initialisers.
package heapfloor

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// firstPercent puts the first collection at 8 times the runtime's floor of 4 MB.
const firstPercent = 800

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	later.Store(int32(debug.SetGCPercent(firstPercent)))
	runtime.AddCleanup(new([32]byte), func(struct{}) { debug.SetGCPercent(int(later.Load())) }, struct{}{})
}

// later is the setting after the first collection.
var later atomic.Int32

// FavourSpeed lets the heap grow further between collections, for a command that makes much garbage and soon ends.
func FavourSpeed() {
	const percent = 300
	if os.Getenv("GOGC") == "" {
		later.Store(percent)
		debug.SetGCPercent(percent)
	}
}

// FavourSpeedUpTo is FavourSpeed for as long as the runtime's memory is under a size, past which it collects sooner.
// It gives a function that lifts that bound.
func FavourSpeedUpTo(bytes int64) (lift func()) {
	FavourSpeed()
	before := debug.SetMemoryLimit(-1)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(bytes)
	}
	return func() { debug.SetMemoryLimit(before) }
}
