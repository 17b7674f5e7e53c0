package hookcatalog

import (
	"k8s.io/kube-openapi/pkg/spec3"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/openapi"
)

// Release is the document's info.version, which deprecation periods are counted in. `make release` sets it.
const Release = "v0.1.0"

// Document returns the OpenAPI document of every built-in hook.
func Document() (*spec3.OpenAPI, error) {
	return openapi.Build(New(), openapi.Options{
		Title:   "Runtime SDK hooks",
		Release: Release,
		Description: "An extension is an HTTPS server that answers Discovery and any of the other hooks. " +
			"Paths are below the prefix in its ExtensionConfig. Both sides ignore fields that they do not know.",
	})
}
