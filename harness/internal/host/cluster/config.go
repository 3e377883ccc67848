package cluster

import (
	"fmt"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
)

// AllocatableMilliCPU is what every node offers to pods, on any host.
const AllocatableMilliCPU = 1900

// WorkerTaint is the taint of the worker nodes. A worker runs one case at a time and nothing else, so that several
// cases which need an exact amount of free CPU can run at once.
const WorkerTaint = "shoal.local/lane"

// The patches to kubeadm's configuration.
const (
	// kind has no CPU setting, so the rest of the engine's cores is reserved.
	reserveCPU = `kind: KubeletConfiguration
systemReserved: {cpu: %dm}
failCgroupV1: false
`
	// The two admission plug-ins let a namespace's annotations send its pods to one node. The controller manager's
	// default request rate makes deleting a namespace take many seconds. With one user, no request needs a priority.
	tuneControlPlane = `kind: ClusterConfiguration
apiServer:
  extraArgs:
    enable-admission-plugins: NodeRestriction,PodNodeSelector,PodTolerationRestriction
    enable-priority-and-fairness: "false"
controllerManager:
  extraArgs: {leader-elect: "false", kube-api-qps: "200", kube-api-burst: "400"}
scheduler:
  extraArgs: {leader-elect: "false"}
etcd:
  local:
    extraArgs: {unsafe-no-fsync: "true"}
`
	// These two save seconds that only a long-lived cluster needs to spend. RSA keys are slow to make, and the skipped
	// phase restarts the kubelet so that it can renew a certificate that lasts a year.
	quickKeys  = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nencryptionAlgorithm: ECDSA-P256\n"
	skipPhases = "kind: InitConfiguration\nskipPhases: [preflight, kubelet-finalize]\n"

	readPatches = "kind: InitConfiguration\npatches: {directory: " + patchFolder + "}\n"

	// The argument is a list of variables for Go's runtime. With an address of its own for plain requests, etcd serves
	// the API server's gRPC by a quicker path. Every etcd that comes with this version of kubeadm has that flag.
	tuneRuntime = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
apiServer: {extraEnvs: %[1]s}
controllerManager: {extraEnvs: %[1]s}
scheduler: {extraEnvs: %[1]s}
etcd:
  local:
    extraEnvs: %[1]s
    extraArgs: [{name: listen-client-http-urls, value: "https://127.0.0.1:2383"}]
`

	// The first argument is the kind of configuration, and the second stands in for kubeadm's limits of up to 5 minutes.
	waitLonger = `apiVersion: kubeadm.k8s.io/v1beta4
kind: %s
timeouts:
  controlPlaneComponentHealthCheck: %[2]s
  kubeletHealthCheck: %[2]s
  kubernetesAPICall: %[2]s
  tlsBootstrap: %[2]s
  discovery: %[2]s
`
	// On cgroup v1, runc's systemd driver freezes each new container, and on a busy host fails with "unable to freeze".
	kubeletCgroupfs    = "kind: KubeletConfiguration\ncgroupDriver: cgroupfs\n"
	containerdCgroupfs = "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc.options]\nSystemdCgroup = false"

	// kind takes the taint off a control plane only when that is alone.
	untaintControlPlane = "kind: InitConfiguration\nnodeRegistration: {taints: []}\n"
	taintWorker         = `kind: JoinConfiguration
nodeRegistration: {taints: [{key: ` + WorkerTaint + `, effect: NoSchedule}]}
`
)

// tuneContainerd stops containerd 2.3 from reading every container's cgroups each second, which took a fifteenth of a
// run's CPU. It also saves a plug-in's start for each pod, and the waits for the disk. An older containerd passes over
// the settings that it does not know.
const tuneContainerd = `
[plugins."io.containerd.cri.v1.runtime"]
stats_collect_period = "1m"
[plugins."io.containerd.grpc.v1.cri".cni]
use_internal_loopback = true
[plugins."io.containerd.metadata.v1.bolt"]
no_sync = true
`

// ampleMemory is the least with which an engine has memory to spare.
const ampleMemory = 6 << 30

// runtimeVariables spare the control plane's programs some CPU, of which a run is short. Each takes half the cores,
// since dozens of programs share them, and further threads would mostly wake one another. With ample memory they also
// collect their garbage less often.
func (h Host) runtimeVariables() string {
	variables := fmt.Sprintf(`{name: GOMAXPROCS, value: "%d"}`, (h.Engine.CPUs+1)/2)
	if h.Engine.Memory >= ampleMemory {
		variables += `, {name: GOGC, value: "250"}, {name: GOMEMLIMIT, value: 1GiB}`
	}
	return "[" + variables + "]"
}

// config describes the cluster to kind.
func (h Host) config(o Options) *v1alpha4.Cluster {
	c := &v1alpha4.Cluster{
		Nodes:      []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}},
		Networking: v1alpha4.Networking{DisableDefaultCNI: o.StaticNetwork},

		ContainerdConfigPatches: []string{tuneContainerd},
	}
	patches := []string{
		fmt.Sprintf(reserveCPU, h.Engine.CPUs*1000-AllocatableMilliCPU), tuneControlPlane, quickKeys, skipPhases,
		readPatches, fmt.Sprintf(tuneRuntime, h.runtimeVariables()),
	}
	if h.Patience > 1 {
		for _, kind := range []string{"InitConfiguration", "JoinConfiguration"} {
			patches = append(patches, fmt.Sprintf(waitLonger, kind, h.Patience.Of(5*time.Minute)))
		}
	}
	if !h.Engine.CgroupV2 {
		patches = append(patches, kubeletCgroupfs)
		c.ContainerdConfigPatches = append(c.ContainerdConfigPatches, containerdCgroupfs)
	}
	if o.Workers > 0 {
		patches = append(patches, untaintControlPlane)
	}
	for range o.Workers {
		c.Nodes = append(c.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, KubeadmConfigPatches: []string{taintWorker}})
	}
	if o.ArchiveFolder != "" {
		for i := range c.Nodes {
			c.Nodes[i].ExtraMounts = []v1alpha4.Mount{{HostPath: o.ArchiveFolder, ContainerPath: archiveMount, Readonly: true}}
		}
	}
	c.KubeadmConfigPatches = patches
	return c
}
