package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

const (
	// maxIdleConnections is enough for the workers of a busy manager.
	maxIdleConnections = 64
	// idleTimeout is longer than the discovery period, and ends before our server would close the connection.
	idleTimeout = 90 * time.Second
	// maxHeaderBytes is far more than any answer needs; net/http's default is 10 MiB.
	maxHeaderBytes = 64 << 10
	// writeBufferBytes is one TLS record, so that a typical request is sent in one write.
	writeBufferBytes = 16 << 10

	// http2Connections spreads calls over the replicas of a Service. A single connection would reach only one of them.
	http2Connections = 8
	// http2StreamBytes limits what is buffered of an answer that nobody reads yet; net/http's default is 4 MiB.
	http2StreamBytes = 256 << 10
	// http2PingAfter finds a dead connection, which a call that times out does not close in HTTP/2.
	http2PingAfter = 15 * time.Second

	// alertNoApplicationProtocol is the TLS alert of a server that supports none of the offered protocols (RFC 7301).
	alertNoApplicationProtocol = tls.AlertError(120)
)

var errNoHTTP2 = errors.New("the extension does not support HTTP/2")

// DialFunc opens a connection.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// pool keeps connections to one extension. It starts with HTTP/1.1, which costs less per call,
// and changes the protocol when the extension rejects the current one and accepts the other.
type pool struct {
	http1, http2 connections
	useHTTP2     atomic.Bool
}

// connections are those of one protocol.
type connections struct {
	// kept are used in turn.
	kept []*http.Transport
	next atomic.Uint64
	// fresh never reuses a connection: when one was closed, the others may be closed too.
	fresh *http.Transport
}

func newPool(config *tls.Config, dial DialFunc) *pool {
	p := &pool{}
	p.http1.init(1, func() *http.Transport {
		t := newTransport(config, dial)
		t.Protocols.SetHTTP1(true)
		t.TLSClientConfig.NextProtos = []string{"http/1.1"}
		return t
	})
	p.http2.init(http2Connections, func() *http.Transport {
		t := newTransport(config, dial)
		t.Protocols.SetHTTP2(true)
		t.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: http2StreamBytes, SendPingTimeout: http2PingAfter}
		// Without this, net/http would send HTTP/1.1 to a server that negotiates no protocol.
		t.TLSClientConfig.VerifyConnection = func(state tls.ConnectionState) error {
			if state.NegotiatedProtocol != "h2" {
				return errNoHTTP2
			}
			return nil
		}
		return t
	})
	return p
}

func newTransport(config *tls.Config, dial DialFunc) *http.Transport {
	t := &http.Transport{
		TLSClientConfig:        config.Clone(),
		TLSHandshakeTimeout:    protocol.MaxTimeout,
		MaxIdleConnsPerHost:    maxIdleConnections,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		WriteBufferSize:        writeBufferBytes,
		DisableCompression:     true,
		Protocols:              &http.Protocols{},
	}
	if dial == nil {
		t.Proxy, dial = http.ProxyFromEnvironment, (&net.Dialer{}).DialContext
	}
	// net/http lets a dial continue after its request has ended, so it needs its own timeout.
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, protocol.MaxTimeout)
		defer cancel()
		return dial(ctx, network, address)
	}
	return t
}

func (c *connections) init(count int, newTransport func() *http.Transport) {
	for range count {
		c.kept = append(c.kept, newTransport())
	}
	c.fresh = newTransport()
	c.fresh.DisableKeepAlives = true
}

func (p *pool) close() {
	for _, c := range []*connections{&p.http1, &p.http2} {
		for _, t := range c.kept {
			t.CloseIdleConnections()
		}
		c.fresh.CloseIdleConnections()
	}
}

// RoundTrip sends a request again if a kept-alive connection was closed, or if the extension rejected the protocol.
func (p *pool) RoundTrip(req *http.Request) (*http.Response, error) {
	useHTTP2, current, other := p.useHTTP2.Load(), &p.http1, &p.http2
	if useHTTP2 {
		current, other = other, current
	}
	first := current.send(req)
	if !first.rejectedProtocol() || !canRepeat(req) {
		return first.resp, first.err
	}
	second := other.send(rewind(req))
	if !second.connected.Load() && first.connected.Load() {
		return first.resp, first.err
	}
	if first.resp != nil {
		_ = first.resp.Body.Close()
	}
	if second.err == nil && !second.rejectedProtocol() {
		p.useHTTP2.Store(!useHTTP2)
	}
	return second.resp, second.err
}

func (c *connections) send(req *http.Request) *attempt {
	a := send(c.kept[c.next.Add(1)%uint64(len(c.kept))], req)
	if wasClosed := a.err != nil && a.reused.Load() && !a.answered.Load(); wasClosed && canRepeat(req) {
		return send(c.fresh, rewind(req))
	}
	return a
}

func canRepeat(req *http.Request) bool { return req.GetBody != nil && req.Context().Err() == nil }

func rewind(req *http.Request) *http.Request {
	again := req.Clone(req.Context())
	again.Body, _ = req.GetBody() // without a body, net/http rejects the request for its Content-Length
	return again
}

// attempt is the result of sending a request once.
type attempt struct {
	resp *http.Response
	err  error

	connected, reused, answered atomic.Bool
	// negotiated is true if the server chose a protocol in the TLS handshake of a new connection.
	negotiated atomic.Bool
}

func send(transport *http.Transport, req *http.Request) *attempt {
	a := &attempt{}
	traced := req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn:              a.gotConn,
		GotFirstResponseByte: func() { a.answered.Store(true) },
	}))
	// With GetBody, net/http would add retries of its own.
	traced.GetBody = nil
	a.resp, a.err = transport.RoundTrip(traced) //nolint:bodyclose // the caller of pool.RoundTrip closes it
	if a.err != nil && !a.connected.Load() {
		a.err = connectError{a.err}
	}
	return a
}

func (a *attempt) gotConn(info httptrace.GotConnInfo) {
	a.connected.Store(true)
	a.reused.Store(info.Reused)
	if conn, ok := info.Conn.(*tls.Conn); ok && !info.Reused {
		a.negotiated.Store(conn.ConnectionState().NegotiatedProtocol != "")
	}
}

// rejectedProtocol reports whether the other version of HTTP is worth a try.
func (a *attempt) rejectedProtocol() bool {
	switch {
	case a.err == nil:
		return a.resp.StatusCode == http.StatusHTTPVersionNotSupported
	case a.connected.Load():
		// A Go server that announces only h2 completes the handshake, and may or may not serve HTTP/1.1 after it.
		return !a.reused.Load() && !a.negotiated.Load()
	}
	op, ok := errors.AsType[*net.OpError](a.err)
	return errors.Is(a.err, errNoHTTP2) || ok && op.Err.Error() == alertNoApplicationProtocol.Error()
}
