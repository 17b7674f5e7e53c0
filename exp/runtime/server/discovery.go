package server

import (
	"maps"
	"slices"
	"strings"
	"time"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

func (s *Server) discover(request *hooks.DiscoveryRequest) *hooks.DiscoveryResponse {
	known := map[hooks.HookReference]bool{}
	for _, reference := range request.Hooks {
		known[lowerCaseHook(reference)] = true
	}
	response := &hooks.DiscoveryResponse{CommonResponse: hooks.CommonResponse{Status: hooks.StatusSuccess}}

	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, name := range slices.Sorted(maps.Keys(s.handlers)) {
		h := s.handlers[name]
		if version, ok := h.negotiate(known); ok {
			response.Handlers = append(response.Handlers, hooks.Handler{
				Name:           name,
				RequestHook:    referenceTo(version),
				TimeoutSeconds: int32(h.options.Timeout / time.Second), //nolint:gosec // at most 30
				FailurePolicy:  h.options.FailurePolicy,
			})
		}
	}
	return response
}

// negotiate picks the version at which the handler is offered to a caller that knows these hooks.
func (h *handler) negotiate(known map[hooks.HookReference]bool) (runtimecatalog.Definition, bool) {
	if len(known) == 0 {
		// The caller is upstream Cluster API, which rejects the whole extension if it does not know one of the hooks.
		version, ok := h.at(protocol.UpstreamVersion)
		return version, ok && protocol.IsUpstreamHook(h.hook.Group, h.hook.Hook)
	}
	if !known[lowerCaseHook(referenceTo(h.hook))] {
		for _, version := range h.versions {
			if known[lowerCaseHook(referenceTo(version))] {
				return version, true
			}
		}
	}
	// The handler is offered even if the caller does not know its hook, so that the caller can report it.
	return h.hook, true
}

func referenceTo(d runtimecatalog.Definition) hooks.HookReference {
	return hooks.HookReference{APIVersion: d.GroupVersion().String(), Hook: d.Hook}
}

func lowerCaseHook(reference hooks.HookReference) hooks.HookReference {
	reference.Hook = strings.ToLower(reference.Hook)
	return reference
}
