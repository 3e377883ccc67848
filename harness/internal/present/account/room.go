package account

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Room is how the CPU that is left to a case's pods is shared out at one time.
type Room struct {
	At              float64
	Placed, Waiting []Share
	Free            int64
	// Stopped lists the pods that have left the node since the room before.
	Stopped []string
}

// Share is what one pod requests.
type Share struct {
	Pod      string
	MilliCPU int64
	// Replaces is the running pod whose place a waiting one is to take, or "".
	Replaces string
	// IsStopping says that the pod is being deleted.
	IsStopping bool
}

func (s Share) String() string {
	if s.IsStopping {
		return fmt.Sprintf("%s (%dm, stopping)", s.Pod, s.MilliCPU)
	}
	return fmt.Sprintf("%s (%dm)", s.Pod, s.MilliCPU)
}

// settling is how long a state must last to be shown, in seconds. Pods that are sent together arrive one by one.
const settling = 1

// Rooms lists each state of the node's CPU that lasted. It is empty for a case that did not record any.
func Rooms(entries []timeline.Entry) []Room {
	pods := map[string]timeline.Entry{}
	for _, e := range entries {
		if name, isPod := strings.CutPrefix(e.Object, "Pod/"); isPod && e.Pod > 0 {
			pods[name] = e
		}
	}
	var rooms []Room
	stopping := sets.New[string]()
	for _, e := range entries {
		if e.Type == timeline.State && e.Status == "Deleting" {
			stopping.Insert(PodName(e))
		}
		if e.Type != timeline.CPU {
			continue
		}
		room := Room{At: e.At, Placed: shares(e.MilliCPU, pods, nil), Waiting: shares(e.Waiting, pods, e.MilliCPU)}
		room.noteStopping(stopping)
		room.Free, _ = strconv.ParseInt(strings.TrimSuffix(e.Status, "m"), 10, 64) // an unreadable figure counts as none
		if last := len(rooms) - 1; last > 0 && room.At-rooms[last].At < settling {
			rooms = rooms[:last]
		}
		if last := len(rooms) - 1; last < 0 || rooms[last].String() != room.String() {
			rooms = append(rooms, room)
		}
	}
	for i := 1; i < len(rooms); i++ {
		for _, before := range rooms[i-1].Placed {
			if !slices.ContainsFunc(rooms[i].Placed, func(now Share) bool { return now.Pod == before.Pod }) {
				rooms[i].Stopped = append(rooms[i].Stopped, before.Pod)
			}
		}
	}
	return rooms
}

// noteStopping marks the pods that are being deleted. One that waits for such a pod is no surge.
func (r Room) noteStopping(stopping sets.Set[string]) {
	for i, share := range r.Placed {
		r.Placed[i].IsStopping = stopping.Has(share.Pod)
	}
	for i, share := range r.Waiting {
		if stopping.Has(share.Replaces) {
			r.Waiting[i].Replaces = ""
		}
	}
}

// shares names the pods as a learner would. A pod replaces an earlier one of its workload that is among the placed.
func shares(requests map[string]int64, pods map[string]timeline.Entry, placed map[string]int64) []Share {
	var all []Share
	for name, milliCPU := range requests {
		if name == timeline.OtherPods || milliCPU == 0 {
			continue
		}
		pod := pods[name]
		share := Share{Pod: cmp.Or(PodName(pod), name), MilliCPU: milliCPU}
		for _, other := range slices.Sorted(maps.Keys(placed)) {
			old := pods[other]
			// The pods of one template differ only in the last five characters of their names.
			otherTemplate := other[:max(0, len(other)-5)] != name[:max(0, len(name)-5)]
			if old.Owner == pod.Owner && old.Pod < pod.Pod && otherTemplate {
				share.Replaces = PodName(old)
			}
		}
		all = append(all, share)
	}
	slices.SortFunc(all, func(a, b Share) int { return strings.Compare(a.Pod, b.Pod) })
	return all
}

// PodName names the pod of an entry by its workload and its number, as in "app #2".
func PodName(e timeline.Entry) string {
	if e.Pod > 0 {
		return fmt.Sprintf("%s #%d", path.Base(e.Owner), e.Pod)
	}
	return strings.TrimPrefix(e.Object, "Pod/")
}

// Total is the CPU of all the pods, placed or waiting, and what is free.
func (r Room) Total() int64 {
	total := r.Free
	for _, share := range slices.Concat(r.Placed, r.Waiting) {
		total += share.MilliCPU
	}
	return total
}

// String says it in sentences.
func (r Room) String() string {
	text := fmt.Sprintf("%dm is free.", r.Free)
	if len(r.Placed) > 0 {
		text = fmt.Sprintf("On the node: %s. %s", plain.Series(r.Placed), text)
	}
	if len(r.Stopped) > 0 {
		text = fmt.Sprintf("Stopped: %s. %s", plain.SeriesOf(r.Stopped), text)
	}
	if len(r.Waiting) > 0 {
		text += fmt.Sprintf(" Waiting for room: %s.", plain.Series(r.Waiting))
	}
	for _, share := range r.Waiting {
		if share.Replaces != "" {
			text += fmt.Sprintf(" %s is the surge: %s keeps its CPU until that runs.", share.Pod, share.Replaces)
		}
	}
	return plain.Line(text)
}
