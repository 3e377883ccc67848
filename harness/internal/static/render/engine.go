package render

import (
	"encoding/json"
	"fmt"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	engine3 "helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v4/pkg/chart/common"
	util4 "helm.sh/helm/v4/pkg/chart/common/util"
	chartutil4 "helm.sh/helm/v4/pkg/chart/v2/util"
	engine4 "helm.sh/helm/v4/pkg/engine"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
)

// engine renders a chart's templates once, and returns the text of each by its name.
type engine func(pass) (map[string]string, error)

// newEngine returns the engine of the request's major version of Helm. Helm 3 takes the loaded chart. Helm 4 loads its
// own from the files, which still hold the subcharts that the values turn off.
func (r *renderer) newEngine(
	loaded *chart.Chart, read *readChart, given chartfile.Values, apis []string,
) (engine, error) {
	// Helm 3's is made in either case, because it also validates the values, which both majors do alike.
	helm3, err := r.helm3Engine(loaded, given, apis)
	if err != nil {
		return nil, err
	}
	if r.Major == 4 {
		return r.helm4Engine(read, given, apis)
	}
	return helm3, nil
}

// skipHelmsValidation is passed to Helm, which would fetch whatever a schema refers to. acceptValues validates instead.
const skipHelmsValidation = true

func (r *renderer) helm3Engine(loaded *chart.Chart, given chartfile.Values, apis []string) (engine, error) {
	kubeVersion, err := chartutil.ParseKubeVersion(r.KubeVersion)
	if err != nil {
		return nil, fmt.Errorf("--kube-version: %w", err)
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *kubeVersion
	capabilities.APIVersions = apis

	// The scope is what a template sees as its dot: .Values, .Release and the rest.
	scopeOf := func(this pass) (chartutil.Values, error) {
		release := chartutil.ReleaseOptions{
			Name:      r.Release,
			Namespace: r.Namespace,
			Revision:  this.revision(),
			IsInstall: !this.isUpgrade,
			IsUpgrade: this.isUpgrade,
		}
		values := r.freshValues(given)
		return chartutil.ToRenderValuesWithSchemaValidation(loaded, values, release, capabilities, skipHelmsValidation)
	}
	if r.Verbatim || hasSchema(loaded) {
		installScope, err := scopeOf(firstInstall)
		if err != nil {
			return nil, err
		}
		installValues := installScope["Values"].(chartutil.Values)
		if err := r.acceptValues(loaded, installValues); err != nil {
			return nil, err
		}
	}

	return func(this pass) (map[string]string, error) {
		scope, err := scopeOf(this)
		if err != nil {
			return nil, err
		}
		return engine3.RenderWithClientProvider(loaded, scope, r.clusterOf(this))
	}, nil
}

// acceptValues records and validates the values that the templates will see, as far as the request asks for that.
func (r *renderer) acceptValues(loaded *chart.Chart, values chartutil.Values) error {
	if r.Verbatim {
		encoded, err := json.Marshal(values)
		if err != nil {
			return err
		}
		r.result.Values = encoded
	}
	if r.SkipSchema {
		return nil
	}
	return r.validate(loaded, values)
}

func (r *renderer) helm4Engine(read *readChart, given chartfile.Values, apis []string) (engine, error) {
	loaded, err := read.forHelm4()
	if err != nil {
		return nil, err
	}
	r.narrowHelm4(loaded)
	kubeVersion, err := common.ParseKubeVersion(r.KubeVersion)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *kubeVersion
	capabilities.APIVersions = apis
	if err := chartutil4.ProcessDependencies(loaded, r.freshValues(given)); err != nil {
		return nil, err
	}

	return func(this pass) (map[string]string, error) {
		release := common.ReleaseOptions{
			Name:      r.Release,
			Namespace: r.Namespace,
			Revision:  this.revision(),
			IsInstall: !this.isUpgrade,
			IsUpgrade: this.isUpgrade,
		}
		values := r.freshValues(given)
		scope, err := util4.ToRenderValuesWithSchemaValidation(loaded, values, release, capabilities, skipHelmsValidation)
		if err != nil {
			return nil, err
		}
		return engine4.RenderWithClientProvider(loaded, scope, r.clusterOf(this))
	}, nil
}

// freshValues merges the values anew. Each rendering needs its own, as templates can change them.
func (r *renderer) freshValues(given chartfile.Values) map[string]any {
	values, _ := given.Merge(r.Major) // it has succeeded in openChart
	return values
}
