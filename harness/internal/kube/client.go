// Package kube is Shoal's access to one cluster's API.
package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/remotecommand"
)

// Client talks to one cluster.
type Client struct {
	kubernetes.Interface
	Config  *rest.Config
	dynamic dynamic.Interface

	mu    sync.Mutex
	types []Type
}

// Connect reads the one file that it is given, and no variable or default file.
func Connect(kubeconfig string) (*Client, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}
	file, err := rules.Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kubeconfig, err)
	}
	return New(config)
}

// New connects as config says.
func New(config *rest.Config) (_ *Client, err error) {
	config.QPS, config.WarningHandler, config.UserAgent = -1, rest.NoWarnings{}, "shoal"
	c := &Client{Config: config}
	if c.Interface, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	c.dynamic, err = dynamic.NewForConfig(config)
	return c, err
}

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

// TypeOf finds the type of a manifest.
func (c *Client) TypeOf(gvk schema.GroupVersionKind) (Type, error) {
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
		config := rest.CopyConfig(c.Config)
		config.Timeout = 15 * time.Second
		client, err := discovery.NewDiscoveryClientForConfig(config)
		if err != nil {
			return Type{}, err
		}
		lists, err := client.ServerPreferredResources()
		if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
			return Type{}, err
		}
		c.types = nil
		for _, list := range lists {
			version, _ := schema.ParseGroupVersion(list.GroupVersion) // the server wrote it
			for _, r := range list.APIResources {
				c.types = append(c.types, Type{version.WithResource(r.Name), r.Kind, r.Namespaced})
			}
		}
	}
	if i := slices.IndexFunc(c.types, match); i >= 0 {
		return c.types[i], nil
	}
	return Type{}, fmt.Errorf("%s: %w", name, ErrUnknownType)
}

// Objects addresses the objects of a type. The namespace counts only for a namespaced type.
func (c *Client) Objects(t Type, namespace string) dynamic.ResourceInterface {
	if !t.Namespaced {
		namespace = ""
	}
	return c.dynamic.Resource(t.GroupVersionResource).Namespace(namespace)
}

// Exec runs a command in a pod's first container. It returns what the command printed, on either stream if
// it failed.
func (c *Client) Exec(ctx context.Context, pod *corev1.Pod, stdin []byte, command ...string) (string, error) {
	options := &corev1.PodExecOptions{
		Container: pod.Spec.Containers[0].Name, Command: command, Stdin: stdin != nil, Stdout: true, Stderr: true,
	}
	url := c.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("exec").VersionedParams(options, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewSPDYExecutor(c.Config, "POST", url)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	streams := remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr}
	if stdin != nil {
		streams.Stdin = bytes.NewReader(stdin)
	}
	if err := executor.StreamWithContext(ctx, streams); err != nil {
		if ctx.Err() != nil {
			return "", ctx.Err() // the streams may still be written to
		}
		return stdout.String() + stderr.String(), fmt.Errorf("%s in pod %s: %w %s", command[0], pod.Name, err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}

// ExecIn is Exec in a running pod with the label app=NAME.
func (c *Client) ExecIn(ctx context.Context, namespace, app string, stdin []byte, command ...string) (string, error) {
	pods, err := c.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=" + app, FieldSelector: "status.phase=Running"})
	if err != nil {
		return "", err
	}
	if len(pods.Items) == 0 {
		return "", fmt.Errorf("no pod of %s runs in namespace %s", app, namespace)
	}
	return c.Exec(ctx, &pods.Items[0], stdin, command...)
}

// Healthy fails unless the API server says that it is ready.
func (c *Client) Healthy(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return c.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// Until calls try until it returns nil. At the limit it returns the last reason that try gave.
func Until(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var last error
	for pause := 10 * time.Millisecond; ; pause = min(pause*3/2, 200*time.Millisecond) {
		err := try(limited)
		if err == nil {
			return nil
		}
		if last == nil || limited.Err() == nil {
			last = err
		}
		select {
		case <-limited.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return fmt.Errorf("after %s: %w", limit, last)
		case <-time.After(pause):
		}
	}
}

// BuiltIn reports whether Kubernetes itself serves the type, and no CRD.
func (t Type) BuiltIn() bool {
	return scheme.Scheme.IsGroupRegistered(t.Group) || t.Group == "apiextensions.k8s.io" || t.Group == "apiregistration.k8s.io"
}

// CustomObjects lists a namespace's objects of every type that a CRD serves.
func (c *Client) CustomObjects(ctx context.Context, namespace string) ([]Ref, error) {
	if _, err := c.findType("", func(Type) bool { return false }); !errors.Is(err, ErrUnknownType) {
		return nil, err // finding nothing is what refreshes the types
	}
	c.mu.Lock()
	types := slices.Clone(c.types)
	c.mu.Unlock()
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
