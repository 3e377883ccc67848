package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/cluster"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/lab"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/report"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/runner"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
	"github.com/helm-shoal/shoal/harness/internal/version"
)

const (
	maxRepeat  = 10_000
	defaultOut = "results/latest"
)

// execution is one run of jobs, from getting the cluster to the saved results.
type execution struct {
	lab    lab.Options
	runner runner.Runner
	out    string
	shard  string
}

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
	flags.IntSliceVar(&c.matrix.Majors, "helm", []int{3}, "majors of Helm; with 3,4 a fix is also installed by 3 and upgraded by 4")
	flags.IntVar(&c.repeat, "repeat", 1, "attempts of each case")
	flags.IntVar(&c.runner.Parallel, "parallel", 0, "cases at a time (default 3 for each core, at most 12)")
	flags.StringSliceVar(&c.labels, "label", nil, "run only the variants with any of these labels, roles or add-ons")
	flags.StringSliceVar(&c.stages, "stage", nil, "report only these stages of a fix's life (default all)")
	flags.StringVar(&c.shard, "shard", "", "run part `I/N` of the cases")
	flags.StringVar(&c.out, "out", defaultOut, "`folder` for results and reports")
	flags.BoolVar(&c.matrix.NoHold, "no-hold", false, "leave races to chance, and report their natural rate")
	flags.BoolVar(&c.runner.FailFast, "fail-fast", false, "stop at the first case that goes wrong")
	flags.BoolVar(&c.runner.AllowDisruptive, "allow-disruptive", false, "with --kubeconfig, also run cases that fill a node or add a webhook")
	flags.BoolVar(&c.prepare, "prepare", false, "only check the scenarios and build what they need; this needs no engine")
	c.keep = addChoice(cmd, "keep", "", "leave the cluster and the cases in it", "never", string(runner.KeepAlways), string(runner.KeepOnFailure))
	flags.Lookup("keep").NoOptDefVal = string(runner.KeepAlways)
	c.output = addOutput(cmd)
	addClusterFlags(cmd, &c.lab)
	completeFlag(cmd, "stage", strs(scenario.Stages)...)
	completeFlag(cmd, "helm", "3", "4", "3,4")
	return cmd
}

// plan lists the problems of the flags and of every scenario together.
func (c *runCommand) plan(args []string) ([]runner.Job, error) {
	var shard runner.Shard
	var stageErr error
	c.matrix.Stages, stageErr = among("stage", c.stages, scenario.Stages)
	c.matrix.Majors = slices.Compact(slices.Sorted(slices.Values(c.matrix.Majors)))
	selected, selectErr := scenario.Select(args, c.labels)
	problems := []error{checkMajors(c.matrix.Majors...), stageErr, selectErr}
	if c.shard != "" {
		if _, err := fmt.Sscanf(c.shard+"\n", "%d/%d\n", &shard.Index, &shard.Count); err != nil || shard.Index < 1 || shard.Index > shard.Count {
			problems = append(problems, fault.Inputf("--shard takes I/N with I from 1 to N, such as 1/2, not %q", c.shard))
		}
	}
	if c.repeat < 1 || c.repeat > maxRepeat || c.runner.Parallel < 0 {
		problems = append(problems, fault.Inputf("--repeat takes 1 to %d, and --parallel a positive number", maxRepeat))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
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
	jobs, err := c.plan(args)
	if err != nil {
		return err
	}
	c.lab.Log = logOf(cmd)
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

// execute returns the run if there is one to show, even beside an error.
func (e *execution) execute(ctx context.Context, jobs []runner.Job) (*results.Run, error) {
	images, err := e.lab.Builder(runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	environment := results.Environment{
		Shoal: version.Shoal(), Started: time.Now().UTC().Truncate(time.Second), Helm3: version.Helm3(), Helm4: version.Helm4(),
		Images: string(images.Source), Cluster: "kind", Platform: runtime.GOOS + "/" + runtime.GOARCH, CPUs: runtime.NumCPU(), Shard: e.shard,
	}
	_, outErr := os.Stat(e.out)
	folder, err := results.Create(e.out)
	if err != nil {
		return nil, err
	}
	e.runner.Parallel = cmp.Or(e.runner.Parallel, runner.DefaultParallel())
	e.lab.Workers = runner.Workers(jobs, e.runner.Parallel)
	l, err := lab.Open(ctx, e.lab, runner.Needs(jobs))
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, folder.Discard())
		if outErr != nil {
			_ = os.Remove(e.out) // unless another run has begun to use it
		}
		return nil, err
	}
	if l != nil {
		if environment.Kubernetes, environment.Nodes = l.Version, 1+len(l.Workers); l.Kind == nil {
			environment.Cluster, environment.Nodes = "existing", 0
		}
		e.runner.Lab = l
		err = e.runJobs(ctx, jobs, folder)
	}
	run, saveErr := folder.Finish(ctx, environment, ctx.Err() != nil, func(run *results.Run) error { return report.WriteFiles(e.out, run) })
	if saveErr == nil {
		e.lab.Log.Printf("results and reports are in %s", filepath.Join(e.out, "report.html"))
	}
	if l != nil {
		err = errors.Join(err, e.close(ctx, l))
	}
	return run, errors.Join(err, saveErr)
}

func (e *execution) runJobs(ctx context.Context, jobs []runner.Job, folder *results.Folder) error {
	total, done := 0, 0
	for _, job := range jobs {
		total += len(slices.DeleteFunc(slices.Clone(job.Parts), func(p scenario.Part) bool { return p.SetUp }))
	}
	defer e.lab.Log.Step("running %d case(s), up to %d at a time", len(jobs), e.runner.Parallel)()
	return e.runner.Run(ctx, jobs, func(r results.Result, entries []timeline.Entry) error {
		done++
		line := fmt.Sprintf("%d/%d %s %s (%s): %s in %.1fs", done, max(done, total), r.Name(), r.Stage, r.Actor(), r.Verdict, r.Seconds)
		if r.ExitCode() != fault.ExitOK {
			line += ": " + plain.Line(r.Cause)
		}
		e.lab.Log.Printf("%s", line)
		return folder.Add(r, entries)
	})
}

func (e *execution) close(ctx context.Context, l *lab.Lab) error {
	kept := e.runner.Kept()
	keep := e.runner.Keep == runner.KeepAlways || len(kept) > 0
	for _, k := range kept {
		l.Log.Printf("kept %s; look around with:\n  %s", k.Name, l.Kubectl("--namespace", k.Namespace, "get", "pods,events"))
	}
	if keep && l.Kind != nil {
		l.Log.Printf("the cluster is kept; remove it with:\n  %s", cluster.UserCommand(os.Args[0], "down"))
	}
	return l.Close(ctx, keep)
}
