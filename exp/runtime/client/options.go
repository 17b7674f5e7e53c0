package client

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// defaultConcurrency is above what fleets register for one hook, and still bounds the answers in memory.
const defaultConcurrency = 32

// Options configures a Client. Only Catalog is required.
type Options struct {
	// Catalog holds the hooks that can be called.
	Catalog *runtimecatalog.Catalog
	// Registry holds the handlers. The default is a new one, for discovery to fill.
	Registry *runtimeregistry.Registry
	// Client reads the labels of namespaces. Without it, a call that meets a namespace selector fails.
	Client ctrlclient.Reader

	// CertFile and KeyFile hold a client certificate for mutual TLS. They are read again when they change.
	CertFile, KeyFile string
	// Dial opens connections. The default uses DNS and honours HTTPS_PROXY.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// WrapTransport wraps the transport of each extension, for tracing or authentication.
	WrapTransport func(http.RoundTripper) http.RoundTripper

	// MaxTimeout lowers the longest time that a handler is given, which is 30 s.
	MaxTimeout time.Duration
	// MaxConcurrency is how many extensions one call has in flight, 32 by default.
	// With 1, handlers are called one by one in name order and the first error ends the call.
	MaxConcurrency int
	// Backoff says when calls to a failing extension are refused.
	Backoff BackoffOptions
	// Cache lists the hooks whose answers are reused. By default none is.
	Cache []CacheOptions

	// Registerer gets the metrics. The default is controller-runtime's registry.
	Registerer prometheus.Registerer
	// Clock times backoff and the cache, so that a test can step through them.
	Clock clock.PassiveClock
}

// BackoffOptions says when calls fail at once instead of reaching an extension.
type BackoffOptions struct {
	// Threshold is the number of faults in a row that starts a backoff, 3 by default.
	Threshold int
	// Initial is the first wait, 1 s by default. It doubles after each failed probe.
	Initial time.Duration
	// Max is the longest wait, 60 s by default.
	Max time.Duration
}

// CacheOptions makes the client reuse a handler's answer for requests with equal bytes, until its registration changes.
// It suits hooks whose answer depends on nothing else, such as GeneratePatches. Errors are not cached.
// Equal calls that miss the cache at the same time share one request.
type CacheOptions struct {
	// Hook is cached in every version. One that can block is refused: a stale pass would let a blocked operation go on.
	Hook runtimecatalog.Hook
	// TTL is how long an answer is reused. It is required.
	TTL time.Duration
	// MaxBytes bounds the hook's answers in memory, 32 MiB by default. The least recently used make room.
	MaxBytes int
}

func (o Options) withDefaults() Options {
	if o.Registry == nil {
		o.Registry = runtimeregistry.New()
	}
	if o.Registerer == nil {
		o.Registerer = ctrlmetrics.Registry
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	o.MaxTimeout = min(cmp.Or(o.MaxTimeout, protocol.MaxTimeout), protocol.MaxTimeout)
	o.MaxConcurrency = cmp.Or(o.MaxConcurrency, defaultConcurrency)
	o.Backoff.Threshold = cmp.Or(o.Backoff.Threshold, 3)
	o.Backoff.Initial = cmp.Or(o.Backoff.Initial, time.Second)
	o.Backoff.Max = cmp.Or(o.Backoff.Max, max(time.Minute, o.Backoff.Initial))
	return o
}

func (o Options) validate() error {
	switch {
	case o.Catalog == nil:
		return errors.New("the runtime client has no Options.Catalog")
	case (o.CertFile == "") != (o.KeyFile == ""):
		return errors.New("the runtime client needs both Options.CertFile and Options.KeyFile, or neither")
	case o.MaxTimeout < 0, o.MaxConcurrency < 0, o.Backoff.Threshold < 0, o.Backoff.Initial < 0, o.Backoff.Max < 0:
		return errors.New("the runtime client's MaxTimeout, MaxConcurrency and Backoff must not be negative")
	}
	return nil
}
