package proxy

import (
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// ServerName is the name in the certificate of every proxy, by whatever address a client reaches it.
const ServerName = "127.0.0.1"

// Carry serves the helper's relay, which sends each connection of a pod as one HTTP/2 request. TLS runs from the pod to
// the proxy. Carry returns when the link is closed.
func (p *Proxy) Carry(link net.Conn) {
	listener := &oneConnection{Conn: link, closed: make(chan struct{})}
	server := &http.Server{
		Handler: http.HandlerFunc(p.carry), Protocols: &http.Protocols{}, ReadHeaderTimeout: time.Minute, ErrorLog: silent,
	}
	server.Protocols.SetUnencryptedHTTP2(true)
	_ = server.Serve(listener) // it ends with the link
}

func (p *Proxy) carry(w http.ResponseWriter, r *http.Request) {
	proxy, err := new(net.Dialer).DialContext(r.Context(), "tcp", strings.TrimPrefix(p.URL, "https://"))
	if err != nil {
		return // the proxy has closed, and the pod sees its connection end
	}
	defer proxy.Close()
	go func() {
		_, _ = io.Copy(proxy, r.Body)
		_ = proxy.Close()
	}()
	_, _ = io.Copy(flushing{w}, proxy)
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.ResponseWriter.Write(data)
	if err == nil {
		err = http.NewResponseController(f.ResponseWriter).Flush()
	}
	return n, err
}

// oneConnection is a connection, and the listener that hands it out once.
type oneConnection struct {
	net.Conn
	accepted bool
	closing  sync.Once
	closed   chan struct{}
}

func (c *oneConnection) Accept() (net.Conn, error) {
	if c.accepted {
		<-c.closed
		return nil, net.ErrClosed
	}
	c.accepted = true
	return c, nil
}

func (c *oneConnection) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

func (c *oneConnection) Addr() net.Addr { return c.LocalAddr() }
