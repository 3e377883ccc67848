package render

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// fakeCluster answers a template's lookup from an earlier rendering, as a cluster that holds it would.
type fakeCluster struct {
	*renderer
	documents []Document                // nil for an install, which finds an empty cluster
	byKind    map[string][]*kube.Object // decoded at the first lookup of each kind
}

// GetClientFor is what Helm calls for each lookup. It takes every kind to be namespaced.
func (c *fakeCluster) GetClientFor(_, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	if _, isDecoded := c.byKind[kind]; !isDecoded {
		c.decode(kind)
	}
	const isNamespaced = true
	return fakeClient{cluster: c, kind: kind}, isNamespaced, nil
}

func (c *fakeCluster) decode(kind string) {
	objects := c.objectsOfKind(c.documents, kind)
	for _, o := range objects {
		o.SetNamespace(cmp.Or(o.GetNamespace(), c.Namespace))
		if kind == "Secret" {
			encodeStringData(o)
		}
	}
	c.byKind[kind] = objects
}

func (r *renderer) clusterOf(this pass) *fakeCluster {
	return &fakeCluster{renderer: r, documents: this.cluster, byKind: map[string][]*kube.Object{}}
}

// encodeStringData gives a Secret the form in which the API server returns it.
func encodeStringData(secret *kube.Object) {
	data := map[string]any{}
	for key, value := range kube.SecretValues(secret) {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	secret.Object["data"] = data
	delete(secret.Object, "stringData")
}

// fakeClient serves the objects of one kind. Helm calls only Namespace, Get and List.
type fakeClient struct {
	dynamic.ResourceInterface
	cluster   *fakeCluster
	kind      string
	namespace string // "" for all of them
}

func (c fakeClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.namespace = namespace
	return c
}

func (c fakeClient) sees(o *kube.Object) bool {
	return c.namespace == "" || c.namespace == o.GetNamespace()
}

func (c fakeClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*kube.Object, error) {
	result := c.cluster.result
	for _, o := range c.cluster.byKind[c.kind] {
		if o.GetName() == name && c.sees(o) {
			result.LookedUp = append(result.LookedUp, kube.Name(o))
			return o.DeepCopy(), nil
		}
	}
	isUpgrade := c.cluster.documents != nil
	if isUpgrade && c.isInChart(name) {
		c.cluster.missedOwnObject = true
	} else if isUpgrade {
		// A real cluster might have the object from elsewhere.
		result.MissedOutsideObject = true
		what := fmt.Sprintf("what the chart does when lookup finds %s/%s, which it does not render", c.kind, name)
		c.cluster.leaveOut(finding.Undecidable, what)
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Resource: c.kind}, name)
}

// isInChart reports whether an install of the chart has the object, which an upgrade then adds.
func (c fakeClient) isInChart(name string) bool {
	isWanted := func(o *kube.Object) bool { return o.GetName() == name }
	return slices.ContainsFunc(c.cluster.objectsOfKind(c.cluster.result.Install, c.kind), isWanted)
}

func (c fakeClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	for _, o := range c.cluster.byKind[c.kind] {
		if c.sees(o) {
			list.Items = append(list.Items, *o.DeepCopy())
		}
	}
	return list, nil
}
