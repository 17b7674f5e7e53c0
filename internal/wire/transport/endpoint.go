// Package transport posts bytes to an extension over HTTPS and reads a bounded answer.
package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// errorBodyBytes of an answer other than 200 are kept, to show what the extension said.
const errorBodyBytes = 4 << 10

// Config describes an extension's endpoint.
type Config struct {
	URL      string
	CABundle []byte
	// Certificate is presented if the extension asks for one.
	Certificate *tls.Certificate
	Dial        DialFunc
	Wrap        func(http.RoundTripper) http.RoundTripper
}

// Endpoint holds the connections to one extension. It is safe for concurrent use.
type Endpoint struct {
	base    url.URL
	pool    *pool
	sender  http.RoundTripper
	wrapped bool
	// broken is the result of every Post if the Config was unusable.
	broken *Fault
}

// New returns an endpoint without connecting to it. A mistake in config is reported by each Post.
func New(config Config) *Endpoint {
	base, err := ParseURL(config.URL)
	if err != nil {
		return &Endpoint{broken: NewFault(InvalidURL, err)}
	}
	e := &Endpoint{base: *base}
	tlsConfig := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(config.CABundle) > 0 {
		if tlsConfig.RootCAs, err = certs.ParsePool(config.CABundle); err != nil {
			e.broken = NewFault(InvalidCA, fmt.Errorf("caBundle is invalid: %w", err))
			return e
		}
	}
	if config.Certificate != nil {
		tlsConfig.Certificates = []tls.Certificate{*config.Certificate}
	}
	e.pool = newPool(tlsConfig, config.Dial)
	e.sender = e.pool
	if config.Wrap != nil {
		e.sender, e.wrapped = config.Wrap(e.pool), true
	}
	return e
}

// ParseURL checks an extension's address, and drops its fragment and trailing slashes. Errors do not quote it.
func ParseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the URL is not of the form https://host[:port][/path]")
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")
	u.Fragment, u.RawFragment = "", ""
	return u, nil
}

// Host returns the host and port as the URL has them.
func (e *Endpoint) Host() string { return e.base.Host }

// Close closes the connections. Call it once no Post is in flight.
func (e *Endpoint) Close() {
	if e.pool != nil {
		e.pool.close()
	}
}

// Answer is what came back, as far as it was read.
type Answer struct {
	// Code is zero if there was no HTTP answer.
	Code int
	Body []byte
}

// Post sends body to path and reads at most limit bytes. Anything but a complete 200 is a Fault.
func (e *Endpoint) Post(ctx context.Context, path string, body []byte, timeout time.Duration, limit int) (Answer, *Fault) {
	return e.PostAndRead(ctx, path, body, timeout, func(_ context.Context, resp *http.Response) ([]byte, error) {
		return protocol.ReadBody(resp.Body, resp.ContentLength, resp.Header.Get("Content-Encoding"), limit)
	})
}

// ReadFunc reads the body of a 200 before ctx ends. With an error it returns what it could read.
type ReadFunc func(ctx context.Context, resp *http.Response) ([]byte, error)

// PostAndRead is Post for a caller that reads the body itself.
func (e *Endpoint) PostAndRead(ctx context.Context, path string, body []byte, timeout time.Duration, read ReadFunc) (Answer, *Fault) {
	if e.broken != nil {
		return Answer{}, e.broken
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	sent := &requestBody{data: body, borrowed: !e.wrapped && len(body) >= BorrowedBodyBytes}
	defer sent.giveBack()
	resp, err := e.sender.RoundTrip(e.newRequest(ctx, path, sent, timeout))
	if err != nil {
		return Answer{}, networkFault(ctx, err, timeout)
	}
	defer resp.Body.Close()
	// A handler may answer because the timeout closed its connection. Such an answer does not count.
	if err := ctx.Err(); err != nil {
		return Answer{}, networkFault(ctx, err, timeout)
	}

	answer := Answer{Code: resp.StatusCode}
	if answer.Code != http.StatusOK {
		// After a protocol switch the body is the bare connection, on which no timeout applies.
		if answer.Code != http.StatusSwitchingProtocols {
			answer.Body, _ = io.ReadAll(io.LimitReader(resp.Body, errorBodyBytes))
		}
		return answer, statusFault(answer.Code)
	}
	answer.Body, err = read(ctx, resp)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return answer, networkFault(ctx, err, timeout)
	}
	return answer, nil
}

func (e *Endpoint) newRequest(ctx context.Context, path string, body *requestBody, timeout time.Duration) *http.Request {
	target := e.base
	target.User = nil
	target.Path += path
	if target.RawPath != "" {
		target.RawPath += path
	}
	target.RawQuery = "timeout=" + url.QueryEscape(timeout.String())
	if e.base.RawQuery != "" {
		target.RawQuery += "&" + e.base.RawQuery
	}
	req := http.Request{
		Method:        http.MethodPost,
		URL:           &target,
		Header:        http.Header{"Content-Type": {"application/json"}, "User-Agent": {"runtime-sdk"}},
		ContentLength: int64(len(body.data)),
		GetBody:       body.open,
	}
	req.Body, _ = body.open()
	if user := e.base.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return req.WithContext(ctx)
}
