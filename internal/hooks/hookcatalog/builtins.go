package hookcatalog

import (
	_ "embed"

	"k8s.io/kube-openapi/pkg/spec3"
	"sigs.k8s.io/yaml"
)

//go:embed builtins.yaml
var builtinsSchemas []byte

// addBuiltins adds the schemas of the variable builtin to a document.
func addBuiltins(document *spec3.OpenAPI) error {
	return yaml.Unmarshal(builtinsSchemas, &document.Components.Schemas)
}
