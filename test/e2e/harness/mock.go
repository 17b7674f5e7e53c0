package harness

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/certs"
	"github.com/capi-runtime/runtime-sdk/internal/testpki"
)

// Pass is the answer of a handler until it is given another.
const Pass = `{"status":"Success"}` //nolint:gosec // not a password

// Block returns a blocking answer.
func Block(seconds int, message string) string {
	return fmt.Sprintf(`{"status":"Success","retryAfterSeconds":%d,"message":%q}`, seconds, message)
}

// Offer returns one entry of a discovery answer. hook is a name at v1alpha1 of Cluster API's group, or group/version/Hook.
func Offer(name, hook string, moreFields ...string) string {
	apiVersion := "hooks.runtime.cluster.x-k8s.io/v1alpha1"
	if strings.Contains(hook, "/") {
		apiVersion, hook = path.Dir(hook), path.Base(hook)
	}
	return "{" + strings.Join(append(moreFields, fmt.Sprintf(`"name":%q,"requestHook":{"apiVersion":%q,"hook":%q}`, name, apiVersion, hook)), ",") + "}"
}

// Call is a request that a Mock got.
type Call struct {
	Path, Handler, Cluster string
	Body                   []byte
}

// Mock is an extension that knows nothing of the SDK: an HTTPS server that answers with the JSON it is given.
type Mock struct {
	t       testing.TB
	Address string

	mu      sync.Mutex
	leaf    certs.Leaf
	server  *http.Server
	offers  []string
	answers map[string]func() string
	calls   []Call
}

// NewMock serves the offered handlers until the test ends.
func NewMock(t testing.TB, offers ...string) *Mock {
	t.Helper()
	m := &Mock{t: t, Address: "127.0.0.1:0", leaf: testpki.Leaf(t), offers: offers, answers: map[string]func() string{}}
	m.Start()
	t.Cleanup(m.Stop)
	return m
}

// URL is where the mock listens.
func (m *Mock) URL() string { return "https://" + m.Address }

// CA returns the CA of its certificate.
func (m *Mock) CA() []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.leaf.CA
}

// Start listens again at the same address, after Stop.
func (m *Mock) Start() {
	m.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	listener, err := (&net.ListenConfig{}).Listen(m.t.Context(), "tcp", m.Address)
	if err != nil {
		m.t.Fatal(err)
	}
	m.Address = listener.Addr().String()
	server := &http.Server{Handler: m, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	config := &tls.Config{Certificates: []tls.Certificate{testpki.KeyPair(m.t, m.leaf)}}
	m.server = server
	go func() { _ = server.Serve(tls.NewListener(listener, config)) }()
}

// Stop kills the mock: connections are refused from now on.
func (m *Mock) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	_ = m.server.Close()
}

// Restart comes back with another certificate.
func (m *Mock) Restart(leaf certs.Leaf) {
	m.Stop()
	m.mu.Lock()
	m.leaf = leaf
	m.mu.Unlock()
	m.Start()
}

// Offer replaces the handlers.
func (m *Mock) Offer(offers ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.offers = offers
}

// Answer sets the body that a handler, or "discovery", answers with. Empty means 404.
func (m *Mock) Answer(handler, body string) { m.AnswerWith(handler, func() string { return body }) }

// AnswerWith computes the body for each call.
func (m *Mock) AnswerWith(handler string, body func() string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers[handler] = body
}

// Calls returns the requests to a handler, or to "discovery".
func (m *Mock) Calls(handler string) []Call {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.calls), func(c Call) bool { return c.Handler != handler })
}

func (m *Mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct {
		Cluster struct{ Metadata struct{ Name string } }
	}
	_ = json.Unmarshal(body, &request) // not every hook has a Cluster
	call := Call{Path: r.URL.Path, Handler: path.Base(r.URL.Path), Cluster: request.Cluster.Metadata.Name, Body: body}

	m.mu.Lock()
	m.calls = append(m.calls, call)
	compute, answer := m.answers[call.Handler], Pass
	if call.Handler == "discovery" {
		answer = `{"status":"Success","handlers":[` + strings.Join(m.offers, ",") + `]}`
	}
	m.mu.Unlock()
	if compute != nil {
		answer = compute()
	}
	if answer == "" {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = io.WriteString(w, answer)
}
