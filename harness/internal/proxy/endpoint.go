package proxy

import (
	"net/http"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Endpoint is what a client needs to reach a proxy.
type Endpoint struct {
	URL   string
	Token string
	CA    []byte
}

// Kubeconfig describes the endpoint to a client.
func (e Endpoint) Kubeconfig(namespace string) api.Config {
	const name = "shoal"
	return api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: e.URL, CertificateAuthorityData: e.CA}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: e.Token}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}
}

// Config is the endpoint for client-go.
func (e Endpoint) Config() (*rest.Config, error) {
	transport, err := e.transport()
	return &rest.Config{Host: e.URL, BearerToken: e.Token, Transport: transport, QPS: -1, WarningHandler: rest.NoWarnings{}}, err
}

var transports sync.Map // http.RoundTripper, by authority; all the proxies of a process have the same one

func (e Endpoint) transport() (http.RoundTripper, error) {
	if t, ok := transports.Load(string(e.CA)); ok {
		return t.(http.RoundTripper), nil
	}
	t, err := rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: e.CA}})
	if err == nil {
		transports.Store(string(e.CA), t)
	}
	return t, err
}
