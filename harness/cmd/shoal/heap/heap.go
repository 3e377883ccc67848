// Package heap prepares the heap of a new process. Kubernetes' packages allocate so much as they start that a short
// command would spend much of its time on collecting garbage and on getting memory from the kernel.
//
// It imports only what those packages import too, so Go initialises it before them.
package heap

// floor is never touched, and so takes no memory. The collector counts it, and first runs at twice its size.
var floor = make([]byte, floorSize) //nolint:unused // its being there is its use

var floorSize = 24 << 20
