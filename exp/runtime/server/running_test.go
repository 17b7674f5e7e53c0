package server_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

const (
	// waitTimeout is reached only by a test that fails.
	waitTimeout = time.Minute
	maxTimeout  = 30 * time.Second

	backupPath   = "/test.example.com/v2/beforebackup/h"
	upstreamPath = "/hooks.runtime.cluster.x-k8s.io/v1alpha1"
	passBody     = `{"status":"Success","retryAfterSeconds":0}`
)

type backupHandler = func(context.Context, *v2.BeforeBackupRequest, *v2.BeforeBackupResponse) error

func passes[Req, Resp any](context.Context, Req, Resp) error { return nil }

func allHooks(t testing.TB) *runtimecatalog.Catalog {
	t.Helper()
	catalog := hookcatalog.New()
	NewWithT(t).Expect(errors.Join(v1.AddToCatalog(catalog), v2.AddToCatalog(catalog))).To(Succeed())
	return catalog
}

// running is a started server with a plain HTTPS client for it.
type running struct {
	*WithT
	*server.Server
	address string
	ca      []byte
	tls     *tls.Config
	client  *http.Client
	cancel  context.CancelFunc
	// wait returns the result of Start.
	wait func() error
}

// start serves handle, if there is one, at backupPath.
func start(t *testing.T, options server.Options, handle backupHandler) *running {
	t.Helper()
	g := NewWithT(t)
	leaf := testpki.Leaf(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	options.Catalog, options.Listener, options.CertDir = allHooks(t), listener, testpki.Dir(t, leaf)
	if options.ReadTimeout == 0 {
		options.ReadTimeout = waitTimeout
	}
	srv, err := server.New(options)
	g.Expect(err).NotTo(HaveOccurred())
	if handle != nil {
		g.Expect(server.Handle(srv, "h", v2.BeforeBackup, handle, server.HandlerOptions{})).To(Succeed())
	}
	roots, err := certs.ParsePool(leaf.CA)
	g.Expect(err).NotTo(HaveOccurred())

	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	stopped := make(chan error, 1)
	go func() { stopped <- srv.Start(ctx) }()
	r := &running{
		WithT: g, Server: srv, address: listener.Addr().String(), ca: leaf.CA, tls: &tls.Config{RootCAs: roots},
		cancel: cancel, wait: sync.OnceValue(func() error { return <-stopped }),
	}
	r.client = &http.Client{Transport: &http.Transport{TLSClientConfig: r.tls.Clone(), DisableKeepAlives: true}, Timeout: waitTimeout}
	t.Cleanup(func() {
		cancel()
		g.Expect(r.wait()).To(Succeed())
	})
	return r
}

func (r *running) post(path, body string) (*httptest.ResponseRecorder, error) {
	return r.do(http.MethodPost, path, body)
}

func (r *running) get(path string) (*httptest.ResponseRecorder, error) {
	return r.do(http.MethodGet, path, "")
}

// do returns the answer read in full, so that there is nothing to close.
func (r *running) do(method, path, body string) (*httptest.ResponseRecorder, error) {
	req, err := http.NewRequest(method, "https://"+r.address+path, strings.NewReader(body))
	r.Expect(err).NotTo(HaveOccurred())
	resp, err := r.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	copied := httptest.NewRecorder()
	maps.Copy(copied.Header(), resp.Header)
	copied.WriteHeader(resp.StatusCode)
	_, err = io.Copy(copied, resp.Body)
	return copied, err
}

// send writes text to a new connection, and returns all that comes back until the server closes it.
func (r *running) send(text string) (string, error) {
	connection, err := tls.Dial("tcp", r.address, r.tls)
	if err != nil {
		return "", err
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(waitTimeout))
	go func() { _, _ = io.WriteString(connection, text) }()
	answer, err := io.ReadAll(connection)
	return string(answer), err
}

func answer(body string) OmegaMatcher {
	return And(HaveHTTPStatus(http.StatusOK), HaveHTTPBody(MatchJSON(body)))
}

func refusal(code int, cause string) OmegaMatcher {
	return And(HaveHTTPStatus(code), HaveHTTPBody(And(ContainSubstring(`"status":"Failure"`), ContainSubstring(cause))))
}
