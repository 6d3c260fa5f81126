//go:build linux

package main

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func peakMegabytes(state *os.ProcessState) int64 {
	return state.SysUsage().(*syscall.Rusage).Maxrss * 1024 / 1e6
}

func (c *client) residentMegabytes() int {
	var size, pages int
	must(fmt.Sscan(read(fmt.Sprintf("/proc/%d/statm", c.server.Process.Pid)), &size, &pages))
	return pages * os.Getpagesize() / 1e6
}

// processorTime is that of all the server's threads so far.
func (c *client) processorTime() time.Duration {
	const wholeProcess = 2 // Linux makes a process's clock of its id and this
	var now unix.Timespec
	check(unix.ClockGettime(int32(^c.server.Process.Pid<<3|wholeProcess), &now))
	return time.Duration(now.Nano())
}

// awaitRest waits until the server has been idle for longer than any of its delays, and gives its processor time.
func (c *client) awaitRest() time.Duration {
	const pause, idle = 400 * time.Millisecond, 4 * time.Millisecond
	for before := c.processorTime(); ; {
		time.Sleep(pause)
		now := c.processorTime()
		if now-before < idle {
			return now
		}
		before = now
	}
}
