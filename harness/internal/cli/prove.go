package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/present/page"
	"github.com/helm-shoal/shoal/harness/internal/static/check"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/patience"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/yamlfile"
	"github.com/helm-shoal/shoal/harness/internal/trial/prove"
	"github.com/helm-shoal/shoal/harness/internal/trial/run"
)

type proveCommand struct {
	checkFlags
	run.Run
	options prove.Options
	apply   []string
	save    string
}

func newProve() *cobra.Command {
	c := &proveCommand{}
	cmd := &cobra.Command{
		Use:   "prove CHART|REPOSITORY",
		Short: "Try the findings of 'check' on a real cluster",
		Long: `Turn each finding of 'shoal check' into a scenario, run it on kind, and report it as confirmed, refuted or
inconclusive. The chart is also taken through its life, to see what is deleted, rotated or left behind. Only
confirmed findings count for the exit code. Of a repository, --release names the release to try.`,
		Example: `  shoal prove ./my-chart --stub-images
  shoal prove ./my-chart --from origin/main --stub-images --apply crds.yaml
  shoal prove ./my-chart --image my-app:dev --save tests/my-finding
  shoal prove . --release shop --cluster clusters/production --stub-images`,
		Args: cobra.ExactArgs(1),
		RunE: c.run,
	}
	c.add(cmd, "note", "warning", "error", "never")
	flags := cmd.Flags()
	flags.BoolVar(&c.options.StubImages, "stub-images", false,
		"swap every container for a placeholder, so that nothing is pulled")
	flags.StringArrayVar(&c.apply, "apply", nil,
		"a `file` of manifests, such as CRDs or Secrets, to apply before the chart")
	flags.StringArrayVar(&c.options.Images, "image", nil, "an image of the local engine to load into the cluster")
	flags.StringVar(&c.save, "save", "", "write the confirmed findings as a scenario into this new `folder`")
	flags.StringVar(&c.Out, "out", "results/prove", "`folder` for the timelines and reports")
	flags.StringVar(&c.kubeconfig, "kubeconfig", "",
		"as for 'check', only read this `file`'s cluster for its capacity; the proofs run on kind")
	addImageFlags(cmd, &c.Lab)
	return cmd
}

func (c *proveCommand) run(cmd *cobra.Command, args []string) (err error) {
	defer func() { err = errors.Join(err, c.Locator.Close()) }()
	if entries, _ := os.ReadDir(c.save); len(entries) > 0 {
		return exit.Inputf("--save %s: the folder is not empty", c.save)
	}
	if check.IsRepository(args[0]) && !cmd.Flags().Changed("release") {
		return exit.Inputf("%s has no Chart.yaml; of a repository, name the release to try with --release", args[0])
	}
	done, err := c.check(cmd, args)
	if err != nil {
		return err
	}
	prover, err := patience.Abandon(cmd.Context(), func() (*prove.Prover, error) { return c.prover(cmd.Context(), done) })
	if err != nil {
		return check.About(args[0], err)
	}

	c.Lab.Log, c.Reports = logOf(cmd), page.WriteFiles
	saved, observations, err := prover.Run(cmd.Context(), c.Run)
	if err != nil {
		return err
	}
	done.report.Observations = observations
	err = errors.Join(c.saveScenario(prover), c.write(cmd, done.report))
	return cmp.Or(err, c.verdict(done.report), prove.EnvironmentFault(saved))
}

func (c *proveCommand) prover(ctx context.Context, done checked) (*prove.Prover, error) {
	if c.freeCPU != "" {
		c.options.FreeCPU = c.Request.Cluster.Nodes[0].Free().MilliCPU
	}
	for _, name := range c.apply {
		manifests, err := plain.ReadFile(name, yamlfile.MaxBytes)
		if err == nil {
			_, err = kube.DecodeStream(manifests)
		}
		if err != nil {
			return nil, exit.Inputf("--apply %s: %w", name, err)
		}
		c.options.Supplied = append(c.options.Supplied, manifests)
	}
	return prove.Of(ctx, done.charts, done.report, c.options)
}

func (c *proveCommand) saveScenario(prover *prove.Prover) error {
	if c.save == "" {
		return nil
	}
	n, err := prover.Save(c.save)
	if n == 0 {
		c.Lab.Log.Printf("no finding was confirmed, so nothing is saved in %s", c.save)
	} else if err == nil {
		c.Lab.Log.Printf("saved %s; run them with: shoal run %s", plain.Count(n, "confirmed finding"), c.save)
	}
	return err
}
