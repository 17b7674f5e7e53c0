package target

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/transport"
)

// Target is one extension. Its selectors do not apply: whoever names it wants it called.
type Target struct {
	Config *runtimev1.ExtensionConfig
	// Handlers is set by Discover, with the config's overrides applied.
	Handlers []runtimeregistry.Handler

	// settings are those of the command line.
	settings    map[string]string
	dial        transport.DialFunc
	certificate *tls.Certificate
	client      *runtimeclient.Client
}

func (t *Target) connect(certFile, keyFile string) error {
	if _, err := transport.ParseURL(extensionconfig.URL(t.Config.Spec.ClientConfig)); err != nil {
		return cli.Usagef("%w: hooks are called only over HTTPS", err)
	}
	t.client = runtimeclient.New(runtimeclient.Options{
		Catalog: hookrequest.Catalog(), Dial: t.dial, CertFile: certFile, KeyFile: keyFile, Registerer: prometheus.NewRegistry(),
		// Each request of a replay deserves its own answer.
		Backoff: runtimeclient.BackoffOptions{Threshold: math.MaxInt32},
	})
	return nil
}

// Endpoint returns the address without credentials.
func (t *Target) Endpoint() string { return extensionconfig.Endpoint(t.Config.Spec.ClientConfig) }

// Transport returns a connection below the client, for looking at answers that the client would refuse.
func (t *Target) Transport(wrap func(http.RoundTripper) http.RoundTripper) *transport.Endpoint {
	config := t.Config.Spec.ClientConfig
	return transport.New(transport.Config{URL: extensionconfig.URL(config), CABundle: config.CABundle, Certificate: t.certificate, Dial: t.dial, Wrap: wrap})
}

// WithSettings returns a copy of request with the config's settings under its own, and the command line's over them.
func (t *Target) WithSettings(request hooks.Request) hooks.Request {
	request = request.DeepCopyObject().(hooks.Request)
	common, settings := request.GetCommonRequest(), map[string]string{}
	maps.Copy(settings, t.Config.Spec.Settings)
	maps.Copy(settings, common.Settings)
	maps.Copy(settings, t.settings)
	common.Settings = settings
	return request
}

// Discover sets Handlers.
func (t *Target) Discover(ctx context.Context) error {
	handlers, err := t.client.Discover(quiet(ctx), extensionconfig.Extension(t.Config, nil))
	if unusable, ok := errors.AsType[*runtimeclient.CallError](err); ok {
		err = unusable.Err
	}
	if err != nil {
		return fmt.Errorf("discovering %s: %w\n%s", t.Endpoint(), err, t.NextStep(err))
	}
	t.Handlers = extensionconfig.Extension(t.Config, handlers).Handlers
	return nil
}

// NextStep says what to do about a failed discovery.
func (t *Target) NextStep(err error) string {
	fault, ok := errors.AsType[*transport.Fault](err)
	service := t.Config.Spec.ClientConfig.Service
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return "Pass the CA that signed it as --ca-file, and use a host name that it covers (--resolve sends that name anywhere)."
	case ok && fault.Kind == transport.Untrusted:
		return "If it asks for mutual TLS, pass --client-cert-file and --client-key-file."
	case ok && fault.Kind == transport.Unreachable && service != nil && t.dial == nil:
		address, _ := transport.ParseURL(t.Endpoint())
		return fmt.Sprintf("From outside the cluster, run kubectl -n %s port-forward service/%s 9443:%s and add --resolve %s:127.0.0.1:9443.",
			service.Namespace, service.Name, address.Port(), address.Host)
	case ok && fault.Kind == transport.Unreachable:
		return "See that the extension is running, and serves HTTPS at that address."
	}
	return "runtime-sdk check says more, with a mend for each problem."
}

// Serving returns the handlers of a hook, at any version.
func (t *Target) Serving(hook string) []runtimeregistry.Handler {
	return slices.DeleteFunc(slices.Clone(t.Handlers), func(h runtimeregistry.Handler) bool {
		return h.Hook.Group != hooks.Group || !strings.EqualFold(h.Hook.Hook, hook)
	})
}

// Only returns the handler with a name, which may end in the config's. An empty name keeps them all.
func (t *Target) Only(handlers []runtimeregistry.Handler, name string) []runtimeregistry.Handler {
	return slices.DeleteFunc(slices.Clone(handlers), func(h runtimeregistry.Handler) bool {
		return name != "" && h.Name != extensionconfig.ShortName(t.Config, name)
	})
}

// quiet drops the client's log, since the commands report every outcome themselves.
func quiet(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }
