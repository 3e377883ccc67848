package cluster

import (
	"context"

	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/helm-shoal/shoal/harness/internal/proc"
)

// evenWeights gives the pods that request no CPU, together, about the weight of one core in the kernel's scheduler. The
// kubelet gives them the least that there is, so that on a busy host such a pod can take minutes to start. It has no
// option for this, and sets it again with each new pod. One of the two files exists, by the version of cgroups.
// The weights of single pods must stay: the kubelet reads them back, and the scheduler takes them for requests.
const evenWeights = `while sleep 0.3; do
  echo 1024 >/sys/fs/cgroup/cpu/kubelet/kubepods/besteffort/cpu.shares ||
    echo 100 >/sys/fs/cgroup/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-besteffort.slice/cpu.weight
done`

// shareFairly starts evenWeights. It also puts the control-plane node, which every case waits on, before the workers.
func (c *Cluster) shareFairly(ctx context.Context) error {
	if _, err := proc.Run(ctx, "docker", "update", "--cpu-shares", "4096", c.Name+"-control-plane"); err != nil {
		return err
	}
	return c.eachNode(ctx, func(ctx context.Context, node nodes.Node) error {
		return node.CommandContext(ctx, "sh", "-c", `setsid -f sh -c "$0" </dev/null >/dev/null 2>&1`, evenWeights).Run()
	})
}
