package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// HandlerOptions is what a handler suggests to its callers. An ExtensionConfig can override it.
type HandlerOptions struct {
	// Timeout is how long callers should wait: whole seconds, at most 30, and 10 by default.
	Timeout time.Duration
	// FailurePolicy says what callers should do when they get no usable answer. The default is Fail.
	FailurePolicy hooks.FailurePolicy
}

type handler struct {
	name    string
	options HandlerOptions
	hook    runtimecatalog.Definition
	// versions are the versions of the hook that the handler can be called at, newest first.
	versions []runtimecatalog.Definition
	// readsOldCluster is true if the handler's own request type has a v1beta1 Cluster.
	readsOldCluster bool
	// run gets the body of the request as sent if readsOldCluster is true, and the caller sent such a Cluster.
	run func(ctx context.Context, call Call, sent []byte) error
}

// Handle registers handle as the handler of hook under name, a DNS-1123 label that is unique in the server.
//
// The response starts as Success. If handle returns an error, the server logs it, and the response becomes Failure with
// the error as its message. A panic is answered with HTTP 500. A message is cut at 32 KiB.
// Callers at other versions of the hook are served through the catalog's conversions.
//
// The context ends when the caller stops waiting. Its logger, from klog.FromContext or logr.FromContext, has the
// keys "hook" and "handler", and "Cluster" if the request holds one.
func Handle[Req hooks.Request, Resp hooks.Response](s *Server, name string, hook func(Req, Resp), handle func(context.Context, Req, Resp) error, options HandlerOptions) error {
	err := errors.New("it has no function")
	if handle != nil {
		err = s.add(hook, &handler{name: name, options: options, run: func(ctx context.Context, call Call, _ []byte) error {
			return handle(ctx, call.Request.(Req), call.Response.(Resp))
		}})
	}
	if err != nil {
		return fmt.Errorf("handler %q: %w", name, err)
	}
	return nil
}

func (s *Server) add(hook runtimecatalog.Hook, h *handler) error {
	catalog := s.options.Catalog
	var err error
	if h.hook, err = catalog.Lookup(hook); err != nil {
		return err
	}
	for _, version := range catalog.Versions(h.hook.Group, h.hook.Hook) {
		if catalog.CanCall(version, h.hook) {
			h.versions = append(h.versions, version)
		}
	}
	h.options.Timeout = cmp.Or(h.options.Timeout, protocol.DefaultTimeout)
	h.options.FailurePolicy = cmp.Or(h.options.FailurePolicy, hooks.FailurePolicyFail)
	if err := h.validate(); err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if other, taken := s.handlers[h.name]; taken {
		return fmt.Errorf("the name is taken by a handler of %s", other.hook.Hook)
	}
	if len(s.handlers) >= protocol.MaxHandlers {
		return fmt.Errorf("an extension has at most %d handlers", protocol.MaxHandlers)
	}
	s.handlers[h.name] = h
	return nil
}

func (h *handler) validate() error {
	_, servesUpstream := h.at(protocol.UpstreamVersion)
	switch problems := protocol.ValidateHandler(h.name, h.options.Timeout, h.options.FailurePolicy); {
	case len(problems) > 0:
		return errors.New(strings.Join(problems, "; "))
	case h.options.Timeout%time.Second != 0:
		return fmt.Errorf("the timeout is %s, and must be whole seconds", h.options.Timeout)
	case protocol.IsUpstreamHook(h.hook.Group, h.hook.Hook) && !servesUpstream:
		return fmt.Errorf("upstream Cluster API would never call it: add %s to the catalog", protocol.UpstreamVersion)
	}
	return nil
}

// at returns the handler's hook at a version, and whether the handler can be called at that version.
func (h *handler) at(version string) (runtimecatalog.Definition, bool) {
	for _, d := range h.versions {
		if d.Version == version {
			return d, true
		}
	}
	return runtimecatalog.Definition{}, false
}
