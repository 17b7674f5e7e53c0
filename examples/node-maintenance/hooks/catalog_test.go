package hooks_test

import (
	"testing"

	"example.com/node-maintenance/hooks"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/catalog/catalogtest"
)

func TestVersionsConvert(t *testing.T) {
	catalog, err := hooks.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	if err := catalogtest.RoundTrip(catalog, catalogtest.Options{}); err != nil {
		t.Fatal(err)
	}
}
