package heap

import (
	"runtime"
	"syscall"
)

// firstHeap is how much of the heap is asked for in huge pages. The check of a usual chart stays within it.
const firstHeap = 96 << 20

// Getting the heap one small page at a time costs a short command a sixth of its time. Many distributions give huge
// pages only where they are asked for, and Go does not ask. So this marks a block that it never touches, and hands it
// back to Go, which allocates from it next.
func init() {
	_ = syscall.Madvise(make([]byte, firstHeap), syscall.MADV_HUGEPAGE) // a kernel without them gives small ones
	runtime.GC()
}
