package v1alpha1

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/importedschemas"
)

var (
	// GroupVersion identifies the hooks of this package.
	GroupVersion = schema.GroupVersion{Group: hooks.Group, Version: "v1alpha1"}

	catalogBuilder = &runtimecatalog.Builder{GroupVersion: GroupVersion}

	// AddToCatalog adds the hooks of this package to a catalog.
	AddToCatalog = catalogBuilder.AddToCatalog
)

func init() {
	catalogBuilder.RegisterOpenAPIDefinitions(GetOpenAPIDefinitions)
	catalogBuilder.RegisterOpenAPIDefinitions(importedschemas.GetOpenAPIDefinitions)
}
