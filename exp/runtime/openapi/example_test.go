package openapi_test

import (
	"fmt"
	"log"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/openapi"
)

func ExampleBuild() {
	catalog := runtimecatalog.New()
	if err := v1alpha2.AddToCatalog(catalog); err != nil {
		log.Fatal(err)
	}
	document, err := openapi.Build(catalog, openapi.Options{Title: "Cluster hooks", Release: "v1.4.0"})
	if err != nil {
		log.Fatal(err)
	}
	// To publish it, pass it to json.Marshal or yaml.Marshal.
	fmt.Println(document.Paths.Paths["/hooks.runtime.cluster.x-k8s.io/v1alpha2/beforeclusterdelete/{name}"].Post.Summary)
	fmt.Println(document.Components.Schemas["v1alpha2.BeforeClusterDeleteRequest"].Required)
	// Output:
	// Called before a deleted Cluster is torn down.
	// [operationID cluster]
}
