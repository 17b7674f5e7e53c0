// Package mockext is the mock extension of all tests: an HTTPS server on loopback that replies with the JSON it is given.
// It uses no code of the SDK's server, so it can send what that server never would. It needs no API server.
//
//	ext := mockext.New(t, mockext.Offer("gate", "BeforeClusterCreate"))
//	ext.Answer("gate", mockext.Block(5, "no quota"))
//	ext.ReplyFor("gate", "slow-cluster", mockext.Reply{Delay: time.Second, Status: 503})
//
// The mock tells handlers apart by the last element of the request's path.
package mockext

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

// Options configure an Extension. The zero value is usable.
type Options struct {
	// Offers are the handlers in the discovery response. See Offer.
	Offers []string
	// Leaf is the serving certificate. The default is a new one from a new CA.
	Leaf certs.Leaf
	// Handler is passed to HandleAll.
	Handler http.Handler
	// Record says how much of each call is kept.
	Record Record
}

// Extension is a running mock. All its methods are safe for concurrent use.
type Extension struct {
	// Address is the host and port. It stays the same across restarts.
	Address string

	t      testing.TB
	record Record

	mu     sync.Mutex
	leaf   certs.Leaf
	server *http.Server
	offers []string
	rules  map[selector]rule
	calls  []Call
	counts map[string]int
}

// New serves the offered handlers until the test ends. Every handler replies with Pass until it is given another reply.
func New(t testing.TB, offers ...string) *Extension {
	t.Helper()
	return NewWithOptions(t, Options{Offers: offers})
}

// NewWithOptions is New with more control.
func NewWithOptions(t testing.TB, options Options) *Extension {
	t.Helper()
	if options.Leaf.Cert == nil {
		options.Leaf = testpki.Leaf(t)
	}
	e := &Extension{
		t: t, record: options.Record, leaf: options.Leaf, offers: options.Offers,
		rules: map[selector]rule{}, counts: map[string]int{},
	}
	if options.Handler != nil {
		e.HandleAll(options.Handler.ServeHTTP)
	}
	e.Address = e.listen("127.0.0.1:0")
	t.Cleanup(e.Stop)
	return e
}

// URL returns the base URL for an ExtensionConfig.
func (e *Extension) URL() string { return "https://" + e.Address }

// CA returns the CA of the serving certificate.
func (e *Extension) CA() []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.leaf.CA
}

// Stop closes all connections, and refuses new ones.
func (e *Extension) Stop() {
	e.mu.Lock()
	server := e.server
	e.mu.Unlock()
	_ = server.Close()
}

// Start listens again after Stop.
func (e *Extension) Start() {
	e.t.Helper()
	e.listen(e.Address)
}

// Restart stops the mock and starts it with another certificate.
func (e *Extension) Restart(leaf certs.Leaf) {
	e.t.Helper()
	e.Stop()
	e.mu.Lock()
	e.leaf = leaf
	e.mu.Unlock()
	e.Start()
}

func (e *Extension) listen(address string) string {
	e.t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	listener, err := (&net.ListenConfig{}).Listen(e.t.Context(), "tcp", address)
	if err != nil {
		e.t.Fatal(err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{testpki.KeyPair(e.t, e.leaf)}}
	// The error log is off because tests cause failed handshakes on purpose.
	server := &http.Server{Handler: e, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	// Close only closes a listener that Serve has reached, so wait for that.
	serving := make(chan struct{})
	server.BaseContext = func(net.Listener) context.Context {
		close(serving)
		return context.Background()
	}
	go func() { _ = server.Serve(tls.NewListener(listener, config)) }()
	<-serving
	e.server = server
	return listener.Addr().String()
}
