package helm

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/kubectl/pkg/validation"
)

type helm4 struct {
	Request
	config   *action.Configuration
	strategy kube.WaitStrategy
	options  []kube.WaitOption
}

type client4 struct {
	*kube.Client
	request Request
}

func (c client4) Build(manifests io.Reader, validate bool) (kube.ResourceList, error) {
	filtered, err := c.request.filter(manifests)
	if err != nil {
		return nil, err
	}
	return c.Client.Build(filtered, validate)
}

type factory4 struct {
	kube.Factory
	access *access
}

func (f factory4) Validator(directive string) (validation.Schema, error) {
	helms, err := f.Factory.Validator(directive)
	return withKnownAnswers(helms, directive, f.access.discovery), err
}

func open4(ctx context.Context, r Request) (sdk, error) {
	access, err := newAccess(ctx, r)
	if err != nil {
		return nil, err
	}
	config := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	if err := config.Init(access, r.Namespace, "secret"); err != nil {
		return nil, err
	}
	client := config.KubeClient.(*kube.Client)
	client.Factory = factory4{client.Factory, access}
	config.KubeClient = client4{client, r}
	h := helm4{r, config, kube.HookOnlyStrategy, []kube.WaitOption{kube.WithWaitContext(ctx)}}
	if r.Wait {
		h.strategy = kube.StatusWatcherStrategy
	}
	return h, nil
}

func (h helm4) exists() (bool, error) {
	_, err := h.config.Releases.History(h.Release)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return false, nil
	}
	return true, err
}

func (h helm4) install(ctx context.Context, values map[string]any) error {
	loaded, err := h.Chart.Load4()
	if err != nil {
		return err
	}
	a := action.NewInstall(h.config)
	a.ReleaseName, a.Namespace, a.ServerSideApply = h.Release, h.Namespace, !h.ClientSide
	a.RollbackOnFailure, a.ForceReplace = h.Atomic, h.Force
	a.TakeOwnership, a.ForceConflicts = h.TakeOwnership, h.ForceConflicts
	a.WaitStrategy, a.WaitOptions, a.WaitForJobs, a.Timeout = h.strategy, h.options, h.WaitForJobs, h.Timeout
	_, err = a.RunWithContext(ctx, loaded, values)
	return err
}

func (h helm4) upgrade(ctx context.Context, values map[string]any) error {
	loaded, err := h.Chart.Load4()
	if err != nil {
		return err
	}
	a := action.NewUpgrade(h.config)
	a.Namespace, a.ServerSideApply = h.Namespace, h.serverSide()
	a.ReuseValues, a.ResetValues = h.ReuseValues, !h.ReuseValues
	a.RollbackOnFailure, a.ForceReplace, a.CleanupOnFail = h.Atomic, h.Force, h.CleanupOnFail
	a.TakeOwnership, a.ForceConflicts = h.TakeOwnership, h.ForceConflicts
	a.WaitStrategy, a.WaitOptions, a.WaitForJobs, a.Timeout = h.strategy, h.options, h.WaitForJobs, h.Timeout
	_, err = a.RunWithContext(ctx, h.Release, loaded, values)
	return err
}

func (h helm4) rollback() error {
	a := action.NewRollback(h.config)
	a.Version, a.ServerSideApply, a.ForceConflicts = h.Revision, h.serverSide(), h.ForceConflicts
	a.ForceReplace, a.CleanupOnFail = h.Force, h.CleanupOnFail
	a.WaitStrategy, a.WaitOptions, a.WaitForJobs, a.Timeout = h.strategy, h.options, h.WaitForJobs, h.Timeout
	return a.Run(h.Release)
}

func (h helm4) uninstall() error {
	a := action.NewUninstall(h.config)
	a.WaitStrategy, a.WaitOptions, a.Timeout, a.DeletionPropagation = h.strategy, h.options, h.Timeout, "background"
	_, err := a.Run(h.Release)
	return err
}

func (h helm4) test() error {
	a := action.NewReleaseTesting(h.config)
	a.Namespace, a.WaitOptions, a.Timeout = h.Namespace, h.options, h.Timeout
	_, deleteHooks, err := a.Run(h.Release)
	return errors.Join(err, deleteHooks())
}

// serverSide is the value of --server-side. By default Helm goes on as it did in the revision before.
func (h helm4) serverSide() string {
	if h.ClientSide {
		return "false"
	}
	return "auto"
}
