// Package throttle keeps one object or namespace from using up what all of them share.
package throttle

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Buckets is a token bucket for each key. It forgets buckets that are full again. It is safe for concurrent use.
type Buckets[K comparable] struct {
	interval time.Duration
	burst    int

	mu          sync.Mutex
	limiters    map[K]*rate.Limiter
	nextCleanup time.Time
}

// NewBuckets returns buckets that hold burst tokens each, and gain one token in every interval.
func NewBuckets[K comparable](interval time.Duration, burst int) *Buckets[K] {
	return &Buckets[K]{interval: interval, burst: burst, limiters: map[K]*rate.Limiter{}}
}

// Take takes a token and returns zero. If the bucket is empty, it takes nothing and returns the time until it has one.
func (b *Buckets[K]) Take(now time.Time, key K) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now.After(b.nextCleanup) {
		b.nextCleanup = now.Add(time.Duration(b.burst) * b.interval)
		maps.DeleteFunc(b.limiters, func(_ K, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(b.burst) })
	}
	limiter := b.limiters[key]
	if limiter == nil {
		limiter = rate.NewLimiter(rate.Every(b.interval), b.burst)
		b.limiters[key] = limiter
	}
	if limiter.AllowN(now, 1) {
		return 0
	}
	return max(time.Duration((1-limiter.TokensAt(now))*float64(b.interval)), time.Millisecond)
}
