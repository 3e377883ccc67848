package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/prove"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
	"github.com/helm-shoal/shoal/harness/internal/verdict"
)

// maxProvableCPU is what a node has free beside the control plane and the add-ons.
const maxProvableCPU = 600

type proveCommand struct {
	checkFlags
	execution
	generator prove.Generator
	apply     []string
	save      string
}

func newProve() *cobra.Command {
	c := &proveCommand{}
	cmd := &cobra.Command{
		Use:   "prove CHART",
		Short: "Try the findings of 'check' on a real cluster",
		Long: `Turn each finding of 'shoal check' into a scenario, run it on kind, and report it as confirmed, refuted or
inconclusive. The chart is also taken through its life, to see what is deleted, rotated or left behind. Only
confirmed findings count for the exit code.`,
		Example: `  shoal prove ./my-chart --stub-images
  shoal prove ./my-chart --from origin/main --stub-images --apply crds.yaml
  shoal prove ./my-chart --image my-app:dev --save tests/my-finding`,
		Args: cobra.ExactArgs(1),
		RunE: c.run,
	}
	c.add(cmd, "note", "warning", "error", "never")
	flags := cmd.Flags()
	flags.BoolVar(&c.generator.StubImages, "stub-images", false, "swap every container for a placeholder, so that nothing is pulled")
	flags.StringArrayVar(&c.apply, "apply", nil, "a `file` of manifests, such as CRDs or Secrets, to apply before the chart")
	flags.StringArrayVar(&c.generator.Images, "image", nil, "an image of the local engine to load into the cluster")
	flags.StringVar(&c.save, "save", "", "write the confirmed findings as a scenario into this new `folder`")
	flags.StringVar(&c.out, "out", "results/prove", "`folder` for the timelines and reports")
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "as for 'check', only read this `file`'s cluster for its capacity; the proofs run on kind")
	addImageFlags(cmd, &c.lab)
	return cmd
}

func (c *proveCommand) run(cmd *cobra.Command, args []string) (err error) {
	defer func() { err = errors.Join(err, c.locator.Close()) }()
	if entries, _ := os.ReadDir(c.save); len(entries) > 0 {
		return fault.Inputf("--save %s: the folder is not empty", c.save)
	}
	report, charts, err := c.check(cmd, args)
	if err != nil {
		return err
	}
	if err := c.prepare(charts[0]); err != nil {
		return about(args[0], fault.Input(err))
	}
	g := &c.generator
	g.Plan(report.Findings)
	dir, err := os.MkdirTemp("", "shoal-prove-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	jobs, err := g.Jobs(dir)
	if err != nil {
		return err
	}
	c.lab.Log = logOf(cmd)
	run, err := c.execute(cmd.Context(), jobs)
	if err != nil {
		return err
	}
	if report.Observations, err = g.Conclude(run, c.out); err != nil {
		return err
	}
	return cmp.Or(errors.Join(c.saveScenario(), c.write(cmd, report)), c.verdict(report), environmentFault(run))
}

// environmentFault keeps a cluster that failed from passing for a chart with nothing confirmed.
func environmentFault(run *results.Run) error {
	for _, r := range run.Cases {
		entries, _ := run.Entries(r) // Conclude has read them
		if r.Verdict == verdict.Error && (len(entries) == 0 || slices.ContainsFunc(entries, func(e timeline.Entry) bool { return e.Type == timeline.Fault })) {
			return errors.New("the environment failed, so some answers are unknown: " + r.Cause)
		}
	}
	return nil
}

func (c *proveCommand) prepare(chart checked) (err error) {
	g, r := &c.generator, chart.request
	if r.Chart.Path == "" || r.Previous != nil && r.Previous.Path == "" {
		return errors.New("a proof takes the chart itself, not rendered manifests")
	}
	g.Analysis, g.Release, g.Values, g.PreviousValues = chart.analysis, r.Release, r.Values, r.PreviousValues
	if g.Chart, err = chartfile.Read(r.Chart.Path); err == nil && r.Previous != nil {
		g.Previous, err = chartfile.Read(r.Previous.Path)
	}
	if c.freeCPU != "" && r.Room.Nodes[0].Free().MilliCPU <= maxProvableCPU {
		g.FreeCPU = scenario.MilliCPU(r.Room.Nodes[0].Free().MilliCPU)
	}
	for _, name := range c.apply {
		manifests, readErr := plain.ReadFile(name)
		if readErr == nil {
			_, readErr = kube.Decode(manifests)
		}
		g.Supplied, err = append(g.Supplied, manifests), errors.Join(err, about("--apply "+name, readErr))
	}
	return err
}

func (c *proveCommand) saveScenario() error {
	if c.save == "" {
		return nil
	}
	n, err := c.generator.Save(c.save)
	if n == 0 {
		c.lab.Log.Printf("no finding was confirmed, so nothing is saved in %s", c.save)
	} else if err == nil {
		c.lab.Log.Printf("saved %d confirmed finding(s); run them with: shoal run %s", n, c.save)
	}
	return err
}
