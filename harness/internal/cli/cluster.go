package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/cluster"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/lab"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/runner"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
)

// needsOf is what the named scenarios ask of a cluster, under both majors.
func needsOf(args []string) (lab.Needs, error) {
	selected, err := scenario.Select(args, nil)
	return runner.Needs(runner.Plan(selected, scenario.Matrix{Majors: []int{3, 4}}, 1, runner.Shard{})), err
}

func newUp() *cobra.Command {
	var o lab.Options
	cmd := &cobra.Command{
		Use:   "up [NAME | DIR]...",
		Short: "Start a cluster that stays, and print the path of its kubeconfig",
		Long: `Start a cluster that stays, with the images and add-ons of the named scenarios, and print the path of its
kubeconfig. Later commands use it and add what they need. If one is up already, it gets what is missing.`,
		Example:           "  shoal up\n  export KUBECONFIG=$(shoal up mount-race)\n  shoal up --addon flux --workers 3",
		ValidArgsFunction: completeScenarios,
	}
	addImageFlags(cmd, &o)
	cmd.Flags().IntVar(&o.Workers, "workers", 0, "worker nodes, each of which lets one more case that needs exact free CPU run at once")
	addons := addAddonFlag(cmd, "add-ons to start")
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var needs lab.Needs
		if len(args) > 0 {
			needs, err = needsOf(args)
		}
		more, addonErr := addons()
		if err := errors.Join(err, addonErr); err != nil {
			return err
		}
		if o.Workers < 0 || o.Workers > 8 {
			return fault.Inputf("--workers takes 0 to 8")
		}
		needs.Addons, o.Log, o.Shared = append(needs.Addons, more...), logOf(cmd), true
		l, err := lab.Open(cmd.Context(), o, needs)
		if err != nil {
			return err
		}
		// Commands typed by hand work in the default namespace.
		if err := errors.Join(l.Addons.Admit(cmd.Context(), needs.Addons, "default"), l.Close(cmd.Context(), true)); err != nil {
			return err
		}
		o.Log.Printf("the cluster is up; look around, and later remove it, with:\n  %s\n  %s",
			l.Kubectl("get", "pods", "--all-namespaces"), cluster.UserCommand(os.Args[0], "down"))
		if output.value == "text" {
			return write(cmd, l.Kubeconfig()+"\n")
		}
		return results.WriteJSON(cmd.OutOrStdout(), struct {
			FormatVersion int    `json:"formatVersion"`
			Name          string `json:"name"`
			Kubeconfig    string `json:"kubeconfig"`
		}{1, l.Kind.Name, l.Kubeconfig()})
	}
	return cmd
}

func newDown() *cobra.Command {
	var kubeconfig string
	cmd := &cobra.Command{
		Use: "down", Short: "Delete kept clusters, and what killed runs left", Args: cobra.NoArgs,
		Example: "  shoal down\n  shoal down --kubeconfig staging.yaml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if kubeconfig != "" {
				return lab.Clear(cmd.Context(), lab.Options{Kubeconfig: kubeconfig, Log: logOf(cmd)})
			}
			engine, err := cluster.FindEngine(cmd.Context())
			if err != nil {
				return err
			}
			log := logOf(cmd)
			busy, err := cluster.Sweep(cmd.Context(), engine, log, true)
			if len(busy) > 0 {
				log.Printf("left %s, which a running command is using", strings.Join(busy, ", "))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "delete no cluster, but remove Shoal's cases and add-ons from this `file`'s")
	return cmd
}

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
