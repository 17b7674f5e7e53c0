package v1beta1

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
)

var (
	// GroupVersion identifies the hooks of this package.
	GroupVersion = schema.GroupVersion{Group: "hooks.maintenance.example.com", Version: "v1beta1"}

	catalogBuilder = &runtimecatalog.Builder{GroupVersion: GroupVersion}

	// AddToCatalog adds the hooks of this package to a catalog.
	AddToCatalog = catalogBuilder.AddToCatalog

	// localSchemeBuilder is where conversion-gen registers its functions.
	localSchemeBuilder = catalogBuilder
)

func init() {
	catalogBuilder.RegisterOpenAPIDefinitions(GetOpenAPIDefinitions)
}
