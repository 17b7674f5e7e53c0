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
	"github.com/capi-runtime/runtime-sdk/internal/backoff"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/transport"
)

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
		t.response, t.err = c.ask(ctx, link, t)
		t.duration = time.Since(start)
	}

	// Only the error itself counts: one that a conversion wraps must not be excused.
	unusable, ok := t.err.(*CallError) //nolint:errorlint // see above
	if !ok || t.handler.FailurePolicy != hooks.FailurePolicyIgnore {
		return
	}
	t.ignored = true
	c.client.metrics.ignored.WithLabelValues(t.extension.Name, c.hook.Group, c.hook.Hook).Inc()
	klog.FromContext(ctx).Error(unusable, "Skipping a handler, as its failurePolicy is Ignore", "hook", c.hook.Hook, "handler", t.name)
}

// ask returns the handler's answer at the caller's version.
func (c *call) ask(ctx context.Context, link *link, t *target) (_ hooks.Response, err error) {
	// A transport wrapper or an UnmarshalJSON may panic on a goroutine of ours, where no caller can recover.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("calling %s: panic: %v", t.name, cause)
			klog.FromContext(ctx).Error(err, "A call panicked", "stack", string(debug.Stack()))
		}
	}()
	if err := ended(ctx); err != nil {
		return nil, fmt.Errorf("calling %s: %w", t.name, err)
	}
	response := t.version.NewResponse()
	if err := c.recallOrSend(ctx, link, t, response); err != nil {
		return nil, err
	}
	if t.version.Version == c.hook.Version {
		return response, nil
	}
	converted := c.hook.NewResponse()
	if err := c.client.options.Catalog.Convert(response, converted); err != nil {
		return nil, fmt.Errorf("reading the answer of %s: %w", t.name, err)
	}
	return converted, judge(t.name, converted)
}

func (c *call) recallOrSend(ctx context.Context, link *link, t *target, response hooks.Response) error {
	cache := c.client.caches.of(c.hook)
	if cache == nil {
		_, err := c.send(ctx, link, t, response)
		return err
	}
	key := cacheKeyOf(t)
	if body, ok := cache.get(key); ok {
		c.client.metrics.lookups.WithLabelValues(c.hook.Group, c.hook.Hook, "hit").Inc()
		return decode(t.name, transport.Answer{Code: http.StatusOK, Body: body}, nil, response)
	}
	c.client.metrics.lookups.WithLabelValues(c.hook.Group, c.hook.Hook, "miss").Inc()
	body, err := c.send(ctx, link, t, response)
	if err == nil {
		cache.put(key, body)
	}
	return err
}

// send fills response and returns the bytes that it came as, unless backoff keeps the handler from being asked.
func (c *call) send(ctx context.Context, link *link, t *target, response hooks.Response) ([]byte, error) {
	clock := c.client.options.Clock
	permit, refusal := link.faults.Admit(clock.Now(), t.handler.Name, c.objectKey)
	if refusal != nil {
		c.client.metrics.refused.WithLabelValues(t.extension.Name, c.hook.Group, c.hook.Hook).Inc()
		return nil, &CallError{Handler: t.name, RetryAfter: refusal.Wait, Err: refusal.Cause}
	}
	outcome, cause := backoff.Abandoned, error(nil)
	defer func() { link.faults.Done(clock.Now(), permit, outcome, cause) }()

	body, err := c.client.exchange(ctx, link, exchange{
		name:    t.name,
		hook:    t.version.GroupVersionHook,
		path:    protocol.HandlerPath(t.version.Group, t.version.Version, t.version.Hook, t.handler.Name),
		body:    t.body,
		timeout: t.handler.Timeout,
		limit:   protocol.MaxBodyBytes,
	}, response)
	outcome, cause = outcomeOf(err)
	if unusable, ok := errors.AsType[*CallError](err); ok && unusable.StatusCode == http.StatusNotFound {
		c.client.notifyNotFound(t.extension.Name)
	}
	return body, err
}

func outcomeOf(err error) (backoff.Outcome, error) {
	if _, failure := errors.AsType[*FailureError](err); failure || err == nil {
		return backoff.Answered, nil
	}
	unusable, ok := errors.AsType[*CallError](err)
	if !ok {
		return backoff.Abandoned, nil
	}
	if fault, ok := errors.AsType[*transport.Fault](err); ok && fault.OfEndpoint() {
		return backoff.EndpointFault, unusable.Err
	}
	return backoff.HandlerFault, unusable.Err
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

// exchange fills response, which must be fresh and is of no use after an error. It returns the answer's bytes.
func (c *Client) exchange(ctx context.Context, link *link, x exchange, response hooks.Response) ([]byte, error) {
	start := time.Now()
	answer, fault := link.endpoint.Post(ctx, x.path, x.body, min(x.timeout, c.options.MaxTimeout), x.limit)
	elapsed := time.Since(start)

	err := decode(x.name, answer, fault, response)
	if _, unusable := errors.AsType[*CallError](err); unusable {
		if reason := ended(ctx); reason != nil {
			err = fmt.Errorf("calling %s: %w", x.name, reason)
		}
	}
	c.metrics.observe(link.endpoint.Host(), x.hook, answer.Code, err, elapsed)
	return answer.Body, err
}
