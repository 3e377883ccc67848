package helm

import (
	"context"
	"errors"
	"io"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/storage/driver"
	"k8s.io/kubectl/pkg/validation"
)

type helm3 struct {
	Request
	config *action.Configuration
}

type client3 struct {
	*kube.Client
	request Request
}

func (c client3) Build(manifests io.Reader, validate bool) (kube.ResourceList, error) {
	filtered, err := c.request.filter(manifests)
	if err != nil {
		return nil, err
	}
	return c.Client.Build(filtered, validate)
}

type factory3 struct {
	kube.Factory
	access *access
}

func (f factory3) Validator(directive string) (validation.Schema, error) {
	helms, err := f.Factory.Validator(directive)
	return withKnownAnswers(helms, directive, f.access.discovery), err
}

func open3(ctx context.Context, r Request) (sdk, error) {
	access, err := newAccess(ctx, r)
	if err != nil {
		return nil, err
	}
	config := new(action.Configuration)
	noLog := func(string, ...any) {}
	if err := config.Init(access, r.Namespace, "secret", noLog); err != nil {
		return nil, err
	}
	client := config.KubeClient.(*kube.Client)
	client.Factory = factory3{client.Factory, access}
	config.KubeClient = client3{client, r}
	return helm3{r, config}, nil
}

func (h helm3) exists() (bool, error) {
	_, err := h.config.Releases.History(h.Release)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return false, nil
	}
	return true, err
}

func (h helm3) install(ctx context.Context, values map[string]any) error {
	chart, err := h.Chart.Load()
	if err != nil {
		return err
	}
	a := action.NewInstall(h.config)
	a.ReleaseName, a.Namespace, a.TakeOwnership = h.Release, h.Namespace, h.TakeOwnership
	a.Wait, a.WaitForJobs, a.Timeout = h.Wait, h.WaitForJobs, h.Timeout
	a.Atomic, a.Force = h.Atomic, h.Force
	_, err = a.RunWithContext(ctx, chart, values)
	return err
}

func (h helm3) upgrade(ctx context.Context, values map[string]any) error {
	chart, err := h.Chart.Load()
	if err != nil {
		return err
	}
	a := action.NewUpgrade(h.config)
	a.Namespace, a.TakeOwnership = h.Namespace, h.TakeOwnership
	a.ReuseValues, a.ResetValues = h.ReuseValues, !h.ReuseValues
	a.Wait, a.WaitForJobs, a.Timeout = h.Wait, h.WaitForJobs, h.Timeout
	a.Atomic, a.Force, a.CleanupOnFail = h.Atomic, h.Force, h.CleanupOnFail
	_, err = a.RunWithContext(ctx, h.Release, chart, values)
	return err
}

func (h helm3) rollback() error {
	a := action.NewRollback(h.config)
	a.Version, a.Wait, a.WaitForJobs, a.Timeout = h.Revision, h.Wait, h.WaitForJobs, h.Timeout
	a.Force, a.CleanupOnFail = h.Force, h.CleanupOnFail
	return a.Run(h.Release)
}

func (h helm3) uninstall() error {
	a := action.NewUninstall(h.config)
	a.Wait, a.Timeout, a.DeletionPropagation = h.Wait, h.Timeout, "background"
	_, err := a.Run(h.Release)
	return err
}

func (h helm3) test() error {
	a := action.NewReleaseTesting(h.config)
	a.Namespace, a.Timeout = h.Namespace, h.Timeout
	_, err := a.Run(h.Release)
	return err
}
