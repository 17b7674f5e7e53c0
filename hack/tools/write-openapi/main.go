//go:build ignore

// Command write-openapi prints the OpenAPI document of the built-in hooks.
// The build tag keeps it out of the tools module: it is run from the root, with the product's dependencies.
package main

import (
	"log"
	"os"

	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
)

func main() {
	document, err := hookcatalog.Document()
	if err != nil {
		log.Fatal(err)
	}
	encoded, err := yaml.Marshal(document)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := os.Stdout.Write(encoded); err != nil {
		log.Fatal(err)
	}
}
