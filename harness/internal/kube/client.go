// Package kube is Shoal's access to one cluster's API.
package kube

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
