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

// execution is one run of jobs, from getting the cluster to the saved results.
type execution struct {
	lab    lab.Options
	runner runner.Runner
	out    string
	shard  string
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
	folder, err := results.Create(e.out)
	if err != nil {
		return nil, err
	}
	e.runner.Parallel = cmp.Or(e.runner.Parallel, runner.DefaultParallel())
	e.lab.Workers = runner.Workers(jobs, e.runner.Parallel)
	l, err := lab.Open(ctx, e.lab, runner.Needs(jobs))
	if err != nil && ctx.Err() == nil {
		return nil, errors.Join(err, folder.Discard())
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
