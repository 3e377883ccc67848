package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/cluster"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/lab"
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
