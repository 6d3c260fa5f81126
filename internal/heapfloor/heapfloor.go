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

// A pace lets the heap grow between collections by some bytes, or by a percentage if that is more.
type pace struct{ bytes, percent uint64 }

var (
	usual   = pace{32 << 20, 25}
	oneRun  = pace{112 << 20, 50}
	serving = pace{32 << 20, 100}
	fastest = pace{32 << 20, 300}

	// current is nil if the user has set GOGC.
	current atomic.Pointer[pace]
)

// overshoot is about how far the heap grows past its goal while a collection runs.
const overshoot = 16 << 20

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(-1)
		useHugePages(oneRun.bytes + overshoot)
		current.Store(&usual)
		keepPace()
	}
}

// keepPace sets the pace now, and after each collection.
func keepPace() {
	setPace()
	runtime.AddCleanup(new([32]byte), func(struct{}) { keepPace() }, struct{}{})
}

func setPace() {
	const leastHeap = 4 << 20 // the runtime takes the percentage of no less
	p, live := current.Load(), []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100*p.bytes/max(live[0].Value.Uint64(), leastHeap), p.percent)))
}

func changeTo(p *pace) {
	if current.Load() != nil {
		current.Store(p)
		setPace()
	}
}

// Raise lets a run of the usual size end before the first collection, for a command that keeps most of what it reads.
func Raise() { changeTo(&oneRun) }

// Serve lets a large heap double, for a server: each collection of it would take longer than the edit that set it off.
func Serve() { changeTo(&serving) }

// FavourSpeed lets the heap grow further between collections, for a command that makes much garbage and soon ends.
func FavourSpeed() { changeTo(&fastest) }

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
