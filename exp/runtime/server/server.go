package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
)

// Options configures a Server. Catalog is required, and so is CertDir for Start.
type Options struct {
	// Catalog holds the hooks that can be handled, in every version that callers may use.
	Catalog *runtimecatalog.Catalog

	// Addr is where Start listens, ":9443" by default.
	Addr string
	// Listener, if set, is used instead of Addr. Start closes it.
	Listener net.Listener
	// CertDir holds tls.crt and tls.key, which are read again when they change.
	CertDir string
	// ClientCAFile turns on mutual TLS: callers need a certificate from one of its CAs. It is read again when it changes.
	ClientCAFile string
	// MinTLSVersion is tls.VersionTLS12 by default.
	MinTLSVersion uint16

	// ReadTimeout is how long a caller may take to send its headers, and then again to send its body. The default is 5 s.
	ReadTimeout time.Duration
	// DrainDelay is how long Start keeps serving after its context ends, while /readyz fails.
	// Behind a Service, set it to about 5 s, because new connections arrive until the Pod is removed from the endpoints.
	DrainDelay time.Duration

	// MaxRequestMemory is how many bytes the requests in progress can use together, as bodies and as decoded objects.
	// The default, 96 MiB, suits a container with a limit of 256 MiB. It does not cover what handlers allocate.
	//
	// A request that does not fit waits for up to half of its timeout, and small requests do not wait behind large ones.
	// It is then answered with Failure, which a caller does not skip even under failurePolicy Ignore.
	// A body can use a quarter of this value, so below 80 MiB the largest requests are always refused.
	MaxRequestMemory int64

	// Metrics, if set, is told about every request. See package servermetrics.
	Metrics Metrics

	// RecordDir, if set, is where each distinct hook request is stored as <Hook>-<hash>.json, for runtime-sdk diff to replay.
	// Requests can hold secrets, so the files have mode 0600. Recording pauses at 1,000 files of a hook or 256 MiB in all.
	RecordDir string
}

// Server serves an extension's handlers. It is safe for concurrent use.
type Server struct {
	options  Options
	started  atomic.Bool
	draining atomic.Bool
	recorder recorder
	memory   *requestMemory

	mu           sync.RWMutex
	handlers     map[string]*handler
	interceptors []Interceptor
}

// New returns a server with no handlers. It does no I/O.
func New(options Options) (*Server, error) {
	if options.Catalog == nil {
		return nil, errors.New("the extension server has no Options.Catalog")
	}
	if options.ReadTimeout < 0 || options.DrainDelay < 0 {
		return nil, errors.New("the extension server's ReadTimeout and DrainDelay must not be negative")
	}
	options.MaxRequestMemory = cmp.Or(options.MaxRequestMemory, defaultRequestMemory)
	if options.MaxRequestMemory < minRequestMemory {
		return nil, fmt.Errorf("the extension server's MaxRequestMemory is %d bytes, and must be at least %d MiB", options.MaxRequestMemory, minRequestMemory>>20)
	}
	options.Addr = cmp.Or(options.Addr, ":9443")
	options.MinTLSVersion = cmp.Or(options.MinTLSVersion, tls.VersionTLS12)
	options.ReadTimeout = cmp.Or(options.ReadTimeout, 5*time.Second)
	return &Server{
		options:  options,
		recorder: recorder{dir: options.RecordDir},
		memory:   newRequestMemory(options.MaxRequestMemory),
		handlers: map[string]*handler{},
	}, nil
}

// NeedLeaderElection tells a controller-runtime manager to run the server on every replica.
func (*Server) NeedLeaderElection() bool { return false }
