package helm

import (
	"context"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helm-shoal/shoal/harness/internal/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/image"
)

// Template is `helm template --include-crds --no-hooks`, for manifests that are applied without Helm.
func Template(ctx context.Context, files chartfile.Chart, release, namespace string, values Values) ([]byte, error) {
	chart, err := files.Load()
	if err != nil {
		return nil, err
	}
	merged, err := values.Merge()
	if err != nil {
		return nil, err
	}
	a := action.NewInstall(&action.Configuration{Log: func(string, ...any) {}})
	a.ReleaseName, a.Namespace, a.ClientOnly, a.DryRun, a.IncludeCRDs = release, namespace, true, true, true
	if a.KubeVersion, err = chartutil.ParseKubeVersion(image.KubernetesVersion); err != nil {
		return nil, err
	}
	rendered, err := a.RunWithContext(ctx, chart, merged)
	if err != nil {
		return nil, err
	}
	return []byte(rendered.Manifest), nil
}
