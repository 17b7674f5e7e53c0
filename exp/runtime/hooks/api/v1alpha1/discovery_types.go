package v1alpha1

import (
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// Discovery asks an extension which handlers it has. The server package implements it automatically.
func Discovery(*hooks.DiscoveryRequest, *hooks.DiscoveryResponse) {}

func init() {
	catalogBuilder.RegisterHook(Discovery, &runtimecatalog.HookMeta{
		Tags:    []string{"Discovery"},
		Summary: "Lists the handlers of an extension.",
		Description: "Every extension implements this hook. It is called when the ExtensionConfig or its CA changes, " +
			"about once a minute, and after a handler returns HTTP 404.",
	})
}
