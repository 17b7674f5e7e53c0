// Package budget limits the bytes that concurrent requests or responses keep in memory.
package budget

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Budget is a number of bytes that goroutines reserve and release. Waiters are served in the order that they came.
// It is safe for concurrent use.
//
// Reserve everything that you need at once: two goroutines that each wait for more while they hold some can deadlock.
type Budget struct {
	size   int64
	free   *semaphore.Weighted
	parent *Budget
}

// New returns a budget of size bytes.
func New(size int64) *Budget {
	return &Budget{size: size, free: semaphore.NewWeighted(size)}
}

// Share returns a budget that draws on b and never holds more than size bytes of it,
// so that one user cannot take everything from the others.
func (b *Budget) Share(size int64) *Budget {
	share := New(min(size, b.size))
	share.parent = b
	return share
}

// Reserve waits until the bytes are free, or returns the context's error. Asking for more than
// the budget's size reserves all of it. The caller must call release exactly once.
func (b *Budget) Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	release, ok := b.reserve(bytes, func(free *semaphore.Weighted, n int64) bool { return free.Acquire(ctx, n) == nil })
	if !ok {
		return nil, ctx.Err()
	}
	return release, nil
}

// TryReserve is like Reserve, but returns false instead of waiting.
func (b *Budget) TryReserve(bytes int64) (release func(), ok bool) {
	return b.reserve(bytes, (*semaphore.Weighted).TryAcquire)
}

func (b *Budget) reserve(bytes int64, acquire func(*semaphore.Weighted, int64) bool) (func(), bool) {
	bytes = min(bytes, b.size)
	if !acquire(b.free, bytes) {
		return nil, false
	}
	if b.parent == nil {
		return func() { b.free.Release(bytes) }, true
	}
	releaseParent, ok := b.parent.reserve(bytes, acquire)
	if !ok {
		b.free.Release(bytes)
		return nil, false
	}
	return func() {
		releaseParent()
		b.free.Release(bytes)
	}, true
}
