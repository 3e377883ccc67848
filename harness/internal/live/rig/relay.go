package rig

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/helm-shoal/shoal/harness/internal/live/proxy"
)

// Relay runs the helper's relay in a pod that has the helper, and returns the proxy's endpoint as other pods reach it.
// It lasts until Close.
func (r *Rig) Relay(ctx context.Context, pod *corev1.Pod, helper string) (proxy.Endpoint, error) {
	near, far := net.Pipe()
	said, says := io.Pipe()
	r.Go(func(context.Context) { r.proxy.Carry(near) })
	r.Go(func(running context.Context) {
		streams := remotecommand.StreamOptions{Stdin: far, Stdout: far, Stderr: says}
		err := r.Client.Stream(running, pod, streams, helper, "relay")
		_, _ = far.Close(), says.CloseWithError(err)
		r.Faultf("the relay that brings the controllers' requests to the proxy has ended: %v", err)
	})

	ctx, cancel := r.Client.Patience.Limit(ctx, relayLimit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { says.CloseWithError(context.Cause(ctx)) })()
	port, err := bufio.NewReader(said).ReadString('\n')
	if err != nil {
		return proxy.Endpoint{}, fmt.Errorf("start the relay in pod %s: %w", pod.Name, err)
	}
	endpoint := r.Endpoint()
	endpoint.URL = "https://" + net.JoinHostPort(pod.Status.PodIP, strings.TrimSpace(port))
	return endpoint, nil
}

const relayLimit = time.Minute
