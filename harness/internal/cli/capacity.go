package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/capacity"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/results"
)

func newCapacity() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "capacity --kubeconfig FILE",
		Short:   "Show what is requested of each node, and by whom",
		Long:    "Show requested against allocatable CPU and memory for each node, as the scheduler counts them, and the largest requesters. It only reads.",
		Example: "  shoal capacity --kubeconfig ~/.kube/config --top 10",
		Args:    cobra.NoArgs,
	}
	kubeconfig := cmd.Flags().String("kubeconfig", "", "the cluster's `file`")
	top := cmd.Flags().Uint("top", 5, "how many of each node's pods to list")
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *kubeconfig == "" {
			return fault.Inputf("name the cluster with --kubeconfig; Shoal never reads the default one")
		}
		ctx, client, cancel, err := connect(cmd.Context(), *kubeconfig)
		defer cancel()
		if err != nil {
			return err
		}
		nodes, err := capacity.Read(ctx, client, "")
		if err != nil {
			return fmt.Errorf("read the cluster: %w", err)
		}
		for i := range nodes {
			nodes[i].Pods = nodes[i].Pods[:min(uint(len(nodes[i].Pods)), *top)]
		}
		if output.value == "text" {
			return write(cmd, capacityText(nodes))
		}
		return results.WriteJSON(cmd.OutOrStdout(), struct {
			FormatVersion int             `json:"formatVersion"`
			Nodes         []capacity.Node `json:"nodes"`
		}{1, nodes})
	}
	return cmd
}

func capacityText(nodes []capacity.Node) string {
	var b strings.Builder
	for _, n := range nodes {
		fmt.Fprintf(&b, "%s%s\n", plain.Line(n.Name), map[bool]string{false: " (cordoned)"}[n.Schedulable])
		fmt.Fprintf(&b, "  cpu     %dm of %dm requested (%d%%), %dm free\n",
			n.Requested.MilliCPU, n.Allocatable.MilliCPU, 100*n.Requested.MilliCPU/max(1, n.Allocatable.MilliCPU), n.Free().MilliCPU)
		fmt.Fprintf(&b, "  memory  %s of %s requested (%d%%), %s free\n", capacity.Mebibytes(n.Requested.Memory),
			capacity.Mebibytes(n.Allocatable.Memory), 100*n.Requested.Memory/max(1, n.Allocatable.Memory), capacity.Mebibytes(n.Free().Memory))
		for _, pod := range n.Pods {
			fmt.Fprintf(&b, "  %8dm %9s  %s\n", pod.Requests.MilliCPU, capacity.Mebibytes(pod.Requests.Memory), plain.Line(pod.Namespace+"/"+pod.Name))
		}
	}
	return b.String()
}
