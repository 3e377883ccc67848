package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/present/findings"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

func newCapacity() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capacity --kubeconfig FILE",
		Short: "Show what is requested of each node, and by whom",
		Long: "Show requested against allocatable CPU and memory for each node, as the scheduler counts them, and " +
			"the largest requesters. It only reads.",
		Example: "  shoal capacity --kubeconfig ~/.kube/config --top 10",
		Args:    cobra.NoArgs,
	}
	kubeconfig := cmd.Flags().String("kubeconfig", "", "the cluster's `file`")
	top := cmd.Flags().Uint("top", 5, "how many of each node's pods to list")
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *kubeconfig == "" {
			return exit.Inputf("name the cluster with --kubeconfig; Shoal never reads the default one")
		}
		var nodes []capacity.Node
		err := readCluster(cmd.Context(), *kubeconfig, func(ctx context.Context, client *apiserver.Client) (err error) {
			nodes, err = client.Nodes(ctx, "")
			return err
		})
		if err != nil {
			return err
		}
		for i := range nodes {
			nodes[i].Pods = nodes[i].Pods[:min(uint(len(nodes[i].Pods)), *top)]
		}
		return output.write(cmd, findings.Capacity(nodes), struct {
			FormatVersion int             `json:"formatVersion"`
			Nodes         []capacity.Node `json:"nodes"`
		}{1, nodes})
	}
	return cmd
}
