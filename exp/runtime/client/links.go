package client

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"slices"
	"sync"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/backoff"
	"github.com/capi-runtime/runtime-sdk/internal/certs"
	"github.com/capi-runtime/runtime-sdk/internal/transport"
)

// link is all that the client holds for one extension at one address: connections, faults and metric series.
type link struct {
	name, url   string
	caBundle    []byte
	certificate *tls.Certificate

	endpoint *transport.Endpoint
	faults   *backoff.Tracker
	// users counts the calls under way, and one more while the link is the extension's current one.
	users int
}

func (l *link) reaches(e *runtimeregistry.Extension) bool {
	return l.url == e.URL && bytes.Equal(l.caBundle, e.CABundle)
}

// links keeps a link for each registered extension that was called. Nothing of one outlives its last user.
type links struct {
	options     Options
	metrics     *metrics
	certificate *certs.Reloader[tls.Certificate]

	mu      sync.Mutex
	current map[string]*link
}

func newLinks(options Options, m *metrics) *links {
	l := &links{options: options, metrics: m, current: map[string]*link{}}
	if options.CertFile != "" {
		l.certificate = certs.KeyPair(options.CertFile, options.KeyFile)
	}
	return l
}

// acquire returns a link to e, to be given back with release.
func (ls *links) acquire(e *runtimeregistry.Extension) (*link, error) {
	var certificate *tls.Certificate
	if ls.certificate != nil {
		var err error
		if certificate, err = ls.certificate.Get(); err != nil {
			return nil, fmt.Errorf("loading the client certificate: %w", err)
		}
	}

	ls.mu.Lock()
	defer ls.mu.Unlock()
	previous := ls.current[e.Name]
	if previous != nil && previous.reaches(e) && previous.certificate == certificate {
		previous.users++
		return previous, nil
	}
	l := &link{
		name: e.Name, url: e.URL, caBundle: slices.Clone(e.CABundle), certificate: certificate, users: 1,
		endpoint: transport.New(transport.Config{
			URL: e.URL, CABundle: e.CABundle, Certificate: certificate, Dial: ls.options.Dial, Wrap: ls.options.WrapTransport,
		}),
		faults: backoff.NewTracker(backoff.Policy(ls.options.Backoff)),
	}
	ls.metrics.hold(l.name, l.endpoint.Host())
	// A call may work from a snapshot that is already outdated. Its link then ends with it.
	if registered, ok := ls.registered(e.Name); ok && l.reaches(&registered.Extension) {
		l.users++
		ls.current[e.Name] = l
		if previous != nil {
			ls.drop(previous)
		}
	}
	return l, nil
}

func (ls *links) release(l *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.drop(l)
}

func (ls *links) drop(l *link) {
	if l.users--; l.users == 0 {
		go l.endpoint.Close() // closing a TLS connection writes to it, which a peer can stall
		ls.metrics.letGo(l.name, l.endpoint.Host())
	}
}

// refresh follows a change in the registry.
func (ls *links) refresh(name string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.current[name]
	if l == nil {
		return
	}
	e, ok := ls.registered(name)
	if !ok || !l.reaches(&e.Extension) {
		delete(ls.current, name)
		ls.drop(l)
		return
	}
	l.faults.Retain(func(handler string) bool {
		return slices.ContainsFunc(e.Handlers, func(h runtimeregistry.Handler) bool { return h.Name == handler })
	})
}

func (ls *links) registered(name string) (*runtimeregistry.Entry, bool) {
	snapshot, err := ls.options.Registry.Snapshot()
	if err != nil {
		return nil, false
	}
	return snapshot.Get(name)
}
