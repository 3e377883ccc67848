package engine

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/host/enginetest"
)

func TestDockerIsAskedAboutItself(t *testing.T) {
	enginetest.Docker(t, `info*) echo '{"ID": "a", "ServerVersion": "28.1", "Architecture": "aarch64", "NCPU": 8,
		"CgroupVersion": "2", "MemoryLimit": true, "PidsLimit": true, "SecurityOptions": ["name=rootless"]}' ;;`)
	NewWithT(t).Expect(Find(t.Context(), 1)).To(Equal(Engine{
		Program: Docker, ID: "a", Version: "28.1", Arch: "arm64", CPUs: 8,
		CgroupV2: true, Rootless: true, Undelegated: []string{"cpu"},
	}))
}

func TestAnEngineThatDoesNotAnswerComesWithWhatToDo(t *testing.T) {
	for cases, want := range map[string]string{
		`info*) echo "permission denied while trying to connect" >&2; exit 1 ;;`: "sudo usermod -aG docker",
		`info*) echo '{"ServerErrors": ["Is the docker daemon running?"]}' ;;`:   "Is the docker daemon running.\nInstall",
	} {
		enginetest.Docker(t, cases)
		NewWithT(t).Expect(Find(t.Context(), 1)).Error().To(MatchError(ContainSubstring(want)))
	}
}

func TestPodmanIsTakenWhereDockerIsOnlyItsWrapper(t *testing.T) {
	g := NewWithT(t)
	commands := enginetest.Docker(t, `-v) echo "podman version 5.4.2" ;;
info*) echo '{"host": {"hostname": "h", "arch": "amd64", "cgroupVersion": "v2", "cgroupControllers": ["memory", "pids"],
	"cpus": 2, "security": {"rootless": true}}, "store": {"graphRoot": "/s"}, "version": {"Version": "5.4.2"}}' ;;`)
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "")
	docker, err := exec.LookPath(Docker)
	g.Expect(err).NotTo(HaveOccurred())
	podman := filepath.Join(filepath.Dir(docker), Podman)
	g.Expect(os.WriteFile(podman, []byte("#!/bin/sh\nexec docker \"$@\"\n"), 0o755)).To(Succeed())

	e, err := Find(t.Context(), 1)
	g.Expect(e, err).To(Equal(Engine{
		Program: Podman, ID: "h:/s", Version: "5.4.2", Arch: "amd64", CPUs: 2,
		CgroupV2: true, Rootless: true, Undelegated: []string{"cpu"},
	}))
	g.Expect(e.Save(t.Context(), "out.tar", []string{"a:1", "b:1"})).To(Succeed())
	g.Expect(commands()).To(ContainElement("save --output out.tar --multi-image-archive -- a:1 b:1"))

	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "nerdctl")
	g.Expect(Find(t.Context(), 1)).Error().To(MatchError(ContainSubstring("works with docker and podman")))
}
