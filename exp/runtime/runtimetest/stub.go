package runtimetest

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// Stub is a handler that answers as a test tells it to, and keeps its requests. It is safe for concurrent use.
type Stub[Req hooks.Request, Resp hooks.Response] struct {
	mu       sync.Mutex
	handle   func(context.Context, Req, Resp) error
	requests []Req
}

// NewStub registers a stub as <handler>.<extension>, such as quota.billing. It passes until it is told otherwise.
func NewStub[Req hooks.Request, Resp hooks.Response](ctx context.Context, env *Env, name string, hook func(Req, Resp), options server.HandlerOptions) (*Stub[Req, Resp], error) {
	handler, extensionName, ok := strings.Cut(name, ".")
	if !ok {
		return nil, fmt.Errorf("the stub's name %q is not <handler>.<extension>", name)
	}
	env.mu.Lock()
	defer env.mu.Unlock()
	extension := runtimeregistry.Extension{Name: extensionName}
	srv := env.stubServers[extensionName]
	if snapshot, err := env.client.Registry().Snapshot(); err != nil {
		return nil, err
	} else if entry, exists := snapshot.Get(extensionName); exists {
		if served, _ := env.hosts.handlers.Load(hostOf(extensionName)); served != srv {
			return nil, fmt.Errorf("extension %s is served by something other than stubs: choose another name", extensionName)
		}
		extension = entry.Extension // with any selectors and settings that the test has set
	} else if srv, err = server.New(server.Options{Catalog: env.client.Catalog()}); err != nil {
		return nil, err
	}
	env.stubServers[extensionName] = srv

	stub := &Stub[Req, Resp]{}
	if err := server.Handle(srv, handler, hook, stub.answer, options); err != nil {
		return nil, err
	}
	return stub, env.Serve(ctx, extension, srv)
}

// Respond makes the stub answer every later call with a copy of response. An empty status is Success.
func (s *Stub[Req, Resp]) Respond(response Resp) {
	fixed := response.DeepCopyObject()
	s.Handle(func(_ context.Context, _ Req, answer Resp) error {
		reflect.ValueOf(answer).Elem().Set(reflect.ValueOf(fixed.DeepCopyObject()).Elem())
		return nil
	})
}

// Handle makes the stub answer every later call with handle, as in server.Handle: an error is Failure, and a panic HTTP 500.
// With nil, the stub passes again.
func (s *Stub[Req, Resp]) Handle(handle func(context.Context, Req, Resp) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handle = handle
}

// Requests returns copies of the requests so far, oldest first, as they were decoded.
func (s *Stub[Req, Resp]) Requests() []Req {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := make([]Req, len(s.requests))
	for i, request := range s.requests {
		requests[i] = request.DeepCopyObject().(Req)
	}
	return requests
}

func (s *Stub[Req, Resp]) answer(ctx context.Context, request Req, response Resp) error {
	s.mu.Lock()
	s.requests = append(s.requests, request.DeepCopyObject().(Req))
	handle := s.handle
	s.mu.Unlock()
	if handle == nil {
		return nil
	}
	return handle(ctx, request, response)
}
