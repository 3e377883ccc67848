package deployer

import (
	"context"
	"errors"

	"github.com/helm-shoal/shoal/harness/internal/live/gitops"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// flux deploys by commits that helm-controller acts on.
type flux struct {
	controller
	git gitops.Flux
}

func newFlux(s Setting) *flux {
	return &flux{controller{Setting: s}, gitops.Flux{Repository: s.Git, Shard: s.FluxShard, Unvalidated: s.BuiltIn}}
}

func (f *flux) Reconcile(ctx context.Context) error { return f.ifStarted(ctx, f.git.Reconcile) }
func (f *flux) Leave(ctx context.Context) error     { return f.ifStarted(ctx, f.git.Unroute) }

func (f *flux) ifStarted(ctx context.Context, do func(context.Context) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.history == nil {
		return nil
	}
	return do(ctx)
}

// Deploy of a commit step returns when Flux has built the chart from the commit, and what Flux then does is for the
// watches to tell. Any other step waits for the result.
func (f *flux) Deploy(ctx context.Context, order Order) error {
	release, id, err := f.commit(ctx, order)
	if order.Commit != nil {
		return err
	}
	if err != nil {
		return f.conclude(ctx, order, err)
	}
	// helm-controller keeps to the timeout itself, but says nothing of an uninstall that has failed for good.
	if release.Chart == nil {
		return f.conclude(ctx, order, within(ctx, f.timeout(order.Operation().Timeout), func(ctx context.Context) error {
			return f.git.AwaitGone(ctx, "HelmRelease", release.Name)
		}))
	}
	limited, cancel := context.WithTimeout(ctx, release.Timeout+f.Rig.Client.Patience.Of(overtime))
	defer cancel()
	return f.conclude(ctx, order, f.git.Outcome(limited, id, release.Name))
}

func (f *flux) commit(ctx context.Context, order Order) (release gitops.Release, id string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.start(ctx, f.git.Route, timeline.FluxKinds()...); err != nil {
		return release, "", err
	}
	release, message, err := f.next(ctx, order)
	if err != nil {
		return release, "", err
	}
	// A new timeout and a new chart reach helm-controller by different ways, and it would act on whichever came first.
	if f.git.Redefines(release) {
		if err := f.git.Suspend(ctx, release.Name, true); err != nil {
			return release, "", err
		}
		defer func() { err = errors.Join(err, f.git.Suspend(ctx, release.Name, false)) }()
	}
	// The commit that removes a release is a new revision of its chart too. Flux would upgrade to it, if that came first.
	if release.Chart == nil {
		if err := f.git.SuspendChart(ctx, release.Name, true); err != nil {
			return release, "", err
		}
		defer func() { err = errors.Join(err, f.git.SuspendChart(ctx, release.Name, false)) }()
	}
	id, err = f.git.Push(ctx, message, release)
	if err != nil {
		return release, "", err
	}
	f.tellCommit("pushed", id, message)
	if err := f.git.Sync(ctx, id, release); err != nil {
		return release, id, err
	}
	f.tellCommit("arrived", id, message)
	return release, id, nil
}
