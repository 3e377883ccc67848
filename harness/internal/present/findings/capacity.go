package findings

import (
	"fmt"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Capacity writes what is requested of each node, and by which pods.
func Capacity(nodes []capacity.Node) string {
	var b strings.Builder
	for _, n := range nodes {
		b.WriteString(plain.Line(n.Name))
		if !n.Schedulable {
			b.WriteString(" (cordoned)")
		}
		used, all, free, mebibytes := n.Requested, n.Allocatable, n.Free(), capacity.Mebibytes
		fmt.Fprintf(&b, "\n  cpu     %dm of %dm requested (%d%%), %dm free\n",
			used.MilliCPU, all.MilliCPU, 100*used.MilliCPU/max(1, all.MilliCPU), free.MilliCPU)
		fmt.Fprintf(&b, "  memory  %s of %s requested (%d%%), %s free\n",
			mebibytes(used.Memory), mebibytes(all.Memory), 100*used.Memory/max(1, all.Memory), mebibytes(free.Memory))
		for _, pod := range n.Pods {
			fmt.Fprintf(&b, "  %8dm %9s  %s\n",
				pod.Requests.MilliCPU, mebibytes(pod.Requests.Memory), plain.Line(pod.Namespace+"/"+pod.Name))
		}
	}
	return b.String()
}
