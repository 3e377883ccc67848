package flux

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
)

// cluster is what Flux applies from one starting point.
type cluster struct {
	*tree.Walk
	anywhere []tree.Object // the sources of the whole repository

	objects      map[address]tree.Object
	unbuilt      []declared // Kustomizations
	helmReleases []declared
}

// address is an object in the cluster that Flux runs in, or in a remote one.
type address struct {
	remote string
	plan.ID
}

// declared is a Kustomization or a HelmRelease, with the release that is made of it.
type declared struct {
	tree.Object
	release *graph.Release
	remote  string // the cluster that holds the object, which need not be the release's
}

func newCluster(w *tree.Walk, anywhere []tree.Object) *cluster {
	return &cluster{Walk: w, anywhere: anywhere, objects: map[address]tree.Object{}}
}

// follow applies the objects, and then whatever their Kustomizations build.
func (c *cluster) follow(start []tree.Object) {
	c.apply(&graph.Release{}, start)
	for len(c.unbuilt) > 0 {
		// One Kustomization may take its variables from what another applies.
		i := max(0, slices.IndexFunc(c.unbuilt, c.canBuild))
		next := c.unbuilt[i]
		c.unbuilt = slices.Delete(c.unbuilt, i, i+1)
		c.build(next)
	}
	for _, d := range c.helmReleases {
		c.readHelmRelease(d)
	}
}

// apply takes in the objects of a Kustomization, and returns the releases that they declare.
func (c *cluster) apply(parent *graph.Release, objects []tree.Object) (children []plan.ID) {
	for _, o := range objects {
		at := address{parent.Cluster, o.ID(cmp.Or(parent.Namespace, "default"))}
		if _, known := c.objects[at]; known {
			continue
		}
		c.objects[at] = o
		r := &graph.Release{
			ID: at.ID, Place: o.Place, Annotations: o.GetAnnotations(), Cluster: at.remote, Parent: parent.ID,
			Name: at.Name, Namespace: at.Namespace, Via: scenario.ViaFlux,
		}
		switch d := (declared{o, r, at.remote}); {
		case o.Is(kustomizeGroup, kustomizationKind):
			r.Bundle, c.unbuilt = true, append(c.unbuilt, d)
			// Kustomizations that apply others are the top of a cluster.
			c.Apart = c.Apart || parent.Bundle
		case o.Is(helmGroup, helmv2.HelmReleaseKind):
			c.helmReleases = append(c.helmReleases, d)
		case o.Is(operatorGroup, "ResourceSet"):
			r.Bundle, r.Why = true, "the templates of a ResourceSet are not expanded"
		default:
			continue
		}
		c.Releases, children = append(c.Releases, r), append(children, r.ID)
	}
	return children
}

// find returns an object that a declaration refers to. With no namespace it is looked for in the declaration's.
func (c *cluster) find(d declared, id plan.ID) (tree.Object, bool) {
	id.Namespace = cmp.Or(id.Namespace, d.release.ID.Namespace)
	o, found := c.objects[address{d.remote, id}]
	return o, found
}

// data returns the keys of a ConfigMap or a Secret. An encrypted value is graph.Unknown.
func (c *cluster) data(d declared, kind, name string) (map[string]string, bool) {
	o, found := c.find(d, plan.ID{Kind: kind, Name: name})
	if !found {
		return nil, false
	}
	data := map[string]string{}
	for _, field := range []string{"data", "stringData"} {
		for key := range kube.Map(o.Fields(), field) {
			value := kube.Text(o.Fields(), field, key)
			if strings.HasPrefix(value, "ENC[") {
				value = graph.Unknown
			} else if decoded, err := base64.StdEncoding.DecodeString(value); kind == "Secret" && field == "data" && err == nil {
				value = string(decoded)
			}
			data[key] = value
		}
	}
	return data, true
}

// order records where the release goes and what it waits for.
func (d declared) order(kubeConfig *meta.KubeConfigReference, dependsOn []helmv2.DependencyReference) {
	r := d.release
	if kubeConfig != nil && kubeConfig.SecretRef != nil {
		r.Cluster = r.ID.Namespace + "/" + kubeConfig.SecretRef.Name
	} else if kubeConfig != nil && kubeConfig.ConfigMapRef != nil {
		r.Cluster = r.ID.Namespace + "/" + kubeConfig.ConfigMapRef.Name
	}
	for _, other := range dependsOn {
		id := r.ID
		id.Namespace, id.Name = cmp.Or(other.Namespace, id.Namespace), other.Name
		r.After = append(r.After, id)
	}
}
