package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// Type is a kind of object that the cluster serves.
type Type struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
}

// ErrUnknownType means that the cluster serves no such kind.
var ErrUnknownType = errors.New("the cluster serves no such kind")

// TypeNamed finds a kind by name alone. Where two groups have one of that name, the core group wins.
func (c *Client) TypeNamed(kind string) (Type, error) {
	return c.findType(kind, func(t Type) bool { return t.Kind == kind })
}

// typeOf finds the type of a manifest.
func (c *Client) typeOf(gvk schema.GroupVersionKind) (Type, error) {
	t, err := c.findType(gvk.Kind, func(t Type) bool { return t.Kind == gvk.Kind && t.Group == gvk.Group })
	t.Version = gvk.Version
	return t, err
}

// TypeAt finds the type behind a request's path.
func (c *Client) TypeAt(gvr schema.GroupVersionResource) (Type, error) {
	t, err := c.findType(gvr.Resource, func(t Type) bool { return t.GroupResource() == gvr.GroupResource() })
	t.Version = gvr.Version
	return t, err
}

// findType asks the cluster again only when it knows no match, since CRDs come and go.
func (c *Client) findType(name string, match func(Type) bool) (Type, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.ContainsFunc(c.types, match) {
		if err := c.discover(); err != nil {
			return Type{}, err
		}
	}
	if i := slices.IndexFunc(c.types, match); i >= 0 {
		return c.types[i], nil
	}
	return Type{}, fmt.Errorf("%s: %w", name, ErrUnknownType)
}

// discover needs c.mu.
func (c *Client) discover() error {
	config := rest.CopyConfig(c.Config)
	config.Timeout = 15 * time.Second
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	lists, err := client.ServerPreferredResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	c.types = nil
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // the server wrote it
		for _, r := range list.APIResources {
			c.types = append(c.types, Type{version.WithResource(r.Name), r.Kind, r.Namespaced})
		}
	}
	return nil
}

// currentTypes asks the cluster.
func (c *Client) currentTypes() ([]Type, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.discover()
	return c.types, err
}

// AwaitDiscovery returns when, of the CRDs among the objects, the cluster's list of kinds has just those that are
// established. That list follows a CRD's arrival and its removal by some milliseconds.
func (c *Client) AwaitDiscovery(ctx context.Context, objects []Ref) error {
	crds := slices.DeleteFunc(slices.Clone(objects), func(r Ref) bool { return r.Kind != "CustomResourceDefinition" })
	if len(crds) == 0 {
		return nil
	}
	return Until(ctx, time.Minute, func(ctx context.Context) error {
		types, err := c.currentTypes()
		if err != nil {
			return err
		}
		for _, ref := range crds {
			crd, err := c.Get(ctx, ref)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(types, func(t Type) bool { return t.GroupResource().String() == ref.Name }) != serves(crd) {
				return fmt.Errorf("the cluster's list of kinds has not caught up with %s", ref)
			}
		}
		return nil
	})
}

func serves(crd *Object) bool {
	return crd != nil && slices.ContainsFunc(Conditions(crd), func(c Condition) bool { return c.Type == "Established" && c.Status == "True" }) &&
		slices.ContainsFunc(Maps(crd.Object, "spec", "versions"), func(v map[string]any) bool { return v["served"] == true })
}

// BuiltIn reports whether Kubernetes itself serves the type, and no CRD.
func (t Type) BuiltIn() bool { return BuiltInGroup(t.Group) }

// BuiltInGroup is BuiltIn for an API group. The suffix k8s.io does not tell, since CRDs use it too.
func BuiltInGroup(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}

// CustomObjects lists a namespace's objects of every type that a CRD serves.
func (c *Client) CustomObjects(ctx context.Context, namespace string) ([]Ref, error) {
	types, err := c.currentTypes()
	if err != nil {
		return nil, err
	}
	var refs []Ref
	for _, t := range types {
		if t.BuiltIn() || !t.Namespaced {
			continue
		}
		list, err := c.Objects(t, namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, o := range list.Items {
			refs = append(refs, Ref{t, namespace, o.GetName()})
		}
	}
	return refs, nil
}
