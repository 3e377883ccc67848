package doctor

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/host/engine"
)

// What a run takes of the kernel's inotify instances, which all of a user's processes share. docs/cluster.md gives the
// measurements behind these figures.
const (
	hostReserve   = 16 // for the host's own services, which Shoal cannot count without root
	controlPlane  = 34 // systemd, containerd, the kubelet and the certificates that the control plane watches
	worker        = 14
	logsOfCase    = 4 // the kubelet takes one for each log that is followed
	wantedByKind  = 512
	instancesFile = "/proc/sys/fs/inotify/max_user_instances"
)

// On cgroup v2, containerd also takes one for each container, and each pod has a pause container beside its own.
const (
	containersOfControlPlane = 18
	containersOfWorker       = 4
	containersOfCase         = 8
)

// Size is how much runs at once.
type Size struct {
	AddonContainers int
	Workers         int
	Cases           int
}

// Inotify is the host's limit on inotify instances. The zero Inotify is an unknown limit, which fits everything.
type Inotify struct {
	Limit    int
	CgroupV2 bool
}

// ReadInotify reads the limit of the engine's kernel. It is unknown if that is not this host's, as with Docker Desktop.
func ReadInotify(e engine.Engine) Inotify {
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease") // there is none on a Mac
	text, err := os.ReadFile(instancesFile)
	if err != nil || strings.TrimSpace(string(kernel)) != e.Kernel {
		return Inotify{}
	}
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text))) // the kernel writes a number
	return Inotify{Limit: limit, CgroupV2: e.CgroupV2}
}

// Needs is the number of instances that a run of that size takes.
func (i Inotify) Needs(s Size) int {
	needed := hostReserve + controlPlane + s.Workers*worker + s.Cases*logsOfCase
	if i.CgroupV2 {
		needed += containersOfControlPlane + s.AddonContainers + s.Workers*containersOfWorker + s.Cases*containersOfCase
	}
	return needed
}

func (i Inotify) fits(s Size) bool { return i.Limit == 0 || i.Needs(s) <= i.Limit }

// Fit shrinks a run until it is within the limit. A worker is of use only to a case that runs beside the others, so
// the two shrink together. The result may still not fit, if even one case on one node does not.
func (i Inotify) Fit(s Size) Size {
	for !i.fits(s) && (s.Workers > 0 || s.Cases > 1) {
		if s.Workers > 0 && s.Workers >= s.Cases-1 {
			s.Workers--
		} else {
			s.Cases--
		}
	}
	return s
}

// FitCases is Fit for a cluster whose workers are there already.
func (i Inotify) FitCases(s Size) Size {
	for !i.fits(s) && s.Cases > 1 {
		s.Cases--
	}
	return s
}

// Remedy is the command that raises the limit. Shoal never runs it.
func (i Inotify) Remedy(s Size) string {
	return fmt.Sprintf("sudo sysctl fs.inotify.max_user_instances=%d", max(wantedByKind, i.Needs(s)))
}
