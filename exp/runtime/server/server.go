package server

import (
	"cmp"
	"crypto/tls"
	"errors"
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
	// Listener takes the place of Addr. Start closes it.
	Listener net.Listener
	// CertDir holds tls.crt and tls.key, which are read again when they change.
	CertDir string
	// ClientCAFile turns on mutual TLS: callers need a certificate from one of its CAs. It is read again when it changes.
	ClientCAFile string
	// MinTLSVersion is tls.VersionTLS12 by default.
	MinTLSVersion uint16

	// ReadTimeout is how long a caller may take over its headers, and then over its body: 5 s by default.
	ReadTimeout time.Duration
	// DrainDelay is how long Start goes on serving after its context ends, while /readyz fails.
	// Behind a Service, give it about 5 s: new connections still arrive until the endpoint is withdrawn.
	DrainDelay time.Duration

	// RecordDir, if set, gets each distinct hook request as <Hook>-<hash>.json, for runtime-sdk diff to replay.
	// Requests can hold secrets, so the files have mode 0600. Recording pauses at 1,000 files of a hook or 256 MiB in all.
	RecordDir string
}

// Server serves an extension's handlers. It is safe for concurrent use.
type Server struct {
	options  Options
	started  atomic.Bool
	draining atomic.Bool
	recorder recorder

	mu       sync.RWMutex
	handlers map[string]*handler
}

// New returns a server with no handlers. It does no I/O.
func New(options Options) (*Server, error) {
	if options.Catalog == nil {
		return nil, errors.New("the extension server has no Options.Catalog")
	}
	if options.ReadTimeout < 0 || options.DrainDelay < 0 {
		return nil, errors.New("the extension server's ReadTimeout and DrainDelay must not be negative")
	}
	options.Addr = cmp.Or(options.Addr, ":9443")
	options.MinTLSVersion = cmp.Or(options.MinTLSVersion, tls.VersionTLS12)
	options.ReadTimeout = cmp.Or(options.ReadTimeout, 5*time.Second)
	return &Server{options: options, recorder: recorder{dir: options.RecordDir}, handlers: map[string]*handler{}}, nil
}

// NeedLeaderElection tells a controller-runtime manager to run the server on every replica.
func (*Server) NeedLeaderElection() bool { return false }
