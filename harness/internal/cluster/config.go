package cluster

import (
	"fmt"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/helm-shoal/shoal/harness/internal/image"
)

// allocatableMilliCPU is what every node offers to pods, on any host.
const allocatableMilliCPU = 1900

// LaneKey is the taint of the worker nodes. A worker runs one case at a time and nothing else, so that several
// cases which need an exact amount of free CPU can run at once.
const LaneKey = "shoal.local/lane"

// config describes the cluster to kind, which has no CPU setting: the rest of the engine's cores is reserved.
func config(engine Engine, o Options) *v1alpha4.Cluster {
	kubelet := fmt.Sprintf(`kind: KubeletConfiguration
systemReserved: {cpu: %dm}
failCgroupV1: false
`, engine.NCPU*1000-allocatableMilliCPU)

	// The two admission plug-ins let a namespace's annotations send its pods to one node. The controller
	// manager's default request rate makes deleting a namespace take many seconds.
	control := `kind: ClusterConfiguration
apiServer:
  extraArgs:
    enable-admission-plugins: NodeRestriction,PodNodeSelector,PodTolerationRestriction
controllerManager:
  extraArgs: {leader-elect: "false", kube-api-qps: "200", kube-api-burst: "400"}
scheduler:
  extraArgs: {leader-elect: "false"}
etcd:
  local:
    extraArgs: {unsafe-no-fsync: "true"}
`
	c := &v1alpha4.Cluster{
		Nodes:                []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}},
		KubeadmConfigPatches: append([]string{kubelet, control}, shortcuts...),
		Networking:           v1alpha4.Networking{DisableDefaultCNI: o.staticNetwork()},
	}
	// On cgroup v1, runc's systemd driver freezes each new container, and on a busy host fails with "unable to freeze".
	if engine.CgroupVersion == "1" {
		c.KubeadmConfigPatches = append(c.KubeadmConfigPatches, "kind: KubeletConfiguration\ncgroupDriver: cgroupfs\n")
		c.ContainerdConfigPatches = []string{`[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = false`}
	}
	if o.Workers > 0 { // kind takes the taint off a control plane only when that is alone
		c.KubeadmConfigPatches = append(c.KubeadmConfigPatches, "kind: InitConfiguration\nnodeRegistration: {taints: []}\n")
	}
	for range o.Workers {
		c.Nodes = append(c.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, KubeadmConfigPatches: []string{
			"kind: JoinConfiguration\nnodeRegistration:\n  taints: [{key: " + LaneKey + ", effect: NoSchedule}]\n",
		}})
	}
	return c
}

// shortcuts save seconds that only a long-lived cluster needs to spend. RSA keys are slow to make, and the skipped phase
// restarts the kubelet so that it can renew a certificate that lasts a year.
var shortcuts = []string{
	"apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nencryptionAlgorithm: ECDSA-P256\n",
	"kind: InitConfiguration\nskipPhases: [preflight, kubelet-finalize]\n",
}

// staticNetwork reports whether the node image is Shoal's own, which has no kindnet.
func (o Options) staticNetwork() bool {
	return o.NodeImage == "" && o.Images.Source == image.FromSource
}
