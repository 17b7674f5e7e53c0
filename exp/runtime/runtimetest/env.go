package runtimetest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/validation"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// Env is a client and the extensions that it reaches. It is safe for concurrent use, and needs no cleaning up.
type Env struct {
	client *runtimeclient.Client
	hosts  hosts

	// mu orders the discoveries of two stubs of one extension.
	mu          sync.Mutex
	stubServers map[string]*server.Server
}

// New returns an Env with no extensions, whose client is ready. Of the options only Catalog is required.
// Metrics go to a registry of the Env's own, unless options name one.
func New(options runtimeclient.Options) *Env {
	env := &Env{stubServers: map[string]*server.Server{}}
	wrap := options.WrapTransport
	options.WrapTransport = func(http.RoundTripper) http.RoundTripper {
		if wrap != nil {
			return wrap(&env.hosts)
		}
		return &env.hosts
	}
	if options.Registerer == nil {
		options.Registerer = prometheus.NewRegistry()
	}
	env.client = runtimeclient.New(options)
	_ = env.client.Registry().Load() // only an extension can be rejected
	return env
}

// Client returns the real client.
func (e *Env) Client() *runtimeclient.Client { return e.client }

// Serve discovers handler, usually a *server.Server, and registers it in place of any extension of that name.
// Set the extension's Name and any settings or selectors. Its URL and handlers are filled in.
func (e *Env) Serve(ctx context.Context, extension runtimeregistry.Extension, handler http.Handler) error {
	if len(validation.IsDNS1123Label(extension.Name)) > 0 {
		return fmt.Errorf("the extension's name %q is not a DNS-1123 label", extension.Name)
	}
	host := hostOf(extension.Name)
	e.hosts.handlers.Store(host, handler)
	extension.URL = "https://" + host
	var err error
	if extension.Handlers, err = e.client.Discover(ctx, extension); err != nil {
		return err
	}
	return e.client.Registry().Set(extension)
}

func hostOf(extension string) string { return extension + ".invalid" }

// hosts is the transport. It never reaches a network.
type hosts struct{ handlers sync.Map }

func (h *hosts) RoundTrip(request *http.Request) (*http.Response, error) {
	stored, _ := h.handlers.Load(request.URL.Host)
	handler, ok := stored.(http.Handler)
	if !ok {
		return nil, fmt.Errorf("nothing is served at %s: use Env.Serve", request.URL.Host)
	}
	// A real handler learns that its caller has gone, and sees none of the caller's values.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	recorder, done := httptest.NewRecorder(), make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the extension panicked: %v", cause)
			}
			close(done)
		}()
		handler.ServeHTTP(recorder, request.Clone(ctx))
	}()
	select {
	case <-request.Context().Done():
		return nil, request.Context().Err()
	case err := <-done:
		if err := cmp.Or(err, timedOut(request.Context())); err != nil {
			return nil, err
		}
		return recorder.Result(), nil
	}
}

// timedOut makes the call time out if the handler returns at the deadline, as it would over a network.
func timedOut(ctx context.Context) error {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err()
}
