package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"k8s.io/klog/v2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/backoff"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// busyWait is when to call again after the client was out of memory or file descriptors.
const busyWait = time.Second

var errBusy = errors.New("the answer could not be read in time, because other large answers used the memory for it")

// invoke calls one handler and applies its failure policy.
func (c *call) invoke(ctx context.Context, t *target) {
	link, err := c.client.links.acquire(&t.extension.Extension)
	if err != nil {
		t.err = err
		return
	}
	defer c.client.links.release(link)

	if t.err == nil {
		start := time.Now()
		t.response, t.err = c.callHandler(ctx, link, t)
		t.duration = time.Since(start)
	}

	// Only the error itself counts: a CallError that a conversion wraps must not be ignored.
	callErr, ok := t.err.(*CallError) //nolint:errorlint // see above
	if !ok || callErr.RetryAfter > 0 || t.handler.FailurePolicy != hooks.FailurePolicyIgnore {
		return
	}
	t.ignored = true
	c.client.metrics.ignored.WithLabelValues(t.extension.Name, c.hook.Group, c.hook.Hook).Inc()
	klog.FromContext(ctx).Error(callErr, "Skipping a handler, as its failurePolicy is Ignore", "hook", c.hook.Hook, "handler", t.name)
}

// recoverAsError handles a panic in a transport wrapper or an UnmarshalJSON method.
// They may run on a goroutine of the client, where the caller cannot recover.
func recoverAsError(ctx context.Context, handler string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("calling %s: panic: %v", handler, cause)
		klog.FromContext(ctx).Error(*err, "A call panicked", "stack", string(debug.Stack()))
	}
}

// callHandler returns the handler's response at the caller's version.
func (c *call) callHandler(ctx context.Context, link *link, t *target) (response hooks.Response, err error) {
	defer recoverAsError(ctx, t.name, &err)
	if err := contextError(ctx); err != nil {
		return nil, fmt.Errorf("calling %s: %w", t.name, err)
	}
	if cache := c.client.caches.of(c.hook); cache != nil {
		response, err = c.sendCached(ctx, cache, link, t)
	} else if permit, refusal := c.admit(link, t); refusal != nil {
		err = refusal
	} else {
		response, _, err = c.send(ctx, link, t, permit)
	}
	if err != nil || t.version.Version == c.hook.Version {
		return response, err
	}

	converted := c.hook.NewResponse()
	if err = c.client.options.Catalog.Convert(response, converted); err == nil {
		var failure *FailureError
		if failure, err = checkResponse(t.name, converted); failure != nil {
			return nil, failure
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the answer of %s: %w", t.name, err)
	}
	return converted, nil
}

// admit returns a permit to be passed to send, or the error of a handler that is in backoff.
func (c *call) admit(link *link, t *target) (backoff.Permit, *CallError) {
	var permit backoff.Permit
	var refusal *backoff.Refusal
	if now := c.client.options.Clock.Now(); t.handler.FailurePolicy == hooks.FailurePolicyIgnore {
		permit, refusal = link.faults.AdmitIgnorable(now, t.handler.Name, c.objectKey, t.body)
	} else {
		permit, refusal = link.faults.Admit(now, t.handler.Name, c.objectKey)
	}
	if refusal == nil {
		return permit, nil
	}
	c.client.metrics.refused.WithLabelValues(t.extension.Name, c.hook.Group, c.hook.Hook).Inc()
	return permit, &CallError{Handler: t.name, RetryAfter: refusal.Wait, Err: refusal.Cause}
}

// send returns the response at the handler's version and its bytes, and records the outcome for backoff.
func (c *call) send(ctx context.Context, link *link, t *target, permit backoff.Permit) (hooks.Response, []byte, error) {
	outcome, cause := backoff.Abandoned, error(nil)
	defer func() { link.faults.Done(c.client.options.Clock.Now(), permit, outcome, cause) }()

	response := t.version.NewResponse()
	body, err := c.client.exchange(ctx, link, exchange{
		name:    t.name,
		hook:    t.version.GroupVersionHook,
		path:    protocol.HandlerPath(t.version.Group, t.version.Version, t.version.Hook, t.handler.Name),
		body:    t.body,
		timeout: t.handler.Timeout,
		limit:   protocol.MaxBodyBytes,
	}, response)
	outcome, cause = outcomeOf(err)
	if callErr, ok := errors.AsType[*CallError](err); ok && callErr.StatusCode == http.StatusNotFound {
		c.client.notifyNotFound(t.extension.Name)
	}
	return response, body, err
}

// exchange is one HTTP request to an extension.
type exchange struct {
	name    string
	hook    runtimecatalog.GroupVersionHook
	path    string
	body    []byte
	timeout time.Duration
	limit   int
}

// exchange fills response, which must be empty and is of no use after an error. It returns the answer's bytes.
func (c *Client) exchange(ctx context.Context, link *link, x exchange, response hooks.Response) ([]byte, error) {
	reader := &bodyReader{budgets: link.budgets, limit: x.limit, canBlock: canBlock(response)}
	defer reader.release()
	start := time.Now()
	answer, fault := link.endpoint.PostAndRead(ctx, x.path, x.body, min(x.timeout, c.options.MaxTimeout), reader.read)
	elapsed := time.Since(start)

	err := decode(x.name, answer, fault, response)
	if callErr, ok := errors.AsType[*CallError](err); ok {
		if reason := contextError(ctx); reason != nil {
			err = fmt.Errorf("calling %s: %w", x.name, reason)
		} else if reader.waited && callErr.Reason() == ReasonNoAnswer {
			// The wait may have caused the timeout or the closed connection, so Ignore must not skip the handler.
			callErr.RetryAfter, callErr.Err = busyWait, transport.NewFault(transport.Busy, errBusy)
		} else if callErr.Reason() == ReasonClientBusy {
			callErr.RetryAfter = busyWait
		}
	}
	c.metrics.observe(link.endpoint.Host(), x.hook, answer.Code, err, elapsed)
	return answer.Body, err
}
