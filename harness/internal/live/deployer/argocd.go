package deployer

import (
	"context"
	"errors"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/live/gitops"
)

// argoCD deploys by a commit and a sync of the release's Application.
type argoCD struct {
	controller
	git gitops.ArgoCD
}

func newArgoCD(s Setting) *argoCD {
	return &argoCD{controller{Setting: s}, gitops.ArgoCD{Repository: s.Git, Confined: s.BuiltIn}}
}

func (a *argoCD) Reconcile(ctx context.Context) error { return a.forEachRelease(ctx, a.git.Refresh) }
func (a *argoCD) Leave(ctx context.Context) error     { return a.forEachRelease(ctx, a.git.Unroute) }

func (a *argoCD) forEachRelease(ctx context.Context, do func(context.Context, string) error) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for release := range a.history {
		err = errors.Join(err, do(ctx, release))
	}
	return err
}

// Deploy ends a sync at the step's timeout. By itself Argo CD would wait for ever.
func (a *argoCD) Deploy(ctx context.Context, order Order) error {
	release, id, err := a.commit(ctx, order)
	if err != nil {
		return err
	}
	op := order.Operation()
	err = within(ctx, a.timeout(op.Timeout), func(ctx context.Context) error {
		if release.Chart == nil {
			return a.git.Delete(ctx, release.Name)
		}
		if err := a.git.Sync(ctx, id, release.Name); err != nil || !op.Wait {
			return err
		}
		return a.git.AwaitHealthy(ctx, release.Name)
	})
	if failure, failed := errors.AsType[gitops.Failure](err); failed && release.Chart != nil && ctx.Err() == nil {
		waitedFor, err := a.git.Terminate(ctx, release.Name)
		if err != nil {
			return err
		}
		return a.conclude(ctx, order, gitops.Failure(strings.TrimSuffix(failure.Error()+": "+waitedFor, ": ")))
	}
	return a.conclude(ctx, order, err)
}

func (a *argoCD) commit(ctx context.Context, order Order) (release gitops.Release, id string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.start(ctx, a.git.Route, "Application"); err != nil {
		return release, "", err
	}
	release, message, err := a.next(ctx, order)
	if err != nil || release.Chart == nil {
		return release, "", err
	}
	id, err = a.git.Push(ctx, message, release)
	if err != nil {
		return release, "", err
	}
	a.tellCommit("pushed", id, message)
	if err := a.git.Define(ctx, id, release); err != nil {
		return release, "", err
	}
	if _, err := a.git.Terminate(ctx, release.Name); err != nil { // a sync that an earlier step left going
		return release, "", err
	}
	return release, id, a.git.AwaitCompared(ctx, release.Name)
}
