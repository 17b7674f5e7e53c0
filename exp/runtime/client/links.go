package client

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"slices"
	"sync"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/backoff"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/wire/budget"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// link is all that the client holds for one extension at one address: connections, faults and metric series.
type link struct {
	name, url   string
	caBundle    []byte
	certificate *tls.Certificate

	endpoint *transport.Endpoint
	faults   *backoff.Tracker
	budgets  answerBudgets
	// users counts the calls in flight, and one more while the link is the extension's current one.
	users int
}

func (l *link) reaches(e *runtimeregistry.Extension) bool {
	return l.url == e.URL && bytes.Equal(l.caBundle, e.CABundle)
}

// links keeps a link for each registered extension that was called. A link is closed when its last user releases it.
type links struct {
	options     Options
	metrics     *metrics
	certificate *certs.Reloader[tls.Certificate]
	// largeAnswers is the budget that all extensions share.
	largeAnswers *budget.Budget

	mu      sync.Mutex
	current map[string]*link
}

func newLinks(options Options, m *metrics) *links {
	l := &links{options: options, metrics: m, largeAnswers: budget.New(largeBudgetBytes), current: map[string]*link{}}
	if options.CertFile != "" {
		l.certificate = certs.KeyPair(options.CertFile, options.KeyFile)
	}
	return l
}

// clientCertificate returns nil if the client has none.
func (ls *links) clientCertificate() (*tls.Certificate, error) {
	if ls.certificate == nil {
		return nil, nil
	}
	certificate, err := ls.certificate.Get()
	if err != nil {
		return nil, fmt.Errorf("loading the client certificate: %w", err)
	}
	return certificate, nil
}

// acquire returns a link to e, to be given back with release.
func (ls *links) acquire(e *runtimeregistry.Extension) (*link, error) {
	certificate, err := ls.clientCertificate()
	if err != nil {
		return nil, err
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
		faults:  backoff.NewTracker(backoff.Policy(ls.options.Backoff)),
		budgets: newAnswerBudgets(ls.largeAnswers),
	}
	ls.metrics.retain(l.name, l.endpoint.Host())
	// A call may use a snapshot that is already outdated. Its link is then closed when the call ends.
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
		ls.metrics.release(l.name, l.endpoint.Host())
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
