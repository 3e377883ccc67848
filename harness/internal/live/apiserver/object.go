package apiserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// RefOf locates a manifest. One that names no namespace goes to the given one.
func (c *Client) RefOf(o *kube.Object, namespace string) (kube.Ref, error) {
	t, err := c.typeOf(o.GroupVersionKind())
	return t.Ref(cmp.Or(o.GetNamespace(), namespace), o.GetName()), err
}

// RefTo locates the object of a kind and a name. The namespace counts only if the kind has one.
func (c *Client) RefTo(kind, namespace, name string) (kube.Ref, error) {
	t, err := c.TypeNamed(kind)
	return t.Ref(namespace, name), err
}

// Get returns nil, and no error, for an object that does not exist.
func (c *Client) Get(ctx context.Context, r kube.Ref) (*kube.Object, error) {
	o, err := c.Objects(r.Type, r.Namespace).Get(ctx, r.Name, metav1.GetOptions{})
	if err != nil {
		return nil, IgnoreMissing(err)
	}
	return o, nil
}

// List returns the objects of a kind in one namespace, or with "" in all of them.
func (c *Client) List(ctx context.Context, kind, namespace string, options metav1.ListOptions) ([]kube.Object, error) {
	t, err := c.TypeNamed(kind)
	if err != nil {
		return nil, err
	}
	list, err := c.Objects(t, namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Apply sends a manifest by server-side apply, as kubectl does.
func (c *Client) Apply(ctx context.Context, o *kube.Object, namespace string) error {
	ref, err := c.RefOf(o, namespace)
	if err != nil {
		return err
	}
	options := metav1.ApplyOptions{FieldManager: "kubectl", Force: true}
	_, err = c.Objects(ref.Type, ref.Namespace).Apply(ctx, ref.Name, o, options)
	return err
}

// Merge applies a JSON merge patch.
func (c *Client) Merge(ctx context.Context, r kube.Ref, patch string) error {
	_, err := c.Objects(r.Type, r.Namespace).Patch(ctx, r.Name, types.MergePatchType, []byte(patch),
		metav1.PatchOptions{})
	return err
}

// Annotate sets one annotation of an object.
func (c *Client) Annotate(ctx context.Context, r kube.Ref, key, value string) error {
	patch, _ := json.Marshal(map[string]metav1.ObjectMeta{ // plain strings always encode
		"metadata": {Annotations: map[string]string{key: value}},
	})
	return c.Merge(ctx, r, string(patch))
}

// Delete starts an object's deletion. One that is gone already is no error.
func (c *Client) Delete(ctx context.Context, r kube.Ref) error {
	return c.delete(ctx, r, metav1.DeletePropagationBackground)
}

// Orphan is Delete, and leaves what the object owns.
func (c *Client) Orphan(ctx context.Context, r kube.Ref) error {
	return c.delete(ctx, r, metav1.DeletePropagationOrphan)
}

func (c *Client) delete(ctx context.Context, r kube.Ref, policy metav1.DeletionPropagation) error {
	options := metav1.DeleteOptions{PropagationPolicy: &policy}
	return IgnoreMissing(c.Objects(r.Type, r.Namespace).Delete(ctx, r.Name, options))
}

// AwaitGone waits until none of the objects exists.
func (c *Client) AwaitGone(ctx context.Context, limit time.Duration, refs ...kube.Ref) error {
	return c.Patience.Until(ctx, limit, func(ctx context.Context) error {
		for _, r := range refs {
			o, err := c.Get(ctx, r)
			if err != nil {
				return err
			}
			if o != nil {
				return fmt.Errorf("%s is still there", r)
			}
		}
		return nil
	})
}

// AwaitReady waits until every object of the kinds in the namespace is ready. Its error adds the last warning there.
func (c *Client) AwaitReady(ctx context.Context, limit time.Duration, namespace string, kinds ...string) error {
	err := c.Patience.Until(ctx, limit, func(ctx context.Context) error {
		for _, kind := range kinds {
			objects, err := c.List(ctx, kind, namespace, metav1.ListOptions{})
			if err != nil {
				return err
			}
			for i := range objects {
				if err := kube.Ready(&objects[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil || ctx.Err() != nil {
		return err
	}

	ctx, cancel := c.Patience.Limit(ctx, 10*time.Second)
	defer cancel()
	warnings, listErr := c.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
	if listErr != nil || len(warnings.Items) == 0 {
		return err
	}
	return fmt.Errorf("%w; last warning: %s", err, warnings.Items[len(warnings.Items)-1].Message)
}

// IgnoreMissing drops the error of an object that does not exist.
func IgnoreMissing(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
