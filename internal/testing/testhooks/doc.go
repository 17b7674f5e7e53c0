// Package testhooks is a separate hook group for tests, in two versions with hand-written conversions.
package testhooks

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// Catalog returns the built-in hooks and both versions of the test hooks.
func Catalog() *runtimecatalog.Catalog {
	catalog := hookcatalog.New()
	utilruntime.Must(v1.AddToCatalog(catalog))
	utilruntime.Must(v2.AddToCatalog(catalog))
	return catalog
}
