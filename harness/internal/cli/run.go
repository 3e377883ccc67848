package cli

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/lab"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/report"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/runner"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
)

const (
	maxRepeat  = 10_000
	defaultOut = "results/latest"
)

type runCommand struct {
	execution
	matrix         scenario.Matrix
	labels, stages []string
	repeat         int
	keep, output   *choice
	prepare        bool
}

func newRun() *cobra.Command {
	c := &runCommand{}
	cmd := &cobra.Command{
		Use:   "run [NAME[/VARIANT] | DIR[/VARIANT]]...",
		Short: "Run scenarios on a real cluster",
		Long: `Run built-in scenarios, or scenario folders from disk. With no argument, run every built-in one.

A kept cluster is used if one is free. Otherwise a kind cluster is created, and deleted at the end.`,
		Example: `  shoal run mount-race
  shoal run --label incident --helm 3,4
  shoal run mount-race/naive --repeat 20 --no-hold
  shoal run ./my-scenario --keep=on-failure`,
		ValidArgsFunction: completeScenarios,
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&c.matrix.Majors, "helm", []int{3}, "majors of Helm; with 3,4 a fix that has a life is also installed by 3 and upgraded by 4")
	flags.IntVar(&c.repeat, "repeat", 1, "attempts of each case")
	flags.IntVar(&c.runner.Parallel, "parallel", 0, "cases at a time (default 3 for each core, at most 12)")
	flags.StringSliceVar(&c.labels, "label", nil, "run only the variants with any of these labels, roles or add-ons")
	flags.StringSliceVar(&c.stages, "stage", nil, "report only these stages of a fix's life (default all)")
	flags.StringVar(&c.shard, "shard", "", "run part `I/N` of the cases")
	flags.StringVar(&c.out, "out", defaultOut, "`folder` for results and reports")
	flags.BoolVar(&c.matrix.NoHold, "no-hold", false, "leave races to chance, and report their natural rate")
	flags.BoolVar(&c.runner.FailFast, "fail-fast", false, "stop at the first case that goes wrong")
	flags.BoolVar(&c.runner.AllowDisruptive, "allow-disruptive", false, "with --kubeconfig, also run cases that fill a node or add a webhook")
	flags.BoolVar(&c.prepare, "prepare", false, "only read the scenarios and build their images; this needs no engine and renders no chart")
	c.keep = addChoice(cmd, "keep", "", "leave the cluster and the cases in it", "never", string(runner.KeepAlways), string(runner.KeepOnFailure))
	flags.Lookup("keep").NoOptDefVal = string(runner.KeepAlways)
	c.output = addOutput(cmd)
	addClusterFlags(cmd, &c.lab)
	completeFlag(cmd, "stage", plain.Words(scenario.Stages)...)
	completeFlag(cmd, "helm", "3", "4", "3,4")
	return cmd
}

// plan lists the problems of the flags and of every scenario together.
func (c *runCommand) plan(args []string) ([]runner.Job, error) {
	var shard runner.Shard
	var stageErr error
	c.matrix.Stages, stageErr = among("stage", c.stages, scenario.Stages)
	selected, selectErr := scenario.Select(args, c.labels)
	problems := []error{checkMajors(c.matrix.Majors...), stageErr, selectErr}
	if c.shard != "" {
		if _, err := fmt.Sscanf(c.shard+"\n", "%d/%d\n", &shard.Index, &shard.Count); err != nil || shard.Index < 1 || shard.Index > shard.Count {
			problems = append(problems, fault.Inputf("--shard takes I/N with I from 1 to N, such as 1/2, not %q", c.shard))
		}
	}
	if c.repeat < 1 || c.repeat > maxRepeat {
		problems = append(problems, fault.Inputf("--repeat takes 1 to %d, not %d", maxRepeat, c.repeat))
	}
	if c.runner.Parallel < 0 {
		problems = append(problems, fault.Inputf("--parallel takes a positive number, or 0 for the default, not %d", c.runner.Parallel))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	for _, label := range c.labels {
		if !slices.ContainsFunc(selected, func(s scenario.Selected) bool { return slices.Contains(s.Labels(), label) }) {
			c.lab.Log.Printf("warning: no selected scenario has the label %q", label)
		}
	}
	jobs := runner.Plan(selected, c.matrix, c.repeat, shard)
	if len(jobs) == 0 {
		return nil, fault.Inputf("the selection has no case for this --stage and --shard")
	}
	return jobs, nil
}

func (c *runCommand) run(cmd *cobra.Command, args []string) error {
	// A flag whose value is optional leaves the value of "--keep on-failure" among the arguments.
	if i := slices.IndexFunc(args, func(arg string) bool { return slices.Contains(c.keep.allowed, arg) }); i >= 0 && cmd.Flags().Changed("keep") {
		c.keep.value, args = args[i], slices.Delete(slices.Clone(args), i, i+1)
	}
	c.lab.Log = logOf(cmd)
	jobs, err := c.plan(args)
	if err != nil {
		return err
	}
	if c.prepare {
		images, err := c.lab.Builder(runtime.GOARCH)
		if err != nil {
			return err
		}
		return lab.Prefetch(cmd.Context(), images, runner.Needs(jobs), c.lab.Kubeconfig == "" && c.lab.NodeImage == "")
	}
	if c.keep.value != "never" {
		c.runner.Keep = runner.Keep(c.keep.value)
	}
	run, err := c.execute(cmd.Context(), jobs)
	if run == nil {
		return err
	}
	if c.output.value == "json" {
		err = errors.Join(err, results.WriteJSON(cmd.OutOrStdout(), run))
	} else {
		err = errors.Join(err, report.Text(cmd.OutOrStdout(), run, width()), writeNaturalRates(cmd, run))
	}
	if err != nil && run.ExitCode() == fault.ExitRegression {
		c.lab.Log.Printf("%v", err)
		err = nil
	}
	return cmp.Or(err, status(run.ExitCode()))
}

func writeNaturalRates(cmd *cobra.Command, run *results.Run) error {
	if !slices.ContainsFunc(run.Cases, func(r results.Result) bool { return r.Unforced }) {
		return nil
	}
	recorded, err := results.Reference()
	if err != nil {
		return err
	}
	if rows := report.NaturalRates(run, recorded); len(rows) > 0 {
		return write(cmd, "\n"+plain.Table(rows))
	}
	return nil
}
