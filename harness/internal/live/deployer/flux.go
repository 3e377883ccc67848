package deployer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/live/gitops"
	"github.com/helm-shoal/shoal/harness/internal/live/helm"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// flux deploys by commits to the case's Git repository. Its requests do not pass the rig's proxy.
type flux struct {
	Setting
	used bool
}

func (f *flux) Reconcile(ctx context.Context) error {
	if !f.used {
		return nil
	}
	return f.Git.Reconcile(ctx)
}

// Deploy returns when Flux has built the chart from the commit. What Flux then does with it is for the watches to tell.
func (f *flux) Deploy(ctx context.Context, order Order) (err error) {
	f.used = true
	commit := order.Commit
	next := gitops.Release{
		Name:           commit.Release,
		Chart:          order.Chart,
		Timeout:        f.timeout(commit.Timeout),
		UpgradeTimeout: time.Duration(commit.UpgradeTimeout),
	}
	message := commit.Chart
	if commit.Remove {
		message = "remove " + commit.Release
	} else if next.Values, err = order.Values.Merge(order.Major); err != nil {
		return err
	}
	if err := f.announce(ctx, order); err != nil {
		return err
	}

	// A new timeout and a new chart reach helm-controller by different ways, and it would act on whichever came first.
	if f.Git.Retimes(next) {
		if err := f.Git.Suspend(ctx, next.Name, true); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, f.Git.Suspend(ctx, next.Name, false)) }()
	}
	id, err := f.Git.Push(ctx, message, next)
	if err != nil {
		return err
	}
	e := timeline.Entry{Type: timeline.Commit, Object: "Git", Status: "pushed", Text: fmt.Sprintf("%.7s %s", id, message)}
	f.Rig.Add(e)
	if err := f.Git.Sync(ctx, id, next); err != nil {
		return err
	}
	e.Status = "arrived"
	f.Rig.Add(e)
	return nil
}

// announce starts the watches that the proxy would: of Flux's own objects, and of all that the chart renders.
func (f *flux) announce(ctx context.Context, order Order) error {
	if err := f.Rig.WatchKinds(timeline.FluxKinds()...); err != nil || order.Commit.Remove {
		return err
	}
	rendered, err := helm.Template(ctx, order.Chart, order.Values, order.Commit.Release, f.Rig.Namespace)
	if err != nil {
		// That is Flux's to report. It may render there after all, by a lookup, and Helm's records then name its objects.
		if err := f.Rig.AnnounceKinds(order.Chart.Kinds()); err != nil {
			return err
		}
	}
	objects, _ := kube.Decode(slices.Concat(rendered.Manifests, rendered.Hooks))
	return f.Rig.Announce(ctx, objects)
}
