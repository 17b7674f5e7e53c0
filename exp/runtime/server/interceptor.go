package server

import (
	"context"
	"net/http"
	"slices"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// Call is one call of a handler, as an Interceptor sees it.
type Call struct {
	// Handler is the name under which the handler was registered.
	Handler string
	// Hook is the hook at the handler's version, which can differ from the caller's.
	Hook runtimecatalog.GroupVersionHook
	// Header holds the headers of the HTTP request, such as a token or a trace ID.
	Header http.Header
	// Request and Response are the objects that the handler gets. An Interceptor can change their fields.
	Request  hooks.Request
	Response hooks.Response
}

// Interceptor wraps the call of every handler. It calls next to run the following interceptors and the handler.
//
// The error that it returns is treated like a handler's: it is logged, and the caller gets Failure. The response
// starts as Success, so returning nil without calling next lets the operation go on, unless the Interceptor
// has made call.Response block or fail.
type Interceptor func(ctx context.Context, call Call, next func(context.Context) error) error

// Use adds interceptors to all handlers, including those that are already registered. The first one added is the
// outermost. Interceptors do not run for Discovery, or for a request that the server refuses. Use ignores nil.
func (s *Server) Use(interceptors ...Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptors = slices.DeleteFunc(slices.Concat(s.interceptors, interceptors), func(i Interceptor) bool { return i == nil })
}

// intercept runs interceptors around run.
func intercept(ctx context.Context, interceptors []Interceptor, call Call, run func(context.Context) error) error {
	if len(interceptors) == 0 {
		return run(ctx)
	}
	return interceptors[0](ctx, call, func(ctx context.Context) error { return intercept(ctx, interceptors[1:], call, run) })
}
