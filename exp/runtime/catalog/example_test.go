package catalog_test

import (
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
)

func ExampleCatalog_Versions() {
	catalog := runtimecatalog.New()
	utilruntime.Must(v1alpha2.AddToCatalog(catalog))

	for _, hook := range catalog.Versions(hooks.Group, "beforeclustercreate") {
		fmt.Println(hook.Hook, hook.Version)
	}
	// Output:
	// BeforeClusterCreate v1alpha2
	// BeforeClusterCreate v1alpha1
}
