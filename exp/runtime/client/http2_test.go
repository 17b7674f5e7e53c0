package client_test

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

// protocolServer counts the requests of each major version of HTTP that it passes.
type protocolServer struct {
	*httptest.Server
	passed [3]atomic.Int64
}

func (r *rig) serveProtocols(configure func(*httptest.Server)) *protocolServer {
	s := &protocolServer{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		s.passed[req.ProtoMajor].Add(1)
		says(pass)(w, req)
	}))
	s.EnableHTTP2 = true
	s.TLS = &tls.Config{Certificates: []tls.Certificate{testpki.KeyPair(r.t, r.leaf)}}
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	configure(s.Server)
	s.StartTLS()
	r.t.Cleanup(s.Close)
	return s
}

func closesHTTP1(s *httptest.Server) {
	s.Config.Protocols = &http.Protocols{}
	s.Config.Protocols.SetHTTP2(true)
	next := s.Config.Handler
	s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 2 {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
}

func TestAnExtensionThatSpeaksOnlyHTTP2IsCalledOnEveryReplica(t *testing.T) {
	t.Parallel()
	for name, configure := range map[string]func(*httptest.Server){
		"closes the connection": closesHTTP1,
		"refuses the handshake": func(s *httptest.Server) {
			s.TLS.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
				if len(hello.SupportedProtos) == 0 {
					return nil, io.EOF
				}
				if hello.SupportedProtos[0] != "h2" {
					// crypto/tls makes an exception for HTTP/1.1 when it serves h2. This gives the alert of other libraries.
					return &tls.Config{Certificates: s.TLS.Certificates, NextProtos: []string{"none"}}, nil
				}
				return nil, nil
			}
		},
		"answers 505": func(s *httptest.Server) {
			s.TLS.NextProtos = []string{"h2", "http/1.1"}
			next := s.Config.Handler
			s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.ProtoMajor != 2 {
					w.WriteHeader(http.StatusHTTPVersionNotSupported)
					return
				}
				next.ServeHTTP(w, r)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := &service{}
			r := newRig(t, runtimeclient.Options{Dial: s.dial})
			a, b := r.serveProtocols(configure), r.serveProtocols(configure)
			s.route(a.Listener.Addr().String(), b.Listener.Addr().String())
			r.register("ext", serviceURL, timeout(30*time.Second))

			for range 64 {
				r.Expect(r.try("a")).To(Succeed())
			}

			r.Expect(a.passed[2].Load() + b.passed[2].Load()).To(BeEquivalentTo(64))
			r.Expect([]int64{a.passed[2].Load(), b.passed[2].Load()}).To(HaveEach(BeNumerically(">=", 64/4)))
			r.Expect(s.dialled).To(BeNumerically("<", 12), "connections are reused")
			r.client.Registry().Remove("ext")
			r.Eventually(s.open.Load, patience).Should(BeZero())
		})
	}
}

func TestTheClientFollowsAnExtensionFromOneProtocolToTheOther(t *testing.T) {
	t.Parallel()
	s := &service{}
	r := newRig(t, runtimeclient.Options{Dial: s.dial})
	r.register("ext", serviceURL, timeout(30*time.Second))
	for i, step := range []struct {
		configure func(*httptest.Server)
		want      int
	}{
		// Like upstream Cluster API's server, this one announces only h2 and serves both.
		{func(*httptest.Server) {}, 1},
		{closesHTTP1, 2},
		{func(s *httptest.Server) { s.EnableHTTP2 = false }, 1},
		{closesHTTP1, 2},
		{func(s *httptest.Server) { s.EnableHTTP2, s.TLS.NextProtos = false, []string{} }, 1},
	} {
		server := r.serveProtocols(step.configure)
		s.route(server.Listener.Addr().String())
		for range 10 {
			r.Expect(r.try("a")).To(Succeed(), "step %d", i)
		}
		r.Expect(server.passed[step.want].Load()).To(BeEquivalentTo(10), "step %d", i)
		server.CloseClientConnections()
	}
}
