package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// sharedResult is the result of the one request that equal calls make together.
type sharedResult struct {
	response hooks.Response
	err      error
	// refused is the target that would have sent the request, if backoff refused it.
	refused *target
}

// sendCached returns the cached response, or waits for an equal request that is in flight, or sends one.
func (c *call) sendCached(ctx context.Context, cache *cache, link *link, t *target) (hooks.Response, error) {
	key := cacheKeyOf(t)
	if body, ok := cache.get(key); ok {
		c.client.metrics.lookups.WithLabelValues(c.hook.Group, c.hook.Hook, "hit").Inc()
		return decodeCached(ctx, link, t, body)
	}
	name := fmt.Sprintf("%p/%s/%x", t.extension, key.handler, key.request)
	for first := true; ; first = false {
		done := cache.inFlight.DoChan(name, func() (any, error) {
			// The request must go on if this caller gives up, because others may wait for it. The handler's timeout ends it.
			return c.fill(context.WithoutCancel(ctx), cache, key, t), nil
		})
		if first {
			c.client.metrics.lookups.WithLabelValues(c.hook.Group, c.hook.Hook, "miss").Inc()
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("calling %s: %w", t.name, ctx.Err())
		case flight := <-done:
			switch result := flight.Val.(sharedResult); {
			case result.refused != nil && result.refused != t:
				continue // the backoff of another object does not apply to this one
			case result.err != nil:
				return nil, result.err
			case flight.Shared:
				return result.response.DeepCopyObject().(hooks.Response), nil
			default:
				return result.response, nil
			}
		}
	}
}

// fill sends the request and caches the answer.
func (c *call) fill(ctx context.Context, cache *cache, key cacheKey, t *target) (result sharedResult) {
	defer recoverAsError(ctx, t.name, &result.err)
	link, err := c.client.links.acquire(&t.extension.Extension)
	if err != nil {
		return sharedResult{err: err}
	}
	defer c.client.links.release(link)

	// An equal request may have finished since the caller looked.
	if body, ok := cache.get(key); ok {
		result.response, result.err = decodeCached(ctx, link, t, body)
		return result
	}
	permit, refusal := c.admit(link, t)
	if refusal != nil {
		return sharedResult{err: refusal, refused: t}
	}
	response, body, err := c.send(ctx, link, t, permit)
	if err == nil {
		cache.put(key, body)
	}
	return sharedResult{response: response, err: err}
}

func decodeCached(ctx context.Context, link *link, t *target, body []byte) (hooks.Response, error) {
	// Decoding a cached answer takes as much memory as decoding a new one.
	reader := &bodyReader{budgets: link.budgets}
	if err := reader.reserve(ctx, len(body)); err != nil {
		return nil, fmt.Errorf("calling %s: %w", t.name, err)
	}
	defer reader.release()
	response := t.version.NewResponse()
	return response, decode(t.name, transport.Answer{Code: http.StatusOK, Body: body}, nil, response)
}
