// Package hookcatalog provides the catalog and the OpenAPI document of the built-in hooks.
package hookcatalog

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
)

// Groups are the API groups of the built-in hooks. No two hooks in them have the same name.
var Groups = []string{v1alpha2.GroupVersion.Group, sdkhooks.GroupVersion.Group}

// New returns a catalog with every built-in hook in every version.
func New() *runtimecatalog.Catalog {
	catalog := runtimecatalog.New()
	utilruntime.Must(v1alpha2.AddToCatalog(catalog))
	utilruntime.Must(sdkhooks.AddToCatalog(catalog))
	return catalog
}
