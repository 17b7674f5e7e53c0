// Package apiproxy stands between a manager and a test's API server. It can delay and cut watches, and it counts requests.
package apiproxy

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Proxy is an HTTPS proxy on loopback. Its methods are safe for concurrent use. A resource is a plural such as "clusters".
type Proxy struct {
	// Kubeconfig is the path of a kubeconfig that reaches the API server through the proxy.
	Kubeconfig string

	token   string
	forward *httputil.ReverseProxy

	mu sync.Mutex
	// delayed has a channel for each resource whose watches are delayed. It is closed when the delay ends.
	delayed  map[string]chan struct{}
	watches  map[*watch]bool
	requests []string
	observe  func(*http.Response)
}

// Start runs a proxy until the test ends. Its clients act as the user of config.
func Start(t testing.TB, config *rest.Config) *Proxy {
	t.Helper()
	g, quiet := gomega.NewWithT(t), log.New(io.Discard, "", 0)
	target, err := url.Parse(config.Host)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	transport, err := rest.TransportFor(config)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	p := &Proxy{
		Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), token: rand.Text(),
		delayed: map[string]chan struct{}{}, watches: map[*watch]bool{},
		forward: &httputil.ReverseProxy{Transport: transport, ErrorLog: quiet, Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		}},
	}
	p.forward.ModifyResponse = func(response *http.Response) error {
		p.mu.Lock()
		observe := p.observe
		p.mu.Unlock()
		if observe != nil {
			observe(response)
		}
		return nil
	}
	server := httptest.NewUnstartedServer(p)
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})

	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	g.Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL, CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"proxy": {Token: p.token}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy", AuthInfo: "proxy"}},
		CurrentContext: "proxy",
	}, p.Kubeconfig)).To(gomega.Succeed())
	return p
}

// DelayWatches holds back the events of a resource, on current and new watches, until resume is called.
// Other requests still work. If the resource is already delayed, the first resume ends the delay.
func (p *Proxy) DelayWatches(resource string) (resume func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.delayed[resource] == nil {
		p.delayed[resource] = make(chan struct{})
	}
	ended := p.delayed[resource]
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.delayed[resource] == ended {
			close(ended)
			delete(p.delayed, resource)
		}
	}
}

// Observe calls a function with each response of the API server, before the client gets it.
func (p *Proxy) Observe(observe func(*http.Response)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observe = observe
}

// CutWatches aborts the current watches of a resource.
func (p *Proxy) CutWatches(resource string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for w := range p.watches {
		if w.resource == resource {
			w.cancel()
		}
	}
}

// Requests returns the requests so far, as "METHOD /path", that contain every fragment. Watches are left out.
func (p *Proxy) Requests(fragments ...string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(request string) bool {
		return slices.ContainsFunc(fragments, func(fragment string) bool { return !strings.Contains(request, fragment) })
	})
}

func (p *Proxy) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	if request.Header.Get("Authorization") != "Bearer "+p.token {
		response.WriteHeader(http.StatusUnauthorized)
		return
	}
	if request.URL.Query().Get("watch") != "true" {
		p.mu.Lock()
		p.requests = append(p.requests, request.Method+" "+request.URL.Path)
		p.mu.Unlock()
		p.forward.ServeHTTP(response, request)
		return
	}
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	w := &watch{ResponseWriter: response, proxy: p, resource: path.Base(request.URL.Path), cancel: cancel, cancelled: ctx.Done()}
	p.mu.Lock()
	p.watches[w] = true
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, w)
	}()
	p.forward.ServeHTTP(w, request.WithContext(ctx))
}

// watch is the response to a watch request.
type watch struct {
	http.ResponseWriter
	proxy     *Proxy
	resource  string
	cancel    context.CancelFunc
	cancelled <-chan struct{}
}

func (w *watch) Write(data []byte) (int, error) {
	w.proxy.mu.Lock()
	ended := w.proxy.delayed[w.resource]
	w.proxy.mu.Unlock()
	if ended != nil {
		select {
		case <-ended:
		case <-w.cancelled:
			return 0, context.Canceled
		}
	}
	return w.ResponseWriter.Write(data)
}

// Unwrap lets the reverse proxy flush each event.
func (w *watch) Unwrap() http.ResponseWriter { return w.ResponseWriter }
