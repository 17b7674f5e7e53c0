package client

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
	"weak"

	"golang.org/x/sync/singleflight"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

const (
	// defaultCacheBytes holds the patches of a thousand Clusters.
	defaultCacheBytes = 32 << 20
	// cacheEntryBytes is what an entry costs beside its answer, so that tiny answers are bounded too.
	cacheEntryBytes = 300
)

// caches has one for each cached hook, under its name without a version.
type caches map[runtimecatalog.GroupVersionHook]*cache

func unversioned(hook runtimecatalog.Definition) runtimecatalog.GroupVersionHook {
	return runtimecatalog.GroupVersionHook{Group: hook.Group, Hook: hook.Hook}
}

func (all caches) of(hook runtimecatalog.Definition) *cache { return all[unversioned(hook)] }

func newCaches(options Options) (caches, error) {
	all := caches{}
	for _, wanted := range options.Cache {
		hook, err := options.Catalog.Lookup(wanted.Hook)
		switch {
		case err != nil:
		case hook.IsDiscovery():
			err = errors.New("the Discovery hook is never cached")
		case slices.ContainsFunc(options.Catalog.Versions(hook.Group, hook.Hook), runtimecatalog.Definition.CanBlock):
			err = fmt.Errorf("%s can block, and a stale answer would let a blocked operation go on", hook.Hook)
		case wanted.TTL <= 0 || wanted.MaxBytes < 0:
			err = fmt.Errorf("%s needs a positive TTL, and a MaxBytes that is not negative", hook.Hook)
		case all.of(hook) != nil:
			err = fmt.Errorf("%s is listed twice", hook.Hook)
		}
		if err != nil {
			return nil, fmt.Errorf("the runtime client's Options.Cache: %w", err)
		}
		c := &cache{clock: options.Clock, ttl: wanted.TTL, free: cmp.Or(wanted.MaxBytes, defaultCacheBytes)}
		c.maxBytes = c.free
		c.entries = lru.NewWithEvictionFunc(0, func(_ lru.Key, entry any) { c.free += cost(entry.(cacheEntry).body) })
		all[unversioned(hook)] = c
	}
	return all, nil
}

// cache keeps answers as bytes and each hit decodes its own copy, so no caller can change what another gets.
type cache struct {
	clock    clock.PassiveClock
	ttl      time.Duration
	maxBytes int

	// inFlight joins equal calls that miss the cache together.
	inFlight singleflight.Group

	mu      sync.Mutex
	free    int
	entries *lru.Cache
}

type cacheKey struct {
	// registration is weak, so that an outdated one holds no memory that MaxBytes does not count.
	registration weak.Pointer[runtimeregistry.Entry]
	handler      string
	request      [sha256.Size]byte
}

func cacheKeyOf(t *target) cacheKey {
	return cacheKey{registration: weak.Make(t.extension), handler: t.handler.Name, request: sha256.Sum256(t.body)}
}

type cacheEntry struct {
	body    []byte
	expires time.Time
}

func cost(body []byte) int { return len(body) + cacheEntryBytes }

func (c *cache) get(key cacheKey) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.entries.Get(key)
	if !ok {
		return nil, false
	}
	entry := found.(cacheEntry)
	if !c.clock.Now().Before(entry.expires) {
		c.entries.Remove(key)
		return nil, false
	}
	return entry.body, true
}

func (c *cache) put(key cacheKey, body []byte) {
	if cost(body) > c.maxBytes {
		return
	}
	// The clone has none of the read buffer's spare capacity.
	entry := cacheEntry{body: bytes.Clone(body), expires: c.clock.Now().Add(c.ttl)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	for c.free < cost(body) {
		c.entries.RemoveOldest()
	}
	c.free -= cost(body)
	c.entries.Add(key, entry)
}
