package server

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-runtime/runtime-sdk/internal/wire/budget"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

const (
	// defaultRequestMemory fits the limit of 256 MiB that "runtime-sdk new" writes, even though Go's heap grows to
	// twice the memory in use.
	defaultRequestMemory = 96 << 20
	// minRequestMemory catches a value that was meant in MiB.
	minRequestMemory = 1 << 20
	// minSmallRequests is how many small requests always fit at the same time.
	minSmallRequests = 16
)

var errOverloaded = errors.New("the extension is overloaded: other requests are using its memory, so try again")

// requestTooLargeError reports a request that would not fit even if it were the only one.
type requestTooLargeError struct{ needed, available int64 }

func (e *requestTooLargeError) Error() string {
	const mebibyte = 1 << 20
	return fmt.Sprintf("the request needs about %.1f MiB of memory, and the extension allows %.1f MiB: send a smaller request, or raise its server.Options.MaxRequestMemory",
		float64(e.needed)/mebibyte, float64(e.available)/mebibyte)
}

// requestMemory divides Options.MaxRequestMemory. A request reserves memory for its body first, and then for the
// decoded object. The two come from different pools, so requests cannot deadlock.
type requestMemory struct {
	bodies, objects pool
	// unmeasured is for objects that are charged their upper bound, which saves a pass over the JSON. Nothing waits for it.
	unmeasured     *budget.Budget
	unmeasuredSize int64
	// delayed counts the requests in progress that had to wait.
	delayed atomic.Int64
	// sizers maps the type of a request to its *jsoncodec.Sizer.
	sizers sync.Map
}

// newRequestMemory divides total so that, by default, the largest body fits once and its decoded object twice.
func newRequestMemory(total int64) *requestMemory {
	part := total / 16
	return &requestMemory{
		bodies:     newPool(part, 4*part),
		objects:    newPool(2*part, 7*part),
		unmeasured: budget.New(2 * part), unmeasuredSize: 2 * part,
	}
}

// reserveObject reserves the memory that decoding body into request needs.
func (m *requestMemory) reserveObject(e *exchange, request runtime.Object, body []byte) (release func(), err error) {
	t := reflect.TypeOf(request)
	stored, ok := m.sizers.Load(t)
	if !ok {
		stored, _ = m.sizers.LoadOrStore(t, jsoncodec.NewSizer(t))
	}
	sizer := stored.(*jsoncodec.Sizer)
	if bound := sizer.UpperBound(body); bound <= m.unmeasuredSize {
		if release, ok := m.unmeasured.TryReserve(bound); ok {
			return release, nil
		}
	}
	return m.reserve(e, m.objects, sizer.Estimate(body))
}

// pool has a budget for small requests and one for large requests, so that a small one never waits behind a large one.
type pool struct {
	small, large       *budget.Budget
	maxSmall, maxLarge int64
}

func newPool(small, large int64) pool {
	return pool{small: budget.New(small), large: budget.New(large), maxSmall: small / minSmallRequests, maxLarge: large}
}

// reserve returns errOverloaded if the bytes do not become free before the request's waitDeadline.
func (m *requestMemory) reserve(e *exchange, p pool, bytes int64) (release func(), err error) {
	if bytes > p.maxLarge {
		return nil, &requestTooLargeError{needed: bytes, available: p.maxLarge}
	}
	queue := p.large
	if bytes <= p.maxSmall {
		queue = p.small
	}
	// A small request can also use what the large ones leave free.
	for _, b := range []*budget.Budget{queue, p.large} {
		if release, ok := b.TryReserve(bytes); ok {
			return release, nil
		}
	}
	if !e.delayed {
		e.delayed = true
		m.delayed.Add(1)
	}
	ctx, cancel := context.WithDeadline(e.r.Context(), e.waitDeadline())
	defer cancel()
	if release, err = queue.Reserve(ctx, bytes); err != nil {
		return nil, errOverloaded
	}
	return release, nil
}

// finish must be called when a request has been answered.
func (m *requestMemory) finish(e *exchange) {
	if e.delayed {
		m.delayed.Add(-1)
	}
}

// waitDeadline is when a request stops waiting for memory. The other half of the timeout is for the handler.
func (e *exchange) waitDeadline() time.Time { return e.arrived.Add(e.timeout / 2) }

// replyDeadline is when a delayed request must be answered. The rest of the timeout is for connecting and for the network.
func (e *exchange) replyDeadline() time.Time { return e.arrived.Add(e.timeout * 4 / 5) }
