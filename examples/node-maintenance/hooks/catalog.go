// Package hooks gathers the versions of the maintenance hooks.
package hooks

import (
	"errors"

	v1 "example.com/node-maintenance/hooks/v1"
	"example.com/node-maintenance/hooks/v1alpha1"
	"example.com/node-maintenance/hooks/v1beta1"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
)

// NewCatalog returns every version that the operator can call.
func NewCatalog() (*runtimecatalog.Catalog, error) {
	catalog := runtimecatalog.New()
	return catalog, errors.Join(v1alpha1.AddToCatalog(catalog), v1beta1.AddToCatalog(catalog), v1.AddToCatalog(catalog))
}
