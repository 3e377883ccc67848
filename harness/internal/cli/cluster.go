package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/host/engine"
	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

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
	cmd.Flags().IntVar(&o.Workers, "workers", 0,
		"worker nodes, each of which lets one more case that needs exact free CPU run at once")
	addons := addAddonFlag(cmd, "add-ons to start")
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var needs lab.Needs
		if len(args) > 0 {
			needs, err = needsOf(cmd, args)
		}
		more, addonErr := addons()
		if err := errors.Join(err, addonErr); err != nil {
			return err
		}
		if o.Workers < 0 || o.Workers > 8 {
			return exit.Inputf("--workers takes 0 to 8")
		}
		needs.Addons = append(needs.Addons, more...)
		o.Log, o.Shared, o.Parallel = logOf(cmd), true, 1+o.Workers
		l, err := lab.Open(cmd.Context(), o, needs)
		if err != nil {
			return err
		}
		// Commands typed by hand work in the default namespace.
		if err := errors.Join(l.Addons.Admit(cmd.Context(), needs.Addons, "default"),
			l.Close(cmd.Context(), true)); err != nil {
			return err
		}
		o.Log.Printf("the cluster is up; look around, and later remove it, with:\n  %s\n  %s",
			l.Kubectl("get", "pods", "--all-namespaces"), engine.UserCommand(os.Args[0], "down"))
		return output.write(cmd, l.Kubeconfig()+"\n", struct {
			FormatVersion int    `json:"formatVersion"`
			Name          string `json:"name"`
			Kubeconfig    string `json:"kubeconfig"`
		}{1, l.Kind.Name, l.Kubeconfig()})
	}
	return cmd
}

func newDown() *cobra.Command {
	var o lab.Options
	cmd := &cobra.Command{
		Use:     "down",
		Short:   "Delete kept clusters, and what killed runs left",
		Example: "  shoal down\n  shoal down --kubeconfig staging.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Log = logOf(cmd)
			setup, err := o.Resolve()
			if err != nil {
				return err
			}
			return setup.Down(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&o.Kubeconfig, "kubeconfig", "",
		"delete no cluster, but remove Shoal's cases and add-ons from this `file`'s")
	return cmd
}
