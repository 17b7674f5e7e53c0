package v1alpha1_test

import (
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

// A hook is named by the function that declares it.
func ExampleAddToCatalog() {
	catalog := runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(catalog))

	hook, err := catalog.Lookup(hooksv1.BeforeClusterDelete)
	utilruntime.Must(err)
	fmt.Println(hook.GroupVersionHook, "can block:", hook.CanBlock())
	// Output: hooks.runtime.cluster.x-k8s.io/v1alpha1/BeforeClusterDelete can block: true
}
