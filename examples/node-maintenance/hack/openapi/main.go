// Command openapi writes openapi.yaml, the document of the maintenance hooks.
package main

import (
	"log"
	"os"

	"example.com/node-maintenance/hooks"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/openapi"
)

func main() {
	if err := write("openapi.yaml"); err != nil {
		log.Fatal(err)
	}
}

func write(path string) error {
	catalog, err := hooks.NewCatalog()
	if err != nil {
		return err
	}
	document, err := openapi.Build(catalog, openapi.Options{Title: "Node maintenance hooks", Release: "v1.2.0"})
	if err != nil {
		return err
	}
	encoded, err := yaml.Marshal(document)
	if err != nil {
		return err
	}
	return os.WriteFile(path, encoded, 0o600)
}
