package client

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// notReadyWait is short, because loading the registry and discovering a new extension are quick.
const notReadyWait = 2 * time.Second

var (
	// ErrNotReady is wrapped by the error of a call whose handlers are not all known: the registry is not loaded,
	// or an extension that selects the object was never discovered.
	ErrNotReady = runtimeregistry.ErrNotReady
	// ErrHandlerNotFound is wrapped by CallExtension's error if no such handler serves the hook for the object.
	ErrHandlerNotFound = errors.New("handler not found")

	errNotCalled = errors.New("not called, because an earlier handler failed")
)

// FailureError means that a handler answered with a failure, or with a block that is not valid. No failure policy ignores it.
type FailureError struct {
	// Handler is <handler>.<extension>, or the extension's name for Discovery.
	Handler string
	// Message is the handler's message, escaped and shortened. Unless the status was Failure, it starts with what was wrong.
	Message string
	// Reason and Warnings are set if the hook's version has them.
	Reason   string
	Warnings []string
}

func (e *FailureError) Error() string {
	if e.Message == "" {
		return e.Handler + " failed without a message"
	}
	return e.Handler + " failed: " + e.Message
}

// CallError means that a handler gave no usable answer. It is the only error that failurePolicy Ignore skips,
// and only if RetryAfter is zero.
type CallError struct {
	// Handler is <handler>.<extension>, or the extension's name for Discovery.
	Handler string
	// StatusCode is that of the HTTP answer, or zero if there was none.
	StatusCode int
	// RetryAfter is positive if the handler is in backoff, or the Reason is ReasonClientBusy.
	RetryAfter time.Duration
	// Err is the fault; in backoff, the last one.
	Err error
}

func (e *CallError) Error() string {
	if e.RetryAfter > 0 && e.Reason() != ReasonClientBusy {
		return fmt.Sprintf("%s is in backoff after: %v", e.Handler, e.Err)
	}
	return fmt.Sprintf("calling %s: %v", e.Handler, e.Err)
}

func (e *CallError) Unwrap() error { return e.Err }

// InvalidDiscoveryError means that an extension's list of handlers breaks the protocol.
type InvalidDiscoveryError struct {
	// Problems has one entry for each mistake.
	Problems []string
}

func (e *InvalidDiscoveryError) Error() string {
	return "invalid discovery answer: " + strings.Join(e.Problems, "; ")
}

// handlerErrors is errors.Join on one line, for conditions and logs.
type handlerErrors []error

// orNil returns nil if there are no errors. It leaves out the handlers that were not called after the first error.
func (e handlerErrors) orNil() error {
	if len(e) == 0 {
		return nil
	}
	return append(e[:1], slices.DeleteFunc(e[1:], func(err error) bool { return errors.Is(err, errNotCalled) })...)
}

func (e handlerErrors) Error() string {
	texts := make([]string, len(e))
	for i, err := range e {
		texts[i] = err.Error()
	}
	return strings.Join(texts, "; ")
}

func (e handlerErrors) Unwrap() []error { return e }

// RetryAfter reports whether err means nothing but "ask again later", and when: the handlers are not known yet,
// they are in backoff, or the client is busy. It is false if any handler also failed in another way, so that no failure is hidden.
func RetryAfter(err error) (time.Duration, bool) {
	switch e := err.(type) { //nolint:errorlint // this is the unwrapping
	case nil:
		return 0, false
	case *CallError:
		return e.RetryAfter, e.RetryAfter > 0
	case interface{ Unwrap() []error }:
		var longest time.Duration
		for _, each := range e.Unwrap() {
			wait, ok := RetryAfter(each)
			if !ok {
				return 0, false
			}
			longest = max(longest, wait)
		}
		return longest, longest > 0
	case interface{ Unwrap() error }:
		return RetryAfter(e.Unwrap())
	}
	if errors.Is(err, ErrNotReady) {
		return notReadyWait, true
	}
	return 0, false
}
