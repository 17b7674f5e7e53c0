package hookcatalog

import (
	"k8s.io/kube-openapi/pkg/spec3"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/openapi"
)

// Release is the document's info.version, which is used to check deprecation periods. `make release` sets it.
const Release = "v0.1.0"

// Document returns the OpenAPI document of every built-in hook.
func Document() (*spec3.OpenAPI, error) {
	document, err := openapi.Build(New(), openapi.Options{
		Title:   "Runtime SDK hooks",
		Release: Release,
		Description: "An extension is an HTTPS server that answers Discovery and any of the other hooks. " +
			"Paths are below the prefix in its ExtensionConfig. Both sides ignore fields that they do not know.",
	})
	if err != nil {
		return nil, err
	}
	return document, addBuiltins(document)
}
