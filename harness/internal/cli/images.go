package cli

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/lab"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
)

func newImages() *cobra.Command {
	var o lab.Options
	cmd := &cobra.Command{
		Use:   "images [NAME | DIR]...",
		Short: "Build and list the images that scenarios need",
		Long: `Build what the named scenarios need, or all built-in ones, and list the images. This is the part of set-up that
uses the network, and it needs no engine. With source images, everything works offline afterwards.`,
		Example:           "  shoal images\n  shoal images --images source mount-race\n  shoal images push registry.example.com/shoal",
		ValidArgsFunction: completeScenarios,
		Args:              cobra.ArbitraryArgs,
	}
	addImageFlags(cmd, &o)
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Log = logOf(cmd)
		needs, err := needsOf(args)
		if len(args) == 0 {
			needs.Addons = scenario.Addons
		}
		images, optionErr := o.Builder(runtime.GOARCH)
		if err := errors.Join(err, optionErr); err != nil {
			return err
		}
		if err := lab.Prefetch(cmd.Context(), images, needs, o.NodeImage == ""); err != nil {
			return err
		}
		return writeImages(cmd, images.Table, needs.AllImages(), output.value)
	}
	cmd.AddCommand(newPush())
	return cmd
}

func writeImages(cmd *cobra.Command, table image.Table, published []string, format string) error {
	type row struct {
		Published string `json:"published"`
		Used      string `json:"used"`
	}
	list, rows := []row{}, [][]string{{"PUBLISHED", "USED"}}
	for _, ref := range published {
		list, rows = append(list, row{ref, table.Reference(ref)}), append(rows, []string{ref, table.Reference(ref)})
	}
	if format == "text" {
		return write(cmd, plain.Table(rows))
	}
	return results.WriteJSON(cmd.OutOrStdout(), struct {
		FormatVersion int   `json:"formatVersion"`
		Images        []row `json:"images"`
	}{1, list})
}

func newPush() *cobra.Command {
	var o lab.Options
	cmd := &cobra.Command{
		Use:   "push REGISTRY [NAME | DIR]...",
		Short: "Fill a registry that another cluster or an air-gapped site can pull from",
		Long: `Fill a registry with the images that the named scenarios need, or all built-in ones. Credentials come from
Docker's configuration. Then run with the same --images and with --registry REGISTRY.`,
		Example: "  shoal images push registry.example.com/shoal\n  shoal run mount-race --kubeconfig staging.yaml --registry registry.example.com/shoal",
		Args:    cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&o.Images, "images", "", "where images come from: published or source (default $SHOAL_IMAGES, else published)")
	insecure := cmd.Flags().Bool("insecure", false, "allow plain HTTP and unverified certificates")
	arch := addChoice(cmd, "arch", "", "the nodes' architecture", "host", "amd64", "arm64")
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o.Log, o.Registry = logOf(cmd), args[0]
		if arch.value == "host" {
			arch.value = runtime.GOARCH
		}
		needs, err := needsOf(args[1:])
		images, optionErr := o.Builder(arch.value)
		if images.Source == image.FromSource && arch.value != runtime.GOARCH {
			optionErr = fault.Input(fmt.Errorf("source images are built for this host's architecture, %s", runtime.GOARCH))
		}
		if err := errors.Join(err, optionErr); err != nil {
			return err
		}
		if err := images.Push(cmd.Context(), needs.AllImages(), *insecure); err != nil {
			return err
		}
		return writeImages(cmd, images.Table, needs.AllImages(), output.value)
	}
	return cmd
}
