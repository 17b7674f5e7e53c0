package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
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
	// versions are those that it can be called at, newest first.
	versions []runtimecatalog.Definition
	run      func(context.Context, hooks.Request, hooks.Response) error
}

// Handle registers handle as the handler of hook under name, a DNS-1123 label that is unique in the server.
//
// The response starts as Success. Returning an error makes it Failure with the error as its message, and
// a panic is answered with HTTP 500. The context ends when the caller stops waiting.
// Callers at other versions of the hook are served through the catalog's conversions.
func Handle[Req hooks.Request, Resp hooks.Response](s *Server, name string, hook func(Req, Resp), handle func(context.Context, Req, Resp) error, options HandlerOptions) error {
	err := errors.New("it has no function")
	if handle != nil {
		err = s.add(hook, &handler{name: name, options: options, run: func(ctx context.Context, request hooks.Request, response hooks.Response) error {
			return handle(ctx, request.(Req), response.(Resp))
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
	_, servesStock := h.at(protocol.StockVersion)
	switch timeout, policy := h.options.Timeout, h.options.FailurePolicy; {
	case len(validation.IsDNS1123Label(h.name)) > 0:
		return errors.New("the name must be a DNS-1123 label: at most 63 lower-case letters, digits and dashes")
	case timeout < 0 || timeout > protocol.MaxTimeout || timeout%time.Second != 0:
		return fmt.Errorf("the timeout is %s, and must be whole seconds up to %s", timeout, protocol.MaxTimeout)
	case policy != hooks.FailurePolicyFail && policy != hooks.FailurePolicyIgnore:
		return fmt.Errorf("the failure policy is %q, and must be Fail or Ignore", policy)
	case protocol.IsStockHook(h.hook.Group, h.hook.Hook) && !servesStock:
		return fmt.Errorf("stock Cluster API would never call it: add %s to the catalog", protocol.StockVersion)
	}
	return nil
}

// at returns the handler's hook at a version that it can be called at.
func (h *handler) at(version string) (runtimecatalog.Definition, bool) {
	for _, d := range h.versions {
		if d.Version == version {
			return d, true
		}
	}
	return runtimecatalog.Definition{}, false
}

// call runs the handler for a request at the caller's version, and returns the response at that version.
func (h *handler) call(ctx context.Context, catalog *runtimecatalog.Catalog, caller runtimecatalog.Definition, request hooks.Request) hooks.Response {
	own := h.hook.NewRequest().(hooks.Request)
	if err := catalog.Convert(request, own); err != nil {
		return fail(caller.NewResponse(), err)
	}
	response := h.hook.NewResponse()
	common := response.GetCommonResponse()
	common.Status = hooks.StatusSuccess
	if err := h.run(ctx, own, response); err != nil {
		fail(response, err)
	}
	common.Status = cmp.Or(common.Status, hooks.StatusSuccess)

	converted := caller.NewResponse()
	if err := catalog.Convert(response, converted); err != nil {
		return fail(caller.NewResponse(), err)
	}
	return converted
}

func fail(response hooks.Response, err error) hooks.Response {
	*response.GetCommonResponse() = hooks.CommonResponse{Status: hooks.StatusFailure, Message: err.Error()}
	return response
}
