//go:build !linux

package heapfloor

func useHugePages(uint64) {}
