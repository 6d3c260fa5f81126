// Package heapfloor, once imported, paces the garbage collector by how much the heap may grow, and not by a ratio.
//
// Kubernetes' initialisers and a short run allocate some 20 MB, most of it for good. Collecting that at 4, 8 and 16 MB
// costs a sixth of a short run and frees next to nothing. A large heap is mostly parsed files, and need not double.
// It is a package of its own because main's code would run only after those initialisers.
package heapfloor

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// firstPercent puts the first collection at 8 times the runtime's floor of 4 MB.
	firstPercent = 800
	// After that the heap grows by leastGrowth bytes between collections, or by leastPercent if that is more.
	leastGrowth, leastPercent = 32 << 20, 40
	speedPercent              = 300
)

var favoursSpeed atomic.Bool

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(firstPercent)
		afterNextCollection()
	}
}

func afterNextCollection() {
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		pace()
		afterNextCollection()
	}, struct{}{})
}

func pace() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := min(max(100*leastGrowth/(live[0].Value.Uint64()+1), leastPercent), firstPercent)
	if favoursSpeed.Load() {
		percent = max(percent, speedPercent)
	}
	debug.SetGCPercent(int(percent))
}

// FavourSpeed lets the heap grow further between collections, for a command that makes much garbage and soon ends.
func FavourSpeed() {
	if favoursSpeed.Store(true); os.Getenv("GOGC") == "" {
		pace()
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
