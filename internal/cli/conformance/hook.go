package conformance

import (
	"sync"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/openapi"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/ownhook"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookdoc"
)

// hook is one version of a hook that can be checked.
type hook struct {
	runtimecatalog.GroupVersionHook
	described ownhook.Hook
	// builtIn is nil for a hook that is known only from the user's document.
	builtIn *runtimecatalog.Definition
}

var builtInDocument = sync.OnceValues(func() (*hookdoc.Document, error) {
	source, err := openapi.Build(hookrequest.Catalog(), openapi.Options{})
	if err != nil {
		return nil, err
	}
	return hookdoc.New(source)
})

func (c *checker) findHook(name runtimecatalog.GroupVersionHook) (hook, bool) {
	if definition, ok := hookrequest.Catalog().Find(name); ok {
		described, _ := c.document.Find(name) // The document has every hook of the catalog.
		return hook{definition.GroupVersionHook, ownhook.Hook{Hook: described, Document: c.document}, &definition}, true
	}
	own, ok := c.options.OwnHooks.Find(name)
	return hook{own.GroupVersionHook, own, nil}, ok
}

func (h hook) newResponse() hooks.Response {
	if h.builtIn == nil {
		return &ownhook.Response{}
	}
	return h.builtIn.NewResponse()
}

// deprecationNotice is empty unless the hook is deprecated.
func (h hook) deprecationNotice() string {
	if !h.described.Deprecated {
		return ""
	}
	deprecation := &h.described.Deprecation
	if _, _, err := deprecation.EarliestRemoval(h.Version); err != nil {
		return h.String() + " is deprecated" // A document need not give the details.
	}
	return runtimecatalog.Definition{GroupVersionHook: h.GroupVersionHook, Meta: runtimecatalog.HookMeta{Deprecation: deprecation}}.DeprecationNotice()
}

// requestKey is the hook's key in Options.Requests.
func (h hook) requestKey() string {
	if h.builtIn == nil {
		return h.String()
	}
	return h.Hook
}
