// Package runner runs cases on a cluster. The shoal command and the Go tests both go through it.
package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/lab"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/rig"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
	"github.com/helm-shoal/shoal/harness/internal/verdict"
)

// Keep says which cases stay in the cluster after they end.
type Keep string

// The values of Keep.
const (
	KeepNever     Keep = ""
	KeepAlways    Keep = "always"
	KeepOnFailure Keep = "on-failure"
)

// maxKept bounds the kept cases, since a node has room for only so many pods.
const maxKept = 10

// Runner runs jobs on one cluster. Run may be called from several goroutines, whose jobs then share the cluster
// under the same rules.
type Runner struct {
	Lab      *lab.Lab
	Parallel int
	FailFast bool
	Keep     Keep
	// AllowDisruptive lets cases starve a node or add a webhook on the user's own cluster.
	AllowDisruptive bool
	// Watch, if set, gets each entry as it is recorded, with secrets hidden.
	Watch func(timeline.Entry)
	// Pause, if set, is called once in a case, at its last symptom. The case waits for it, and so does its hold.
	Pause func(namespace string)

	mu      sync.Mutex
	changed *sync.Cond
	running []*slot
	kept    []*slot
	lost    error // why no more can run
}

// Report receives each result with its timeline. An error from it ends the run.
type Report func(results.Result, []timeline.Entry) error

// slot is a job with the share of the cluster that it holds.
type slot struct {
	Job
	node string
	rig  *rig.Rig
}

var errFailFast = errors.New("not run, because an earlier case went wrong and --fail-fast is on")

// Run returns when every job has been reported, or when ctx has ended and the running cases have been cleaned up.
// Cases that an interruption cut short are not reported.
func (r *Runner) Run(ctx context.Context, jobs []Job, report Report) error {
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var reportMu sync.Mutex
	var reportErr error
	tell := func(result results.Result, entries []timeline.Entry) {
		reportMu.Lock()
		defer reportMu.Unlock()
		if err := report(result, entries); err != nil && reportErr == nil {
			reportErr = err
			stop(err)
		}
		if r.FailFast && result.ExitCode() != fault.ExitOK {
			stop(errFailFast)
		}
	}

	// The cases that need a node to themselves are the slowest, so they go first.
	pending := slices.Clone(jobs)
	slices.SortStableFunc(pending, func(a, b Job) int { return rank(a) - rank(b) })
	var cases sync.WaitGroup
	for len(pending) > 0 {
		s, evicted := r.admit(work, &pending)
		if s == nil { // the run is over, and what is left only has to be reported
			for _, job := range pending {
				r.runCase(work, &slot{Job: job}, tell)
			}
			break
		}
		cases.Go(func() {
			defer r.release(s)
			for _, old := range evicted {
				r.Lab.Log.Printf("removing the kept namespace %s to make room", old.rig.Namespace)
				r.destroy(work, old)
			}
			r.runCase(work, s, tell)
		})
	}
	cases.Wait()
	return errors.Join(reportErr, r.lostBecause(), ctx.Err())
}

func rank(j Job) int {
	switch {
	case j.needsLane():
		return 0
	case j.clusterWide:
		return 1
	}
	return 2
}

// conflicts reports whether two cases would disturb each other.
func conflicts(a, b *slot) bool {
	cpu := a.node == b.node && (a.needsLane() && (b.needsLane() || b.requestsCPU) || b.needsLane() && a.requestsCPU)
	return cpu || a.clusterWide && b.clusterWide && a.Scenario == b.Scenario
}

// admit waits until a pending job can start, and takes it off the list. It also returns the kept cases that must
// be destroyed first. Once ctx has ended it admits none.
func (r *Runner) admit(ctx context.Context, pending *[]Job) (admitted *slot, evicted []*slot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = sync.NewCond(&r.mu)
	}
	for ; ctx.Err() == nil; r.changed.Wait() {
		for i := 0; i < len(*pending) && len(r.running) < max(1, r.Parallel); i++ {
			s := r.place((*pending)[i])
			if s == nil {
				continue
			}
			*pending, r.running = slices.Delete(*pending, i, i+1), append(r.running, s)
			r.kept = slices.DeleteFunc(r.kept, func(old *slot) bool {
				if conflicts(s, old) || len(r.kept)-len(evicted) >= maxKept {
					evicted = append(evicted, old)
				}
				return slices.Contains(evicted, old)
			})
			return s, evicted
		}
	}
	return nil, nil
}

