package client

import (
	"errors"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/backoff"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// Reason is the cause of a CallError as one CamelCase word, for use in a condition or an Event.
// Later releases may add reasons.
type Reason string

const (
	// ReasonUnreachable means that no connection could be made, or that the answer was HTTP 429, 502, 503 or 504.
	ReasonUnreachable Reason = "Unreachable"
	// ReasonCertificateNotTrusted means that one side of the TLS handshake rejected the other.
	ReasonCertificateNotTrusted Reason = "CertificateNotTrusted"
	// ReasonCAInvalid means that the extension's CA bundle contains no certificate.
	ReasonCAInvalid Reason = "CAInvalid"
	// ReasonInvalidConfig means that the extension's URL cannot be called.
	ReasonInvalidConfig Reason = "InvalidConfig"
	// ReasonNoAnswer means that the request was sent, and then the timeout passed or the connection was closed.
	ReasonNoAnswer Reason = "NoAnswer"
	// ReasonInvalidAnswer means that the HTTP status code or the body of the answer cannot be used.
	ReasonInvalidAnswer Reason = "InvalidAnswer"
	// ReasonUnknownVersion means that the handler serves a version of the hook that is not in the catalog.
	ReasonUnknownVersion Reason = "UnknownVersion"
	// ReasonClientBusy means that the client had no memory free to read a large answer in time, or could not open a socket.
	ReasonClientBusy Reason = "ClientBusy"
)

var reasons = map[transport.Kind]Reason{
	transport.Unreachable:    ReasonUnreachable,
	transport.Untrusted:      ReasonCertificateNotTrusted,
	transport.InvalidCA:      ReasonCAInvalid,
	transport.InvalidURL:     ReasonInvalidConfig,
	transport.NoAnswer:       ReasonNoAnswer,
	transport.BadAnswer:      ReasonInvalidAnswer,
	transport.UnknownVersion: ReasonUnknownVersion,
	transport.Busy:           ReasonClientBusy,
}

// Reason returns the cause of the error. During backoff it is the cause of the last call that failed.
// For a CallError that the client did not create, it is ReasonNoAnswer.
func (e *CallError) Reason() Reason {
	if fault, ok := errors.AsType[*transport.Fault](e.Err); ok {
		return reasons[fault.Kind]
	}
	return ReasonNoAnswer
}

// outcomeOf returns how the result of a call counts for backoff, and the error to report during backoff.
func outcomeOf(err error) (backoff.Outcome, error) {
	if _, failure := errors.AsType[*FailureError](err); failure || err == nil {
		return backoff.Answered, nil
	}
	callErr, ok := errors.AsType[*CallError](err)
	fault, hasFault := errors.AsType[*transport.Fault](err)
	switch {
	case !ok || !hasFault || fault.Kind == transport.Busy:
		return backoff.Abandoned, nil
	case fault.NotConnected():
		return backoff.ConnectFault, callErr.Err
	case fault.OfEndpoint() && callErr.StatusCode != 0:
		return backoff.StatusFault, callErr.Err
	case fault.OfEndpoint():
		return backoff.EndpointFault, callErr.Err
	}
	return backoff.HandlerFault, callErr.Err
}
