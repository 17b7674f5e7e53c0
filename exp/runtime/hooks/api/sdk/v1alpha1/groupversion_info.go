package v1alpha1

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
)

var (
	// GroupVersion identifies the hooks of this package.
	GroupVersion = schema.GroupVersion{Group: "hooks.sdk.runtime.cluster.x-k8s.io", Version: "v1alpha1"}

	catalogBuilder = &runtimecatalog.Builder{GroupVersion: GroupVersion}
)

// AddToCatalog adds the hooks of this package to a catalog.
func AddToCatalog(catalog *runtimecatalog.Catalog) error { return catalogBuilder.AddToCatalog(catalog) }

func init() {
	catalogBuilder.RegisterOpenAPIDefinitions(GetOpenAPIDefinitions)
}
