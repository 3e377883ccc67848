package helm

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
)

// access gives Helm the one server of a request. Helm's own settings would read HELM_KUBE* variables and the
// user's kubeconfig, and cache discovery in the user's home.
type access struct {
	loader    clientcmd.ClientConfig
	config    *rest.Config
	discovery discovery.CachedDiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
}

func newAccess(ctx context.Context, r Request) (*access, error) {
	loader := clientcmd.NewDefaultClientConfig(r.Server.Kubeconfig(r.Namespace), &clientcmd.ConfigOverrides{})
	config, err := r.Server.Config()
	if err != nil {
		return nil, err
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return cutOff{ctx.Done(), next} })
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(client)
	return &access{loader, config, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)}, nil
}

func (a *access) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(a.config), nil }

func (a *access) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return a.discovery, nil
}

func (a *access) ToRESTMapper() (meta.RESTMapper, error) { return a.mapper, nil }

func (a *access) ToRawKubeConfigLoader() clientcmd.ClientConfig { return a.loader }

// cutOff refuses every request once an operation is abandoned. Helm goes on in the background after its context
// ends, and of all errors only a refusal stops it from polling until its timeout.
type cutOff struct {
	abandoned <-chan struct{}
	next      http.RoundTripper
}

func (c cutOff) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case <-c.abandoned:
		return &http.Response{
			StatusCode: http.StatusForbidden, Header: http.Header{}, Body: http.NoBody, Request: request,
		}, nil
	default:
		return c.next.RoundTrip(request)
	}
}
