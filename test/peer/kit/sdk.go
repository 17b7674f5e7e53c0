package kit

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// NewClient returns our client with every built-in hook, ready and with no extensions.
func NewClient(t testing.TB, namespaces ctrlclient.Reader) *runtimeclient.Client {
	t.Helper()
	client := runtimeclient.New(runtimeclient.Options{Catalog: Catalog(), Client: namespaces, Registerer: prometheus.NewRegistry()})
	if err := client.Registry().Load(); err != nil {
		t.Fatal(err)
	}
	return client
}

// Register has our client discover an extension and call it from then on. It returns the handlers.
func Register(t testing.TB, client *runtimeclient.Client, extension runtimeregistry.Extension) []runtimeregistry.Handler {
	t.Helper()
	var err error
	if extension.Handlers, err = client.Discover(t.Context(), extension); err != nil {
		t.Fatal(err)
	}
	if err := client.Registry().Set(extension); err != nil {
		t.Fatal(err)
	}
	return extension.Handlers
}
