package catalogtest_test

import (
	"fmt"
	"log"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/catalog/catalogtest"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
)

func ExampleRoundTrip() {
	catalog := runtimecatalog.New()
	if err := v1alpha2.AddToCatalog(catalog); err != nil {
		log.Fatal(err)
	}
	// In a test, hand the error to t.Fatal.
	fmt.Println(catalogtest.RoundTrip(catalog, catalogtest.Options{Rounds: 10}))
	// Output: <nil>
}
