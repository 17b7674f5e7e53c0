package v1

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
)

var (
	// GroupVersion identifies the hooks of this package.
	GroupVersion = schema.GroupVersion{Group: "hooks.maintenance.example.com", Version: "v1"}

	catalogBuilder = &runtimecatalog.Builder{GroupVersion: GroupVersion}

	// AddToCatalog adds the hooks of this package to a catalog.
	AddToCatalog = catalogBuilder.AddToCatalog
)

func init() {
	catalogBuilder.RegisterOpenAPIDefinitions(GetOpenAPIDefinitions)
}
