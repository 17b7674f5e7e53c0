package client

import (
	"errors"
	"fmt"
	"strings"
	"time"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// notReadyWait is short, since loading the registry and discovering a new extension both are.
const notReadyWait = 2 * time.Second

var (
	// ErrNotReady is wrapped by the error of a call whose handlers are not all known: the registry is not loaded,
	// or an extension that selects the object was never discovered.
	ErrNotReady = runtimeregistry.ErrNotReady
	// ErrHandlerNotFound is wrapped by CallExtension's error if no such handler serves the hook for the object.
	ErrHandlerNotFound = errors.New("handler not found")

	errNotCalled = errors.New("not called, because an earlier handler failed")
)

// FailureError means that a handler answered, and not with a pass. No failure policy ignores it.
type FailureError struct {
	// Handler is <handler>.<extension>, or the extension's name for Discovery.
	Handler string
	// Message is the handler's, escaped and cut, behind what was wrong if the status was not plainly Failure.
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

// CallError means that a handler gave no usable answer. It is the one error that failurePolicy Ignore skips.
type CallError struct {
	// Handler is <handler>.<extension>, or the extension's name for Discovery.
	Handler string
	// StatusCode is that of the HTTP answer, or zero if there was none.
	StatusCode int
	// RetryAfter is positive if the handler was not called because it is in backoff.
	RetryAfter time.Duration
	// Err is the fault; in backoff, the last one.
	Err error
}

func (e *CallError) Error() string {
	if e.RetryAfter > 0 {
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

// handlerErrors is errors.Join on one line, as conditions and logs want it.
type handlerErrors []error

func (e handlerErrors) Error() string {
	texts := make([]string, len(e))
	for i, err := range e {
		texts[i] = err.Error()
	}
	return strings.Join(texts, "; ")
}

func (e handlerErrors) Unwrap() []error { return e }

// RetryAfter reports whether err means nothing but "ask again later", and when: the handlers are not known yet,
// or are in backoff. It is false if any handler also failed in another way, so that no failure is swallowed.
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
