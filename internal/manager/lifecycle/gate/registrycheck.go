package gate

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
)

const (
	// listInterval and listBurst bound the lists, however many objects pass.
	listInterval = 100 * time.Millisecond
	listBurst    = 3
	listTimeout  = 10 * time.Second
	// A check waits listsPerCheck times catchUpTime for the watch. A webhook that has to wait for two checks
	// then still answers within its 10 s. Listing again notices a config that was deleted meanwhile.
	catchUpTime   = time.Second
	listsPerCheck = 3
)

// ErrRegistryOutdated is wrapped by the error of a RegistryCheck that failed.
var ErrRegistryOutdated = errors.New("the manager cannot confirm that it knows the current ExtensionConfigs")

// RegistryCheck confirms that the registry matches the ExtensionConfigs that the API server stores.
// The registry is filled by a watch, which can be behind by any amount of time. It is safe for concurrent use.
type RegistryCheck struct {
	live     client.Reader
	selector labels.Selector
	loaded   *extensionconfig.Loaded
	limiter  *rate.Limiter

	mu      sync.Mutex
	waiting []func(error)
	running bool
}

// NewRegistryCheck returns a check of the ExtensionConfigs that selector matches. live must not read from a cache.
func NewRegistryCheck(live client.Reader, selector labels.Selector, loaded *extensionconfig.Loaded) *RegistryCheck {
	return &RegistryCheck{live: live, selector: selector, loaded: loaded, limiter: rate.NewLimiter(rate.Every(listInterval), listBurst)}
}

// Wait returns nil once the registry has every change to ExtensionConfigs that was stored before Wait was called.
// If that takes more than a few seconds, it returns an error. Concurrent callers share one list.
func (c *RegistryCheck) Wait(ctx context.Context) error {
	result := make(chan error, 1)
	c.notify(func(err error) { result <- err })
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrRegistryOutdated, ctx.Err())
	}
}

// notify is Wait without a goroutine for each caller. done must not block.
func (c *RegistryCheck) notify(done func(error)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, done)
	if !c.running {
		c.running = true
		go c.run()
	}
}

// run checks until nobody waits. A caller who arrives during a check waits for the next, whose list starts later.
func (c *RegistryCheck) run() {
	for more := true; more; {
		time.Sleep(c.limiter.Reserve().Delay())
		c.mu.Lock()
		batch := c.waiting
		c.waiting = nil
		c.mu.Unlock()

		err := c.check()
		for _, done := range batch {
			done(err)
		}

		c.mu.Lock()
		more = len(c.waiting) > 0
		c.running = more
		c.mu.Unlock()
	}
}

func (c *RegistryCheck) check() error {
	// The check serves many callers, so it uses the context of none of them.
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	var outdated string
	for range listsPerCheck {
		stored := &metav1.PartialObjectMetadataList{}
		stored.SetGroupVersionKind(runtimev1.GroupVersion.WithKind("ExtensionConfigList"))
		if err := c.live.List(ctx, stored, client.MatchingLabelsSelector{Selector: c.selector}); err != nil {
			return fmt.Errorf("%w: listing them: %w", ErrRegistryOutdated, err)
		}
		if outdated = c.awaitLoaded(stored); outdated == "" {
			return nil
		}
	}
	return fmt.Errorf("%w: its watch has not delivered the last change to ExtensionConfig %s", ErrRegistryOutdated, outdated)
}

// awaitLoaded returns the name of a config that is still outdated after catchUpTime, or "".
func (c *RegistryCheck) awaitLoaded(stored *metav1.PartialObjectMetadataList) string {
	timeout := time.After(catchUpTime)
	for {
		outdated, changed := c.loaded.Outdated(stored)
		if outdated == "" {
			return ""
		}
		select {
		case <-changed:
		case <-timeout:
			return outdated
		}
	}
}
