package transport

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/protocol"
)

const (
	// maxIdleConnections covers the workers of a busy manager.
	maxIdleConnections = 64
	// idleTimeout outlasts the discovery period, and ends before our server would close the connection.
	idleTimeout = 90 * time.Second
	// maxHeaderBytes is far more than any answer needs; net/http's default is 10 MiB.
	maxHeaderBytes = 64 << 10
	// writeBufferBytes is one TLS record, so that a usual request leaves in one write.
	writeBufferBytes = 16 << 10
)

// DialFunc opens a connection.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// pool keeps HTTP/1.1 connections alive. Unlike one HTTP/2 connection, they spread over a Service's replicas.
type pool struct {
	kept *http.Transport
	// fresh never reuses a connection: when one was closed, its neighbours may be too.
	fresh *http.Transport
}

func newPool(config *tls.Config, dial DialFunc) *pool {
	kept := &http.Transport{
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    protocol.MaxTimeout,
		MaxIdleConnsPerHost:    maxIdleConnections,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		WriteBufferSize:        writeBufferBytes,
		DisableCompression:     true,
		Protocols:              &http.Protocols{},
	}
	kept.Protocols.SetHTTP1(true)
	if dial == nil {
		kept.Proxy, dial = http.ProxyFromEnvironment, (&net.Dialer{}).DialContext
	}
	// net/http lets a dial outlive its request, so it needs a bound of its own.
	kept.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, protocol.MaxTimeout)
		defer cancel()
		return dial(ctx, network, address)
	}
	fresh := kept.Clone()
	fresh.DisableKeepAlives = true
	return &pool{kept: kept, fresh: fresh}
}

func (p *pool) close() {
	p.kept.CloseIdleConnections()
	p.fresh.CloseIdleConnections()
}

// RoundTrip sends a request once more if a kept-alive connection turns out closed.
func (p *pool) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, wasClosed, err := attempt(p.kept, req)
	if !wasClosed || req.GetBody == nil {
		return resp, err
	}
	again := req.Clone(req.Context())
	if again.Body, err = req.GetBody(); err != nil {
		return nil, err
	}
	resp, _, err = attempt(p.fresh, again)
	return resp, err
}

func attempt(transport *http.Transport, req *http.Request) (resp *http.Response, wasClosed bool, err error) {
	var seen struct{ connected, reused, answered atomic.Bool }
	traced := req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) {
			seen.connected.Store(true)
			seen.reused.Store(info.Reused)
		},
		GotFirstResponseByte: func() { seen.answered.Store(true) },
	}))
	traced.GetBody = nil // or net/http would add retries of its own
	resp, err = transport.RoundTrip(traced)
	switch {
	case err == nil:
		return resp, false, nil
	case !seen.connected.Load():
		return nil, false, connectError{err}
	}
	return nil, seen.reused.Load() && !seen.answered.Load() && req.Context().Err() == nil, err
}
