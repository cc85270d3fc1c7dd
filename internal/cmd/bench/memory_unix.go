//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

// peakMemory returns the highest resident memory, in bytes, of a process or of
// any descendant that it waited for.
func peakMemory(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It is an int32 on 32-bit systems.
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak * 1024
}
