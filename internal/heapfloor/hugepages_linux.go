package heapfloor

import (
	"runtime"
	"syscall"
)

// useHugePages asks for them for the bytes that the heap will first grow into. Many distributions give them only on
// request, and a short run spends a sixth of its time in faults on small ones. What is never touched takes no memory.
func useHugePages(bytes uint64) {
	_ = syscall.Madvise(make([]byte, bytes), syscall.MADV_HUGEPAGE) // A kernel without them is only slower.
	// The heap gets the block back, while that costs next to nothing.
	runtime.GC()
}
