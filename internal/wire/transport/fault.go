package transport

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// Kind groups faults by what an operator has to check.
type Kind int

const (
	// BadAnswer is an HTTP answer that cannot be used.
	BadAnswer Kind = iota
	// NoAnswer is a request that was sent and not answered in time, or at all.
	NoAnswer
	// Unreachable is a failed connection, or an HTTP status code which says that the extension is not available.
	Unreachable
	// Untrusted is a certificate that one side refused.
	Untrusted
	// InvalidCA is a CA bundle that holds no certificate.
	InvalidCA
	// InvalidURL is an address that cannot be called.
	InvalidURL
	// UnknownVersion is a handler that cannot be called, because the caller does not know its version of the hook.
	UnknownVersion
	// Busy is a call that failed because the caller was out of memory or file descriptors. The extension is not to blame.
	Busy
)

// Fault is an exchange that gave no usable answer. Its text is safe to show, and the same while the cause is:
// it has no ephemeral port, time of day or credential.
type Fault struct {
	Kind Kind
	text string
	err  error
}

func (f *Fault) Error() string { return f.text }
func (f *Fault) Unwrap() error { return f.err }

// OfEndpoint reports whether any other handler of the extension would have failed too.
func (f *Fault) OfEndpoint() bool {
	return slices.Contains([]Kind{Unreachable, Untrusted, InvalidCA, InvalidURL}, f.Kind)
}

// NotConnected reports whether the connection failed for a reason other than a certificate, so that nothing was sent.
func (f *Fault) NotConnected() bool {
	_, ok := errors.AsType[connectError](f.err)
	return ok && f.Kind == Unreachable
}

// NewFault describes err, which may quote an extension.
func NewFault(kind Kind, err error) *Fault { return newFault(kind, err, err.Error()) }

func newFault(kind Kind, err error, text string) *Fault {
	return &Fault{Kind: kind, text: safetext.Clean(text, protocol.MaxMessageBytes), err: err}
}

// connectError marks a failure before there was a connection to send on.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

func networkFault(ctx context.Context, err error, timeout time.Duration) *Fault {
	if verification, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		text := verification.Err.Error()
		if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
			text = fmt.Sprintf("it is valid only from %s to %s", invalid.Cert.NotBefore.Format(time.RFC3339), invalid.Cert.NotAfter.Format(time.RFC3339))
		}
		return newFault(Untrusted, err, "the extension's certificate is not trusted: "+text)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return newFault(Untrusted, err, "the extension refused the TLS handshake: "+op.Err.Error())
	}
	if _, ok := errors.AsType[connectError](err); ok {
		for _, shortage := range []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM} {
			// A DNS error has only the text of its cause.
			if strings.Contains(err.Error(), shortage.Error()) {
				return newFault(Busy, err, "the caller cannot open a socket: "+shortage.Error())
			}
		}
		if ctx.Err() != nil {
			return newFault(Unreachable, err, fmt.Sprintf("no connection within %s", timeout))
		}
		return newFault(Unreachable, err, "cannot connect: "+withoutAddresses(err))
	}
	if ctx.Err() != nil {
		return newFault(NoAnswer, err, fmt.Sprintf("no complete answer within %s", timeout))
	}
	if _, ok := errors.AsType[*protocol.TooLargeError](err); ok {
		return NewFault(BadAnswer, err)
	}
	return newFault(NoAnswer, err, "no complete answer: "+withoutAddresses(err))
}

func withoutAddresses(err error) string {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return "the connection was closed"
	}
	// net/http does not export the errors of HTTP/2, and their text has stream numbers.
	if text := err.Error(); strings.Contains(text, "stream error: ") {
		return "the HTTP/2 stream was reset"
	} else if strings.Contains(text, "GOAWAY") {
		return "the connection was closed"
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return "no such host " + dns.Name
		}
		return "cannot look up " + dns.Name
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}

func statusFault(code int) *Fault {
	kind, text := BadAnswer, fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))
	switch {
	case code == http.StatusTooManyRequests, code >= http.StatusBadGateway && code <= http.StatusGatewayTimeout:
		kind = Unreachable
	case code >= http.StatusMultipleChoices && code < http.StatusBadRequest:
		text += " (redirects are not followed)"
	}
	return newFault(kind, nil, text)
}
