package render

import (
	"fmt"
	"path"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// openChart loads a chart, and does all that Helm does before it runs the templates.
func (r *renderer) openChart(source *Source, given chartfile.Values) (*opened, error) {
	read, err := r.memory.chart(source)
	if err != nil {
		return nil, err
	}
	loaded := read.forHelm3()
	values, err := given.Merge(r.Major)
	if err != nil {
		return nil, err
	}
	if majorsDisagree(read.files, given) {
		r.result.ValuesDiffer = true
	}
	if hasNull(values) || hasNullDefault(loaded) {
		r.result.HasNulls = true
	}
	if err := r.admit(loaded, source.Lacks); err != nil {
		return nil, err
	}
	// This drops from the chart the subcharts that the values turn off.
	if err := chartutil.ProcessDependenciesWithMerge(loaded, values); err != nil {
		return nil, err
	}
	r.narrowHelm3(loaded)

	c := &loadedChart{renderer: r, source: source, loaded: loaded}
	c.crds, err = r.readCRDs(loaded)
	if err != nil {
		return nil, err
	}
	apis := slices.Concat(r.APIVersions, r.memory.builtInAPIs(r.KubeVersion), r.customAPIs(c.crds))
	c.runTemplates, err = r.newEngine(loaded, read, given, apis)
	if err != nil {
		return nil, err
	}
	if len(source.Lacks) > 0 {
		c.lacks = lacking(loaded)
	}
	return &opened{
		name:           loaded.Name(),
		lacks:          c.lacks,
		varies:         !r.InstallOnly && (r.memory.varies(loaded) || valuesVary(values)),
		render:         c.render,
		oversizeRecord: func() int { return oversizeRecord(loaded, values, c.lastRendered) },
	}, nil
}

// loadedChart is what the renderings of one chart have in common.
type loadedChart struct {
	*renderer
	source       *Source
	loaded       *chart.Chart
	lacks        []string // the dependencies that it wants and does not have
	crds         []Document
	runTemplates engine

	lastRendered map[string]string // the text of each template
}

func (c *loadedChart) render(this pass) ([]Document, error) {
	if c.AsTemplate {
		this = firstInstall // `helm template` knows neither an upgrade nor a cluster
	}
	rendered, err := c.runTemplates(this)
	if err != nil {
		return nil, c.explainFailure(err.Error())
	}
	c.lastRendered = rendered

	const inCRDs = false
	documents, err := c.appendFiles(slices.Clone(c.crds), rendered, inCRDs)
	if err != nil {
		return nil, err
	}
	// Only Argo CD deploys manifests beside a chart, and it has no post-renderers.
	if c.source.Beside == nil {
		return c.postRender(c.source, documents)
	}
	beside, err := c.stream(c.source.Beside)
	if err != nil {
		return nil, err
	}
	return append(documents, beside...), nil
}

// explainFailure words the error of a template for the user.
func (c *loadedChart) explainFailure(failure string) error {
	if len(c.lacks) > 0 {
		return fmt.Errorf("it does not render without %s: %s", plain.SeriesOf(c.lacks), withoutMiddle(failure))
	}
	return fmt.Errorf("%s\n%s", withoutMiddle(failure), c.adviceOn(failure, c.loaded))
}

// readCRDs reads the crds folders of a chart and of its subcharts.
func (r *renderer) readCRDs(loaded *chart.Chart) ([]Document, error) {
	if r.SkipCRDs {
		return nil, nil
	}
	inCRDs := !r.AsTemplate // `helm template` prints them like any template
	var crds []Document
	for _, crd := range loaded.CRDObjects() {
		file := map[string]string{crd.Filename: string(crd.File.Data)}
		var err error
		crds, err = r.appendFiles(crds, file, inCRDs)
		if err != nil {
			return nil, err
		}
	}
	return crds, nil
}

// majorsDisagree reports whether Helm 3 and Helm 4 read any of the values files differently.
func majorsDisagree(files chartfile.Chart, given chartfile.Values) bool {
	for _, f := range files {
		if path.Base(f.Name) == "values.yaml" && chartfile.MajorsDisagree(f.Data) {
			return true
		}
	}
	return slices.ContainsFunc(given.Files, chartfile.MajorsDisagree)
}

// hasNullDefault reports whether the defaults of a chart or of a subchart have a null.
func hasNullDefault(c *chart.Chart) bool {
	return hasNull(c.Values) || slices.ContainsFunc(c.Dependencies(), hasNullDefault)
}

func hasNull(values map[string]any) bool {
	for _, value := range values {
		inner, _ := value.(map[string]any)
		if value == nil || hasNull(inner) {
			return true
		}
	}
	return false
}

// admit refuses a chart that Helm would refuse. It forgives missing dependencies if some are known to be lacking.
func (r *renderer) admit(loaded *chart.Chart, lacks []string) error {
	if loaded.Metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which cannot be installed; check a chart that uses it", loaded.Name())
	}
	if len(lacks) == 0 {
		if err := action.CheckDependencies(loaded, loaded.Metadata.Dependencies); err != nil {
			// Helm's error reads "found in Chart.yaml, but missing in charts/ directory", and completes the sentence.
			return fmt.Errorf("a dependency is %w\nRun `helm dependency build` on the chart first", err)
		}
	}
	wanted := loaded.Metadata.KubeVersion
	if wanted != "" && !chartutil.IsCompatibleRange(wanted, r.KubeVersion) {
		return fmt.Errorf("the chart has kubeVersion %s, which %s does not meet\n"+
			"Name a version that does with --kube-version", wanted, r.KubeVersion)
	}
	return nil
}

// lacking names the dependencies that a chart wants and does not have. Those that are turned off must be dropped first.
func lacking(c *chart.Chart) (names []string) {
	for _, wanted := range c.Metadata.Dependencies {
		isWanted := func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }
		if !slices.ContainsFunc(c.Dependencies(), isWanted) {
			names = append(names, wanted.Name)
		}
	}
	for _, sub := range c.Dependencies() {
		names = append(names, lacking(sub)...)
	}
	return names
}

// customAPIs lists what the crds folder adds, since Helm installs it before it renders.
func (r *renderer) customAPIs(crds []Document) []string {
	var apis []string
	for _, d := range crds {
		content := r.result.Contents[d.Content]
		defined, isKnown := r.memory.apis[string(content)]
		if !isKnown {
			defined = apisDefinedBy(r.objects([]Document{d}))
			r.memory.apis[string(content)] = defined
		}
		apis = append(apis, defined...)
	}
	return apis
}

func apisDefinedBy(crds []*kube.Object) []string {
	var apis []string
	for _, o := range crds {
		group := kube.Text(o.Object, "spec", "group")
		kind := kube.Text(o.Object, "spec", "names", "kind")
		for _, version := range kube.Maps(o.Object, "spec", "versions") {
			groupVersion := group + "/" + kube.Text(version, "name")
			apis = append(apis, groupVersion, groupVersion+"/"+kind)
		}
	}
	return apis
}
