package heap

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// flagsOfMapping gives the kernel's flags of the memory at an address.
func flagsOfMapping(t *testing.T, address uintptr) []string {
	t.Helper()
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	holdsAddress := false
	for line := range strings.Lines(string(mappings)) {
		var from, to uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &from, &to); err == nil {
			holdsAddress = from <= address && address < to
		}
		if flags, isFlags := strings.CutPrefix(line, "VmFlags:"); isFlags && holdsAddress {
			return strings.Fields(flags)
		}
	}
	return nil
}

func TestNewObjectsComeFromHugePages(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("this kernel has no huge pages")
	}
	object := make([]byte, 8<<20) // too large for a gap in the heap from before
	const askedForHugePages = "hg"
	flags := flagsOfMapping(t, reflect.ValueOf(&object[len(object)-1]).Pointer())
	if !slices.Contains(flags, askedForHugePages) {
		t.Errorf("its memory has the flags %v", flags)
	}
}
