package target

import (
	"context"
	"slices"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
)

// Exchange is the request that one handler got, and its result.
type Exchange struct {
	Request render.Request
	Result
}

// Send sends the same request to every handler.
func (t *Target) Send(ctx context.Context, hook string, handlers []runtimeregistry.Handler, request hooks.Request) ([]Exchange, error) {
	return t.send(ctx, hook, handlers, render.Request{Request: request})
}

func (t *Target) send(ctx context.Context, hook string, handlers []runtimeregistry.Handler, request render.Request) ([]Exchange, error) {
	results, err := t.Call(ctx, hook, handlers, request.Request)
	exchanges := make([]Exchange, len(results))
	for i, result := range results {
		exchanges[i] = Exchange{request, result}
	}
	return exchanges, err
}

// RequestFor returns the request that a handler would get about a subject. Call Discover first.
// For a hook about templates, it calls the extension's handlers that come before this one.
func (t *Target) RequestFor(ctx context.Context, hook runtimecatalog.Definition, handler string, subject *hookrequest.Subject) (render.Request, error) {
	standIns := subject.StandIns(hook.Hook)
	if !hookrequest.IsAboutTemplates(hook.Hook) {
		request, err := subject.Sample(hook)
		return render.Request{Request: request, Notes: standIns}, err
	}
	preview, err := t.Preview(ctx, subject)
	if err != nil {
		return render.Request{}, err
	}
	request, err := preview.Request(ctx, hook.Hook, handler)
	if err != nil {
		return render.Request{}, err
	}
	request.Notes = slices.Concat(standIns, request.Notes)
	request.Request, err = hookrequest.Convert(request.Request, hook)
	return request, err
}

// Ask sends each handler the request that RequestFor returns.
func (t *Target) Ask(ctx context.Context, hook runtimecatalog.Definition, handlers []runtimeregistry.Handler, subject *hookrequest.Subject) ([]Exchange, error) {
	if !hookrequest.IsAboutTemplates(hook.Hook) {
		request, err := t.RequestFor(ctx, hook, "", subject)
		if err != nil {
			return nil, err
		}
		return t.send(ctx, hook.Hook, handlers, request)
	}
	var exchanges []Exchange
	for i, handler := range handlers {
		request, err := t.RequestFor(ctx, hook, handler.Name, subject)
		if err != nil {
			return nil, err
		}
		sent, err := t.send(ctx, hook.Hook, handlers[i:i+1], request)
		if err != nil {
			return nil, err
		}
		exchanges = append(exchanges, sent...)
	}
	return exchanges, nil
}

// Used leaves out the handlers that the subject's ClusterClass does not name, unless it names none of them.
func (t *Target) Used(ctx context.Context, hook string, handlers []runtimeregistry.Handler, subject *hookrequest.Subject) ([]runtimeregistry.Handler, error) {
	if !hookrequest.IsAboutTemplates(hook) || !subject.HasClass() {
		return handlers, nil
	}
	preview, err := t.Preview(ctx, subject)
	if err != nil {
		return nil, err
	}
	if used := slices.DeleteFunc(slices.Clone(handlers), func(h runtimeregistry.Handler) bool { return !preview.Names(hook, h.Name) }); len(used) > 0 {
		return used, nil
	}
	return handlers, nil
}

// Notes returns the notes of all requests, each once.
func Notes(exchanges []Exchange) []string {
	var notes []string
	for _, exchange := range exchanges {
		notes = AddNotes(notes, exchange.Request.Notes...)
	}
	return notes
}

// AddNotes appends the notes that are new.
func AddNotes(notes []string, more ...string) []string {
	for _, note := range more {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}
