package v1alpha2

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

var (
	// GroupVersion identifies the hooks of this package.
	GroupVersion = schema.GroupVersion{Group: hooks.Group, Version: "v1alpha2"}

	catalogBuilder = &runtimecatalog.Builder{GroupVersion: GroupVersion}

	// localSchemeBuilder is where conversion-gen registers its functions.
	localSchemeBuilder = catalogBuilder
)

// AddToCatalog adds the hooks of this package to a catalog. It also adds v1alpha1,
// because upstream Cluster API and its extensions support only that version.
func AddToCatalog(catalog *runtimecatalog.Catalog) error {
	if err := v1alpha1.AddToCatalog(catalog); err != nil {
		return err
	}
	return catalogBuilder.AddToCatalog(catalog)
}

func init() {
	catalogBuilder.RegisterOpenAPIDefinitions(GetOpenAPIDefinitions)
}