// place finds the job a node on which it disturbs no running case, and prefers one with no kept case in the way.
func (r *Runner) place(job Job) *slot {
	nodes := []string{r.Lab.Main}
	if job.fitsWorker() {
		nodes = append(slices.Clone(r.Lab.Workers), r.Lab.Main)
	}
	for _, others := range [][]*slot{slices.Concat(r.running, r.kept), r.running} {
		for _, node := range nodes {
			if s := (&slot{Job: job, node: node}); !slices.ContainsFunc(others, func(o *slot) bool { return conflicts(s, o) }) {
				return s
			}
		}
	}
	return nil
}

func (r *Runner) release(s *slot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = slices.DeleteFunc(r.running, func(other *slot) bool { return other == s })
	r.changed.Broadcast()
}

// KeptCase is a case that is still in the cluster.
type KeptCase struct{ Name, Namespace string }

// Kept lists the cases that were left for the user to look at.
func (r *Runner) Kept() []KeptCase {
	r.mu.Lock()
	defer r.mu.Unlock()
	var kept []KeptCase
	for _, s := range r.kept {
		kept = append(kept, KeptCase{s.String(), s.rig.Namespace})
	}
	return kept
}

// dispose keeps or destroys a case that has ended.
func (r *Runner) dispose(ctx context.Context, s *slot, wrong bool) {
	if r.Keep == KeepAlways || r.Keep == KeepOnFailure && wrong {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.kept = append(r.kept, s)
	} else if ctx.Err() == nil || !r.Lab.Disposable() || r.Keep != KeepNever {
		r.destroy(ctx, s)
	}
}

// destroy ends the run if it fails, since what is left would disturb later cases.
func (r *Runner) destroy(ctx context.Context, s *slot) {
	// An API server that is restarting gets time to come back.
	if err := kube.Until(context.WithoutCancel(ctx), r.patience(ctx), func(ctx context.Context) error {
		return r.Lab.Destroy(ctx, s.rig, s.Addons())
	}); err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.lost = fmt.Errorf("a case could not be cleaned up, so no more can run: %w", err)
		r.Lab.Log.Printf("%v", r.lost)
	}
}

func (r *Runner) patience(ctx context.Context) time.Duration {
	if r.Lab.Kind != nil && !r.Lab.Kind.Running(context.WithoutCancel(ctx)) {
		return time.Second
	} else if r.lostBecause() != nil {
		return 15 * time.Second
	}
	return 2 * time.Minute
}

func (r *Runner) lostBecause() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lost
}

// obstacle gives the outcome of a case that must not start, or the zero Outcome.
func (r *Runner) obstacle(ctx context.Context, job Job) verdict.Outcome {
	skip := func(why string) verdict.Outcome { return verdict.Outcome{Verdict: verdict.Skipped, Cause: why} }
	if err := r.lostBecause(); err != nil {
		return verdict.Outcome{Verdict: verdict.Error, Cause: err.Error()}
	}
	switch {
	case r.Lab.Kind != nil:
		return verdict.Outcome{}
	case job.needsLane() && !r.AllowDisruptive:
		return skip("it would fill a node's CPU; --allow-disruptive permits that")
	case job.webhook && !r.AllowDisruptive:
		return skip("it may add a cluster-wide webhook; --allow-disruptive permits that")
	case job.needsLane() && r.Lab.Main == "":
		return skip("it needs an exact amount of free CPU, and so a cluster of one node")
	}
	if conflict, err := r.Lab.Addons.Conflict(ctx, job.Addons()); err != nil {
		return verdict.Outcome{Verdict: verdict.Error, Cause: err.Error()}
	} else if conflict != "" {
		return skip(conflict)
	}
	return verdict.Outcome{}
}
