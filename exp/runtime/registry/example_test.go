package registry_test

import (
	"errors"
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// Discovery usually fills a registry. A program with a fixed set of extensions can load it itself.
func ExampleRegistry_Load() {
	registry := runtimeregistry.New()
	_, err := registry.Snapshot()
	fmt.Println("not ready:", errors.Is(err, runtimeregistry.ErrNotReady))

	hook := runtimecatalog.GroupVersionHook{Group: hooks.Group, Version: "v1alpha1", Hook: "BeforeClusterCreate"}
	utilruntime.Must(registry.Load(runtimeregistry.Extension{
		Name: "billing", URL: "https://billing.example.com", Handlers: []runtimeregistry.Handler{{Name: "quota", Hook: hook}},
	}))
	snapshot, err := registry.Snapshot()
	utilruntime.Must(err)
	for extension := range snapshot.Serving(hook.Group, hook.Hook) {
		fmt.Println(extension.Name, extension.Handlers[0].Timeout, extension.Handlers[0].FailurePolicy)
	}
	// Output:
	// not ready: true
	// billing 10s Fail
}
