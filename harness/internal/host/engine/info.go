package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// controllers are those of cgroups that kind's nodes need.
var controllers = []string{"cpu", "memory", "pids"}

// parseDocker reads the JSON of `docker info`.
func parseDocker(data []byte) (Engine, error) {
	var info struct {
		ID, ServerVersion, Architecture, KernelVersion, CgroupVersion string
		NCPU                                                          int
		MemTotal                                                      int64
		CPUShares, MemoryLimit, PidsLimit                             bool
		SecurityOptions, ServerErrors                                 []string
	}
	if err := json.Unmarshal(data, &info); err != nil {
		return Engine{}, err
	}
	if info.ServerVersion == "" {
		return Engine{}, errors.New(cmp.Or(strings.Join(info.ServerErrors, "; "), "it names no server"))
	}

	e := Engine{
		Program:  Docker,
		ID:       info.ID,
		Version:  info.ServerVersion,
		Arch:     goArch(info.Architecture),
		Kernel:   info.KernelVersion,
		CPUs:     info.NCPU,
		Memory:   info.MemTotal,
		CgroupV2: info.CgroupVersion == "2",
		Rootless: slices.Contains(info.SecurityOptions, "name=rootless"),
	}
	for i, works := range []bool{info.CPUShares, info.MemoryLimit, info.PidsLimit} {
		if e.Rootless && !works {
			e.Undelegated = append(e.Undelegated, controllers[i])
		}
	}
	return e, nil
}

// parsePodman reads the JSON of `podman info`.
func parsePodman(data []byte) (Engine, error) {
	var info struct {
		Host struct {
			Hostname, Arch, Kernel, CgroupVersion string
			CgroupControllers                     []string
			CPUs                                  int
			MemTotal                              int64
			Security                              struct{ Rootless bool }
		}
		Store   struct{ GraphRoot string }
		Version struct{ Version string }
	}
	if err := json.Unmarshal(data, &info); err != nil {
		return Engine{}, err
	}

	e := Engine{
		Program:  Podman,
		ID:       info.Host.Hostname + ":" + info.Store.GraphRoot, // Podman has no daemon to have an ID
		Version:  info.Version.Version,
		Arch:     goArch(info.Host.Arch),
		Kernel:   info.Host.Kernel,
		CPUs:     info.Host.CPUs,
		Memory:   info.Host.MemTotal,
		CgroupV2: info.Host.CgroupVersion == "v2",
		Rootless: info.Host.Security.Rootless,
	}
	for _, controller := range controllers {
		// Before version 4, Podman does not list them.
		if e.Rootless && info.Host.CgroupControllers != nil && !slices.Contains(info.Host.CgroupControllers, controller) {
			e.Undelegated = append(e.Undelegated, controller)
		}
	}
	return e, nil
}

func goArch(machine string) string {
	if machine == "aarch64" || machine == "arm64" {
		return "arm64"
	}
	return "amd64"
}
