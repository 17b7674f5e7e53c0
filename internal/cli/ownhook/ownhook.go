// Package ownhook lets the commands work with hooks that they know only from an OpenAPI document, such as a user's own.
package ownhook

import (
	"io"
	"strings"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/internal/cli/docfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookdoc"
)

// Hook is one version of a hook, with the document that its schemas refer to.
type Hook struct {
	hookdoc.Hook
	Document *hookdoc.Document
}

// CanBlock reports whether the response has retryAfterSeconds.
func (h Hook) CanBlock() bool { return h.ResponseHas("retryAfterSeconds") }

// ResponseHas reports whether the response has a field at its top level.
func (h Hook) ResponseHas(field string) bool {
	schema, err := h.Document.Resolve(h.Response)
	if err != nil {
		return false
	}
	_, ok := schema.Properties[field]
	return ok
}

// Hooks are those of all the documents that a user has given.
type Hooks []Hook

// Read returns the hooks of some OpenAPI files. It leaves out those that builtIn has, because their Go types say more.
func Read(paths []string, stdin io.Reader, builtIn *runtimecatalog.Catalog) (Hooks, error) {
	var all Hooks
	seen := map[runtimecatalog.GroupVersionHook]bool{}
	for _, path := range paths {
		document, err := docfile.Read(path, stdin)
		if err != nil {
			return nil, err
		}
		for _, hook := range document.Hooks {
			if _, known := builtIn.Find(hook.GroupVersionHook); known {
				continue
			}
			key := runtimecatalog.GroupVersionHook{Group: hook.Group, Version: hook.Version, Hook: strings.ToLower(hook.Hook)}
			if seen[key] {
				return nil, inputfile.Errorf(path, "an earlier document has %s too: keep one", hook)
			}
			if hook.Request == nil || hook.Response == nil {
				return nil, inputfile.Errorf(path, "%s needs an application/json schema for its request body and its response 200", hook)
			}
			if _, err := document.Resolve(hook.Response); err != nil {
				return nil, inputfile.Errorf(path, "the response of %s: %w", hook, err)
			}
			seen[key], all = true, append(all, Hook{Hook: hook, Document: document})
		}
	}
	return all, nil
}

// Find returns one version of a hook. The name is not case-sensitive.
func (all Hooks) Find(name runtimecatalog.GroupVersionHook) (Hook, bool) {
	for _, h := range all {
		if h.GroupVersion() == name.GroupVersion() && strings.EqualFold(h.GroupVersionHook.Hook, name.Hook) {
			return h, true
		}
	}
	return Hook{}, false
}
