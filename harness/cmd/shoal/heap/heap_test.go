package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestTheCollectorWaitsForALargerHeap(t *testing.T) {
	runtime.GC()
	goal := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}}
	metrics.Read(goal)
	if got := goal[0].Value.Uint64(); got <= uint64(floorSize) {
		t.Errorf("it runs next at %d bytes", got)
	}
}
