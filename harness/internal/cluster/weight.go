package cluster

import (
	"context"

	"sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/helm-shoal/shoal/harness/internal/proc"
)

// evenWeights gives each class of pods, and each pod in a class, the same weight in the kernel's scheduler. The kubelet
// derives weights from requests, so that on a busy host a pod with none can take minutes to start. It has no option for
// this, and sets them again with each new pod. One of the two trees exists, by the version of cgroups.
const evenWeights = `v1=/sys/fs/cgroup/cpu/kubelet/kubepods v2=/sys/fs/cgroup/kubelet.slice/kubelet-kubepods.slice
while sleep 0.3; do
  for f in $v1/b*/cpu.shares $v1/burstable/*/cpu.shares; do echo 1024 >$f; done
  for f in $v2/*-b*/cpu.weight $v2/*-burstable.slice/*/cpu.weight; do echo 100 >$f; done
done`

// shareFairly leaves CPU requests to decide only where a pod fits. It also puts the control-plane node, which every
// case waits on, before the workers.
func (c *Cluster) shareFairly(ctx context.Context) error {
	if _, err := proc.Run(ctx, "docker", "update", "--cpu-shares", "4096", c.Name+"-control-plane"); err != nil {
		return err
	}
	return c.eachNode(ctx, func(ctx context.Context, node nodes.Node) error {
		return node.CommandContext(ctx, "sh", "-c", `setsid -f sh -c "$0" </dev/null >/dev/null 2>&1`, evenWeights).Run()
	})
}
