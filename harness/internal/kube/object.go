package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Object is a Kubernetes object of any kind.
type Object = unstructured.Unstructured

// Decode reads a stream of YAML documents. It leaves out empty ones and opens lists.
func Decode(manifests []byte) ([]*Object, error) {
	var objects []*Object
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		var raw runtime.RawExtension
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw.Raw) == 0 {
			continue
		}
		more, err := DecodeJSON(raw.Raw)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
}

// DecodeJSON reads one object, or the items of one list.
func DecodeJSON(document []byte) ([]*Object, error) {
	var fields map[string]any
	if err := json.Unmarshal(document, &fields); err != nil {
		return nil, errors.New("a document is not a mapping")
	}
	return Items(fields)
}

// Items gives the object that the fields make, or its items if it is a list.
func Items(fields map[string]any) ([]*Object, error) {
	kind := Text(fields, "kind")
	if kind == "" {
		return nil, errors.New("a document has no kind")
	}
	if _, hasItems := fields["items"]; kind != "List" && (!hasItems || !strings.HasSuffix(kind, "List")) {
		return []*Object{{Object: fields}}, nil
	}
	var objects []*Object
	for _, item := range Maps(fields, "items") {
		if item["kind"] == nil && kind != "List" {
			item["kind"], item["apiVersion"] = strings.TrimSuffix(kind, "List"), fields["apiVersion"]
		}
		more, err := Items(item)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

// As converts an object to its Go type.
func As[T any](o *Object) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed)
}

// Name is Kind/name, as scenarios and reports write an object.
func Name(o *Object) string { return o.GetKind() + "/" + o.GetName() }

// Ref identifies one object in a cluster.
type Ref struct {
	Type
	Namespace, Name string
}

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// RefOf locates a manifest. One that names no namespace goes to the given one.
func (c *Client) RefOf(o *Object, namespace string) (Ref, error) {
	t, err := c.typeOf(o.GroupVersionKind())
	if o.GetNamespace() != "" {
		namespace = o.GetNamespace()
	}
	if !t.Namespaced {
		namespace = ""
	}
	return Ref{t, namespace, o.GetName()}, err
}

// Get returns nil, and no error, for an object that does not exist.
func (c *Client) Get(ctx context.Context, r Ref) (*Object, error) {
	o, err := c.Objects(r.Type, r.Namespace).Get(ctx, r.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return o, err
}

// Delete starts an object's deletion. One that is gone already is no error.
func (c *Client) Delete(ctx context.Context, r Ref) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	return IgnoreMissing(c.Objects(r.Type, r.Namespace).Delete(ctx, r.Name, options))
}

// Merge applies a JSON merge patch.
func (c *Client) Merge(ctx context.Context, r Ref, patch string) error {
	_, err := c.Objects(r.Type, r.Namespace).Patch(ctx, r.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// Gone fails while any of the objects exists.
func (c *Client) Gone(ctx context.Context, refs ...Ref) error {
	for _, r := range refs {
		if o, err := c.Get(ctx, r); err != nil {
			return err
		} else if o != nil {
			return fmt.Errorf("%s is still there", r)
		}
	}
	return nil
}

// IgnoreMissing drops the error of an object that does not exist.
func IgnoreMissing(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Condition is one entry of an object's status.conditions.
type Condition struct{ Type, Status, Reason, Message string }

// Conditions lists an object's conditions.
func Conditions(o *Object) []Condition {
	var conditions []Condition
	for _, c := range Maps(o.Object, "status", "conditions") {
		conditions = append(conditions, Condition{Text(c, "type"), Text(c, "status"), Text(c, "reason"), Text(c, "message")})
	}
	return conditions
}

// Ready fails, with the reason, unless the object has reached what its spec asks for: a rollout is over, a Job
// is complete, a claim is bound.
func Ready(o *Object) error {
	if o.GetKind() == "Job" {
		if slices.ContainsFunc(Conditions(o), func(c Condition) bool { return c.Type == "Complete" && c.Status == "True" }) {
			return nil
		}
		return fmt.Errorf("%s is not complete", Name(o))
	}
	result, err := status.Compute(o)
	if err != nil {
		return err
	}
	if result.Status != status.CurrentStatus {
		return fmt.Errorf("%s is not ready: %s", Name(o), result.Message)
	}
	return nil
}

// Owned returns the labels with which Shoal marks what it creates.
func Owned() map[string]string { return map[string]string{"shoal.local/owned": "true"} }

// Apply sends a manifest by server-side apply.
func (c *Client) Apply(ctx context.Context, o *Object, namespace string) error {
	ref, err := c.RefOf(o, namespace)
	if err != nil {
		return err
	}
	_, err = c.Objects(ref.Type, ref.Namespace).Apply(ctx, ref.Name, o, metav1.ApplyOptions{FieldManager: "kubectl", Force: true})
	return err
}

// IsOwned reports whether Shoal created the object.
func IsOwned(o *Object) bool {
	return labels.SelectorFromSet(Owned()).Matches(labels.Set(o.GetLabels()))
}
