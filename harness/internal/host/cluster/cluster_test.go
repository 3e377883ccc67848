package cluster

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helm-shoal/shoal/harness/internal/host/engine"
	"github.com/helm-shoal/shoal/harness/internal/host/enginetest"
	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/sys/proc"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

func newHost(t *testing.T) Host {
	e, err := engine.Find(t.Context(), 1)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return Host{Engine: e, Cache: store.Cache(t.TempDir())}
}

func claim(t *testing.T, h Host) *Cluster {
	c, err := h.claim(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c
}

func TestASweepTakesOnlyWhatKilledRunsLeft(t *testing.T) {
	g, commands := NewWithT(t), enginetest.Docker(t, "")
	h := newHost(t)
	inUse, killed, kept := claim(t, h), claim(t, h), claim(t, h)
	g.Expect(errors.Join(killed.lock.Close(), kept.Keep("its images"), kept.Release())).To(Succeed())

	g.Expect(h.Sweep(t.Context(), false)).To(ConsistOf(inUse.Name))
	var removed []string
	g.Expect(commands()).To(ContainElement(HavePrefix("rm "), &removed))
	g.Expect(removed).To(ConsistOf(HaveSuffix(killed.controlPlane())))

	g.Expect(h.FindKept(t.Context(), "other images", false)).To(BeNil())
	found, err := h.FindKept(t.Context(), "its images", false)
	g.Expect(found, err).To(HaveField("Name", kept.Name))
	g.Expect(h.FindKept(t.Context(), "its images", true)).To(BeNil(), "a run has it to itself")
	g.Expect(errors.Join(found.Release(), inUse.Release())).To(Succeed())
	g.Expect(inUse.dir).NotTo(BeADirectory())
}

func TestAClusterThatCannotStartLeavesNothing(t *testing.T) {
	g := NewWithT(t)
	enginetest.Docker(t, `ps*) ;;
network*) echo "no space left on device" >&2; exit 1 ;;`)
	h := newHost(t)
	g.Expect(h.Create(t.Context(), Options{NodeImage: "node:1"})).Error().To(MatchError(ContainSubstring("no space left")))
	g.Expect(filepath.Glob(filepath.Join(string(h.Cache), "clusters/*/shoal-*"))).To(BeEmpty())
}

func TestImagesGoToTheNodesOwnSnapshotterOnce(t *testing.T) {
	g, commands := NewWithT(t), enginetest.Docker(t, `*"images list"*) echo there:1 ;;
*"containerd config dump") printf 'version = 2
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"' ;;`)
	archives := []image.Archive{{Reference: "there:1", Path: "unread"}, {Reference: "new:1", Path: os.DevNull}}
	g.Expect(claim(t, newHost(t)).Load(t.Context(), archives, nil)).To(Succeed())

	var imports []string
	g.Expect(commands()).To(ContainElement(ContainSubstring("images import"), &imports))
	g.Expect(imports).To(ConsistOf(And(
		ContainSubstring("--snapshotter=native"),
		ContainSubstring("--local"),
		Not(ContainSubstring("--all-platforms")),
	)))
}

func TestANodeReadsAnArchiveThatIsMountedInIt(t *testing.T) {
	g, commands := NewWithT(t), enginetest.Docker(t, `*"images list"*) echo /kind/archives/near.tar ;;
*"containerd config dump") printf 'version = 2
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "overlayfs"' ;;`)
	archives := []image.Archive{{Reference: "near:1", Path: "/unread/near.tar"}, {Reference: "far:1", Path: os.DevNull}}
	g.Expect(claim(t, newHost(t)).Load(t.Context(), archives, nil)).To(Succeed())

	var imports []string
	g.Expect(commands()).To(ContainElement(ContainSubstring("images import"), &imports))
	g.Expect(imports).To(ConsistOf(MatchRegexp(`xargs .* --snapshotter=overlayfs$`), HaveSuffix(" -")))
}

// The kubelet gives all pods of a node of 1900m the weight 75 on cgroup v2, and 1945 shares on v1.
func TestPodsWithNoRequestGetTheWeightOfOneCore(t *testing.T) {
	for _, c := range []struct{ marker, all, least, file, whole, want string }{
		{
			marker: "cgroup.controllers",
			all:    "kubelet.slice/kubelet-kubepods.slice",
			least:  "kubelet-kubepods-besteffort.slice",
			file:   "cpu.weight",
			whole:  "75",
			want:   "39",
		},
		{
			marker: "none",
			all:    "cpu/kubelet/kubepods",
			least:  "besteffort",
			file:   "cpu.shares",
			whole:  "1945",
			want:   "1023",
		},
	} {
		g, root := NewWithT(t), t.TempDir()
		least := filepath.Join(root, c.all, c.least, c.file)
		g.Expect(errors.Join(
			store.Create(filepath.Join(root, c.marker), nil),
			store.Create(filepath.Join(root, c.all, c.file), []byte(c.whole+"\n")),
			store.Create(least, []byte("1\n")),
		)).To(Succeed())
		script := strings.ReplaceAll(evenWeights, "/sys/fs/cgroup", root)
		loop := proc.Command(t.Context(), "bash", "-c", script, "bash", strconv.Itoa(AllocatableMilliCPU))
		g.Expect(loop.Start()).To(Succeed())
		t.Cleanup(func() { _ = loop.Wait() }) // the end of the test has killed it
		for range 2 {                         // the kubelet sets the weight again with each new pod
			g.Expect(os.WriteFile(least, []byte("1\n"), 0o600)).To(Succeed())
			g.Eventually(os.ReadFile, time.Minute).WithArguments(least).Should(BeEquivalentTo(c.want + "\n"))
		}
	}
}

func TestEveryNodeOffersTheSameCPUOnAnyHost(t *testing.T) {
	g := NewWithT(t)
	big := Host{Engine: engine.Engine{CPUs: 16, CgroupV2: true}, Patience: 2}.config(Options{Workers: 2})
	g.Expect(big.Nodes).To(HaveLen(3))
	g.Expect(big.KubeadmConfigPatches).To(ContainElements(
		ContainSubstring("systemReserved: {cpu: 14100m}"),
		ContainSubstring("kubeletHealthCheck: 10m0s"),
		ContainSubstring(`{name: GOMAXPROCS, value: "8"}`),
		untaintControlPlane,
	))
	g.Expect(big.ContainerdConfigPatches).NotTo(ContainElement(containerdCgroupfs))

	old := Host{Engine: engine.Engine{CPUs: 2}}.config(Options{})
	g.Expect(old.KubeadmConfigPatches).To(ContainElements(ContainSubstring("{cpu: 100m}"), kubeletCgroupfs))
}

func TestEachNodeOfAStaticNetworkRoutesToTheOthers(t *testing.T) {
	member := func(name, pods, address string) corev1.Node {
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{PodCIDR: pods}}
		node.Status.Addresses = []corev1.NodeAddress{{Address: address}}
		return node
	}
	members := []corev1.Node{member("a", "10.244.0.0/24", "192.0.2.1"), member("b", "10.244.1.0/24", "192.0.2.2")}
	NewWithT(t).Expect(strings.Split(networkScript("b", members), "\n")).To(HaveExactElements(
		ContainSubstring("MASQUERADE"),
		"ip route replace 10.244.0.0/24 via 192.0.2.1",
		ContainSubstring(`"subnet":"10.244.1.0/24"`),
	))
}
