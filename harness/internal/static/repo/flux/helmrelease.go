package flux

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
)

// readHelmRelease does what helm-controller does before it calls Helm.
func (c *cluster) readHelmRelease(d declared) {
	r := d.release
	spec, err := tree.Decode[helmv2.HelmReleaseSpec](d.Object)
	if err != nil {
		r.Failf("its spec cannot be read: %v", err)
		return
	}
	object := &helmv2.HelmRelease{Spec: spec}
	object.Name, object.Namespace = r.ID.Name, r.ID.Namespace
	r.Name, r.Namespace, r.Options = shortened(object.GetReleaseName()), object.GetReleaseNamespace(), optionsOf(object)
	d.order(spec.KubeConfig, spec.DependsOn)

	r.SparesHooks = object.GetPostRenderStrategy() == helmv2.PostRenderStrategyNoHooks
	for _, post := range spec.PostRenderers {
		if post.Kustomize != nil {
			r.PostRenderers = append(r.PostRenderers, *post.Kustomize)
		}
	}

	switch {
	case spec.ChartRef != nil:
		err = c.chartByReference(d, reference{spec.ChartRef.Kind, spec.ChartRef.Name, spec.ChartRef.Namespace})
	case spec.Chart != nil:
		err = c.chartByTemplate(d, spec.Chart.Spec)
	default:
		err = errors.New("it names no chart")
	}
	if err := cmp.Or(err, c.readValues(d, object)); err != nil {
		r.Failf("%v", err)
	}
}

// shortened makes a name fit Helm's limit as helm-controller does.
func shortened(name string) string {
	if len(name) <= 53 {
		return name
	}
	return fmt.Sprintf("%s-%.6x", name[:40], sha256.Sum256([]byte(name)))
}

func optionsOf(object *helmv2.HelmRelease) deployer.Options {
	install, upgrade := object.GetInstall(), object.GetUpgrade()
	return deployer.Options{
		Wait:            new(!install.DisableWait),
		TakeOwnership:   new(!install.DisableTakeOwnership),
		ServerSideApply: install.ServerSideApply,
		SkipCRDs:        install.CRDs == helmv2.Skip || install.CRDs == "" && install.SkipCRDs,
		UpgradeCRDs:     upgrade.CRDs == helmv2.CreateReplace,
		SkipHooks:       install.DisableHooks && upgrade.DisableHooks,
		SkipSchema:      install.DisableSchemaValidation,
	}
}

// readValues merges spec.values with those of spec.valuesFrom that the repository shows.
func (c *cluster) readValues(d declared, object *helmv2.HelmRelease) error {
	r := d.release
	shown := slices.DeleteFunc(slices.Clone(object.Spec.ValuesFrom), func(ref helmv2.ValuesReference) bool {
		data, _ := c.data(d, ref.Kind, ref.Name)
		value, found := data[ref.GetValuesKey()]
		switch {
		case value == graph.Unknown:
			r.Missf("the values in %s/%s are encrypted", ref.Kind, ref.Name)
		case !found && ref.Optional:
			r.Warnf("the optional values in %s/%s are not in the repository", ref.Kind, ref.Name)
			return true
		case !found:
			r.Missf("the values in %s/%s are not in the repository", ref.Kind, ref.Name)
		default:
			return false
		}
		return ref.TargetPath == "" // a single value gets a stand-in
	})
	values, err := chartutil.ChartValuesFromReferences(
		context.Background(), logr.Discard(), valuesClient{cluster: c, of: d}, object.Namespace, object.GetValues(), shown...)
	if err != nil {
		return err
	}
	data, err := kube.Encode(values)
	r.Layers = []graph.Layer{{Data: tree.StandIn(data), File: r.File}}
	if len(r.Missing) == 0 && bytes.Contains(r.Layers[0].Data, []byte(graph.Unknown)) {
		r.Missf("a value is encrypted, or is a variable that is not in the repository")
	}
	return err
}

// valuesClient answers the one call that Flux makes to read valuesFrom.
type valuesClient struct {
	client.Client
	cluster *cluster
	of      declared
}

func (v valuesClient) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch o := into.(type) {
	case *corev1.ConfigMap:
		o.Data = v.data("ConfigMap", key.Name)
	case *corev1.Secret:
		o.Data = map[string][]byte{}
		for name, value := range v.data("Secret", key.Name) {
			o.Data[name] = []byte(value)
		}
	}
	return nil
}

// data has a stand-in for each key that the HelmRelease asks for and the repository lacks.
func (v valuesClient) data(kind, name string) map[string]string {
	data := map[string]string{}
	for _, ref := range kube.Maps(v.of.Fields(), "spec", "valuesFrom") {
		data[cmp.Or(kube.Text(ref, "valuesKey"), "values.yaml")] = graph.Unknown
	}
	shown, _ := v.cluster.data(v.of, kind, name)
	maps.Copy(data, shown)
	return data
}
