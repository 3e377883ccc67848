package cluster

import (
	"context"
	"strconv"

	"sigs.k8s.io/kind/pkg/cluster/nodes"
)

// evenWeights gives the pods that request no CPU, together, the weight of one core in the kernel's scheduler. The
// kubelet gives them the least that there is, so that on a busy host such a pod can take minutes to start. It has no
// option for this, and sets it again with each new pod.
//
// Those pods compete with groups whose weights the kubelet sets and not the runtime, and the two convert cores to
// weights differently. One core is therefore worked out from what the kubelet gave all pods together for the node's $1
// millicores. The weights of single pods must stay: the kubelet reads them back, and the scheduler takes them for
// requests.
const evenWeights = `
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
  all=/sys/fs/cgroup/kubelet.slice/kubelet-kubepods.slice least=kubelet-kubepods-besteffort.slice file=cpu.weight
else
  all=/sys/fs/cgroup/cpu/kubelet/kubepods least=besteffort file=cpu.shares
fi
exec 3<> <(:) # a pipe that stays empty, since sleep would start a process each time
while ! read -r -t 0.3 -u 3; do
  read -r whole <$all/$file && echo $((whole * 1000 / $1)) >$all/$least/$file
done`

// ShareFairly starts evenWeights. It also puts the control-plane node, which every case waits on, before the workers.
func (c *Cluster) ShareFairly(ctx context.Context) error {
	// Podman has this command from version 4.3. Without it the cluster is slower under load, and no less correct.
	if _, err := c.Engine.Run(ctx, "update", "--cpu-shares", "4096", c.controlPlane()); err != nil && ctx.Err() == nil {
		c.Log.Printf("warning: the control plane gets no more CPU than a worker: %v", err)
	}
	return c.eachNode(ctx, func(ctx context.Context, node nodes.Node) error {
		const detached = `setsid -f bash -c "$0" bash "$1" </dev/null >/dev/null 2>&1`
		return node.CommandContext(ctx, "sh", "-c", detached, evenWeights, strconv.Itoa(AllocatableMilliCPU)).Run()
	})
}
