// Package heap keeps Go's collector from running again and again while a new process is still small. Kubernetes'
// packages allocate so much as they start that this took a third of the time of a short command.
//
// It imports nothing, so Go initialises it before those.
package heap

// floor is never touched, and so takes no memory. The collector counts it, and first runs at twice its size.
var floor = make([]byte, floorSize) //nolint:unused // its being there is its use

var floorSize = 24 << 20
