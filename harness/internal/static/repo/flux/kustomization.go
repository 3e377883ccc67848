package flux

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/envsubst"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
)

// kustomizationSpec has the fields that Flux's generator does not read itself.
type kustomizationSpec struct {
	Path            string
	SourceRef       reference
	TargetNamespace string
	KubeConfig      *meta.KubeConfigReference
	DependsOn       []helmv2.DependencyReference
	Wait            bool
	HealthChecks    []meta.NamespacedObjectKindReference
	PostBuild       postBuild
}

type postBuild struct {
	Substitute         map[string]string
	SubstituteFrom     []fluxkustomize.SubstituteReference
	SubstituteStrategy string
}

// bootstrap returns the Kustomization that follows the cluster's folder: as it is committed there, or else as
// `flux bootstrap` writes it.
func (c *cluster) bootstrap() tree.Object {
	objects, _ := kube.Decode(fmt.Appendf(nil, `
apiVersion: %[1]s/v1
kind: Kustomization
metadata: {name: %[2]s, namespace: %[2]s}
spec: {path: %[3]q, sourceRef: {kind: GitRepository, name: %[2]s}}`, kustomizeGroup, system, c.Name))
	standard := tree.Object{Object: objects[0], Place: graph.Place{File: c.Name}}
	built, _, _ := c.kustomize(standard, c.Name) // the Kustomization's own build says what is wrong
	i := slices.IndexFunc(built, func(o tree.Object) bool { return o.ID(system) == standard.ID(system) })
	if i < 0 {
		return standard
	}
	return built[i]
}

func (c *cluster) kustomize(kustomization tree.Object, folder string) ([]tree.Object, []string, error) {
	generator := fluxkustomize.NewGenerator(c.Root, *kustomization.Object)
	top, _, _, err := generator.GenerateManifest(filepath.Join(c.Root, folder))
	if err != nil {
		return nil, nil, fmt.Errorf("kustomize cannot build %s: %s", folder, c.Brief(err))
	}
	return c.Kustomize(folder, top)
}

// canBuild reports whether all that a Kustomization refers to has been applied.
func (c *cluster) canBuild(d declared) bool {
	spec, _ := tree.Decode[kustomizationSpec](d.Object) // build says what is wrong with it
	_, lacking := c.variables(d, spec.PostBuild)
	return len(lacking) == 0
}

// build does what kustomize-controller does with a Kustomization.
func (c *cluster) build(d declared) {
	r := d.release
	spec, err := tree.Decode[kustomizationSpec](d.Object)
	if err != nil {
		r.Failf("its spec cannot be read: %v", err)
		return
	}
	r.Namespace = cmp.Or(spec.TargetNamespace, r.Namespace)
	d.order(spec.KubeConfig, spec.DependsOn)
	folder, err := c.folderOf(d, spec.SourceRef, spec.Path)
	var objects []tree.Object
	if err == nil {
		objects, r.Caveats, err = c.kustomize(d.Object, folder)
	}
	if err == nil {
		err = c.substitute(d, spec.PostBuild, objects)
	}
	if err != nil {
		r.Failf("%v", err)
		return
	}

	r.Manifests = tree.Stream(objects)
	if children := c.apply(r, objects); spec.Wait {
		r.Awaits = children
		return
	}
	for _, check := range spec.HealthChecks {
		group, _, _ := strings.Cut(check.APIVersion, "/")
		id := plan.ID{Group: group, Kind: check.Kind, Namespace: cmp.Or(check.Namespace, r.ID.Namespace), Name: check.Name}
		r.Awaits = append(r.Awaits, id)
		// To wait for a workload is the older way to wait for the HelmRelease that makes it.
		if !graph.Declares(check.Kind) {
			r.Awaits = append(r.Awaits, c.helmReleasesOf(r)...)
		}
	}
}

func (c *cluster) helmReleasesOf(parent *graph.Release) (ids []plan.ID) {
	for _, d := range c.helmReleases {
		if d.release.Parent == parent.ID {
			ids = append(ids, d.release.ID)
		}
	}
	return ids
}

// variables gathers those of postBuild. lacking names the objects that it takes some from and that are not there.
func (c *cluster) variables(d declared, from postBuild) (variables map[string]string, lacking []string) {
	variables = map[string]string{}
	for _, ref := range from.SubstituteFrom {
		data, found := c.data(d, ref.Kind, ref.Name)
		if maps.Copy(variables, data); !found {
			lacking = append(lacking, ref.Kind+"/"+ref.Name)
		}
	}
	maps.Copy(variables, from.Substitute)
	return variables, lacking
}

const substitution = kustomizeGroup + "/substitute"

// substitute replaces the variables in the objects. One that may be in an object outside the repository gets its
// default, or else graph.Unknown.
func (c *cluster) substitute(d declared, from postBuild, objects []tree.Object) error {
	variables, lacking := c.variables(d, from)
	if len(variables) == 0 && len(lacking) == 0 && from.SubstituteStrategy != "Always" {
		return nil
	}
	for _, o := range objects {
		text, err := yaml.Marshal(o.Fields())
		marks := []string{o.GetLabels()[substitution], o.GetAnnotations()[substitution]}
		isOff := slices.Contains(marks, fluxkustomize.DisabledValue)
		if err != nil || isOff || !bytes.Contains(text, []byte("$")) {
			continue
		}
		filled, err := envsubst.Eval(string(text), func(name string) (string, bool) {
			value, known := variables[name]
			hasDefault := regexp.MustCompile(`\$\{` + regexp.QuoteMeta(name) + `:?[=-]`).Match
			if !known && len(lacking) > 0 && !hasDefault(text) {
				value = graph.Unknown
			}
			return strings.ReplaceAll(value, "\n", ""), true
		})
		var replaced []*kube.Object
		if err == nil {
			replaced, err = kube.Decode([]byte(filled))
		}
		if err != nil || len(replaced) != 1 {
			return fmt.Errorf("the variables in %s of %s cannot be replaced: %w", kube.Name(o.Object), o.File,
				cmp.Or(err, errors.New("it is no longer one object")))
		}
		o.Object.Object = replaced[0].Object
	}
	return nil
}
