package transport_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

var echo = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	_, _ = fmt.Fprintf(w, "%s %s %s:%s", r.Proto, r.RequestURI, user, password)
})

func post(t *testing.T, config transport.Config, timeout time.Duration) (string, *transport.Fault) {
	endpoint := transport.New(config)
	defer endpoint.Close()
	answer, fault := endpoint.Post(t.Context(), "/hook", []byte("{}"), timeout, 1<<20)
	return string(answer.Body), fault
}

func TestEveryPartOfAURLIsHonoured(t *testing.T) {
	leaf := testpki.Leaf(t)
	host := testpki.Serve(t, leaf, echo).Listener.Addr().String()
	for url, want := range map[string]string{
		"https://" + host + "/":                      "HTTP/1.1 /hook?timeout=30s :",
		"https://u:p@" + host + "/a%2Fb//?k=v#label": "HTTP/1.1 /a%2Fb/hook?timeout=30s&k=v u:p",
	} {
		NewWithT(t).Expect(post(t, transport.Config{URL: url, CABundle: leaf.CA}, 30*time.Second)).To(Equal(want))
	}
}

func TestTheServersOwnCertificateWorksAsACABundle(t *testing.T) {
	leaf := testpki.Leaf(t)
	NewWithT(t).Expect(post(t, transport.Config{URL: testpki.Serve(t, leaf, echo).URL, CABundle: leaf.Cert}, time.Minute)).NotTo(BeEmpty())
}

// late answers once the caller has hung up.
type late struct{}

func (late) RoundTrip(req *http.Request) (*http.Response, error) {
	<-req.Context().Done()
	recorder := httptest.NewRecorder()
	_, _ = recorder.WriteString(`{"status":"Success"}`)
	return recorder.Result(), nil
}

func TestAnAnswerAfterTheTimeoutDoesNotCount(t *testing.T) {
	config := transport.Config{URL: "https://localhost", Wrap: func(http.RoundTripper) http.RoundTripper { return late{} }}
	_, fault := post(t, config, time.Millisecond)
	NewWithT(t).Expect(fault).To(MatchError("no complete answer within 1ms"))
}

func TestFaultsHaveAKindAndAStableText(t *testing.T) {
	g := NewWithT(t)
	leaf := testpki.Leaf(t)
	serve := func(handler http.HandlerFunc) transport.Config {
		return transport.Config{URL: strings.Replace(testpki.Serve(t, leaf, handler).URL, "//", "//u:secret@", 1) + "?secret", CABundle: leaf.CA}
	}
	status := func(code int) transport.Config {
		return serve(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) })
	}
	failing := func(err error) transport.Config {
		return transport.Config{URL: "https://ext.ns.svc", Dial: func(context.Context, string, string) (net.Conn, error) { return nil, err }}
	}
	authority, err := certs.NewAuthority()
	g.Expect(err).NotTo(HaveOccurred())
	expired, err := authority.IssueUntil(time.Now().Add(-time.Minute))
	g.Expect(err).NotTo(HaveOccurred())
	plain := httptest.NewServer(echo)
	defer plain.Close()

	for _, test := range []struct {
		config     transport.Config
		kind       transport.Kind
		want       string
		ofEndpoint bool
	}{
		{transport.Config{URL: "https://u:secret@"}, transport.InvalidURL, "not of the form", true},
		{transport.Config{URL: "https://127.0.0.1:1", CABundle: []byte("text")}, transport.InvalidCA, "no PEM certificate", true},
		{transport.Config{URL: "https://127.0.0.1:1"}, transport.Unreachable, "connection refused", true},
		{failing(&net.DNSError{Name: "ext.ns.svc", Server: "secret:53", IsNotFound: true}), transport.Unreachable, "no such host ext.ns.svc", true},
		{transport.Config{URL: "https://" + plain.Listener.Addr().String()}, transport.Unreachable, "does not look like a TLS handshake", true},
		{transport.Config{URL: serve(echo).URL, CABundle: expired.CA}, transport.Untrusted, "unknown authority", true},
		{transport.Config{URL: testpki.Serve(t, expired, echo).URL, CABundle: expired.CA}, transport.Untrusted, "valid only from", true},
		{status(http.StatusServiceUnavailable), transport.Unreachable, "HTTP 503", true},
		{status(http.StatusInternalServerError), transport.BadAnswer, "HTTP 500", false},
		{serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), transport.NoAnswer, "connection was closed", false},
	} {
		_, fault := post(t, test.config, time.Minute)
		_, again := post(t, test.config, time.Minute)
		g.Expect(fault).To(MatchError(And(ContainSubstring(test.want), Not(ContainSubstring("secret")), Equal(again.Error()))))
		g.Expect(fault.Kind).To(Equal(test.kind), test.want)
		g.Expect(fault.OfEndpoint()).To(Equal(test.ofEndpoint), test.want)
	}
}

func TestAStalledHandshakeIsTheEndpointsFault(t *testing.T) {
	g := NewWithT(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	defer silent.Close()

	_, fault := post(t, transport.Config{URL: "https://" + silent.Addr().String()}, 50*time.Millisecond)

	g.Expect(fault).To(MatchError("no connection within 50ms"))
	g.Expect(fault.OfEndpoint()).To(BeTrue())
}

func TestResolverRedirectsAndStillVerifiesTheName(t *testing.T) {
	g := NewWithT(t)
	leaf := testpki.Leaf(t, "ext.ns.svc")
	address := testpki.Serve(t, leaf, echo).Listener.Addr().String()
	dial, err := transport.Resolver([]string{"EXT.ns.svc:443:" + address, "other.ns.svc:443:" + address, "six:443:[::1]:9443"})
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(post(t, transport.Config{URL: "https://ext.ns.svc", CABundle: leaf.CA, Dial: dial}, time.Minute)).NotTo(BeEmpty())
	_, fault := post(t, transport.Config{URL: "https://other.ns.svc", CABundle: leaf.CA, Dial: dial}, time.Minute)
	g.Expect(fault.Kind).To(Equal(transport.Untrusted))

	g.Expect(transport.Resolver(nil)).To(BeNil())
	for _, rule := range []string{"", "a:443", "a:443:b", "a:0:b:1", "a:443:b:65536", "a:443:::1:9443"} {
		g.Expect(transport.Resolver([]string{rule})).Error().To(MatchError(ContainSubstring("is not HOST:PORT:ADDR:PORT")), rule)
	}
}

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"https://a", "https://u:p@a:1/b%2F/?c#d", "http://a", "https://[::1]//", "https://:1", "%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		g := NewWithT(t)
		u, err := transport.ParseURL(raw)
		if err != nil {
			g.Expect(err).To(MatchError("the URL is not of the form https://host[:port][/path]"))
			return
		}
		g.Expect(u.String()).To(And(HavePrefix("https://"), Not(ContainSubstring("#"))))
		g.Expect(u.Hostname()).NotTo(BeEmpty())
		g.Expect(u.Path).NotTo(HaveSuffix("/"))
	})
}
