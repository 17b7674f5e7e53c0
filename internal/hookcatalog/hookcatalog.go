// Package hookcatalog names the hooks that this release serves.
package hookcatalog

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
)

// New returns a catalog with every built-in hook in every version.
func New() *runtimecatalog.Catalog {
	catalog := runtimecatalog.New()
	utilruntime.Must(v1alpha2.AddToCatalog(catalog))
	return catalog
}
