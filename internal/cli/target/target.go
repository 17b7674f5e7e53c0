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
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// Target is one extension. Its selectors do not apply, because the user has named it explicitly.
type Target struct {
	Config *runtimev1.ExtensionConfig
	// Handlers is set by Discover, with the config's overrides applied.
	Handlers []runtimeregistry.Handler

	// unnamed is set if only the address is known, so the config has a made-up name.
	unnamed bool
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
		// Backoff is off, so that every request of a replay is sent.
		Backoff: runtimeclient.BackoffOptions{Threshold: math.MaxInt32},
	})
	return nil
}

// Endpoint returns the address without credentials.
func (t *Target) Endpoint() string { return extensionconfig.Endpoint(t.Config.Spec.ClientConfig) }

// Transport returns a connection that bypasses the client, for checking answers that the client would reject.
func (t *Target) Transport(wrap func(http.RoundTripper) http.RoundTripper) *transport.Endpoint {
	config := t.Config.Spec.ClientConfig
	return transport.New(transport.Config{URL: extensionconfig.URL(config), CABundle: config.CABundle, Certificate: t.certificate, Dial: t.dial, Wrap: wrap})
}

// WithSettings returns a copy of request with merged settings.
// The command line overrides the request, which overrides the config.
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
	reason := (&runtimeclient.CallError{Err: err}).Reason()
	service := t.Config.Spec.ClientConfig.Service
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return "Pass the CA that signed it as --ca-file, and use a host name that it covers (--resolve can map that name to any address)."
	case reason == runtimeclient.ReasonCertificateNotTrusted:
		return "If it asks for mutual TLS, pass --client-cert-file and --client-key-file."
	case reason == runtimeclient.ReasonUnreachable && service != nil && t.dial == nil:
		address, _ := transport.ParseURL(t.Endpoint())
		return fmt.Sprintf("From outside the cluster, run kubectl -n %s port-forward service/%s 9443:%s and add --resolve %s:127.0.0.1:9443.",
			service.Namespace, service.Name, address.Port(), address.Host)
	case reason == runtimeclient.ReasonUnreachable:
		return "Check that the extension is running and serves HTTPS at that address."
	}
	return "Run runtime-sdk check for details and a fix for each problem."
}

// Serving returns the handlers of a hook, at any version.
func (t *Target) Serving(hook string) []runtimeregistry.Handler {
	return slices.DeleteFunc(slices.Clone(t.Handlers), func(h runtimeregistry.Handler) bool {
		return !slices.Contains(hookcatalog.Groups, h.Hook.Group) || !strings.EqualFold(h.Hook.Hook, hook)
	})
}

// Only returns the handler with a name, with or without the config's name as a suffix. An empty name keeps them all.
func (t *Target) Only(handlers []runtimeregistry.Handler, name string) []runtimeregistry.Handler {
	return slices.DeleteFunc(slices.Clone(handlers), func(h runtimeregistry.Handler) bool {
		return name != "" && h.Name != extensionconfig.ShortName(t.Config, name)
	})
}

// quiet discards the client's log, because the commands report every outcome themselves.
func quiet(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }
