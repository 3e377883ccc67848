package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/check"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/results"
)

func newOrder() *cobra.Command {
	c := &chartFlags{}
	cmd := &cobra.Command{
		Use:   "order CHART",
		Short: "Show the order in which Helm will act on a chart",
		Long: `Show the order in which Helm will act on install, upgrade and uninstall, what it waits for, and who needs whom.
Objects under one number are sent together. The chart is given as for 'shoal check'.`,
		Example: "  shoal order ./my-chart\n  shoal order ./my-chart --helm 4 --only upgrade --from v1.2.0",
		Args:    cobra.ExactArgs(1),
	}
	c.add(cmd, 3)
	operations := []string{"install", "upgrade", "uninstall"}
	only := cmd.Flags().StringSlice("only", nil, "in text, show only these operations: install, upgrade, uninstall")
	completeFlag(cmd, "only", operations...)
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		defer func() { err = errors.Join(err, c.locator.Close()) }()
		_, onlyErr := among("only", *only, operations)
		if err := errors.Join(c.read(cmd, args), onlyErr); err != nil {
			return err
		}
		if len(c.request.Majors) > 1 {
			return fault.Inputf("an order is one major's: give --helm 3 or --helm 4")
		}
		request, err := c.locate(cmd.Context(), args[0])
		if err != nil {
			return about(args[0], err)
		}
		analysis, err := check.Plan(cmd.Context(), request)
		if err != nil {
			return about(args[0], err)
		}
		order, err := check.OrderOf(analysis.Inputs[0], analysis.Unchecked)
		if err != nil {
			return err
		}
		if output.value == "json" {
			return results.WriteJSON(cmd.OutOrStdout(), order)
		}
		return write(cmd, order.Text(width(), *only...))
	}
	return cmd
}
