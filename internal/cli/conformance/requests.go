package conformance

import (
	"context"
	"maps"
	"slices"

	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
)

// checkInputs returns the mistakes in the user's ClusterClass before any handler is called, if a handler needs it.
// It warns of a request that no handler takes.
func (c *checker) checkInputs(ctx context.Context, handlers []handler) error {
	for _, key := range slices.Sorted(maps.Keys(c.options.Requests)) {
		if len(handlers) > 0 && !slices.ContainsFunc(handlers, func(h handler) bool { return h.hook.requestKey() == key }) {
			c.about("discovery").add(unusedRequest, "it lists no handler of %s, so the request for that hook was not sent", key)
		}
	}
	if !slices.ContainsFunc(handlers, func(h handler) bool {
		key := h.hook.requestKey()
		return hookrequest.IsAboutTemplates(key) && c.options.Requests[key] == nil
	}) {
		return nil
	}
	_, err := c.subject.Topology(ctx)
	return err
}

// request returns the request for a handler, which is the same as that of the call command.
func (c *checker) request(ctx context.Context, h handler) (request render.Request, err error) {
	given, ok := c.options.Requests[h.hook.requestKey()]
	switch {
	case h.hook.builtIn == nil && ok:
		request.Request = given
	case h.hook.builtIn == nil:
		request.Request, err = h.hook.described.Sample(c.subject.Cluster)
	case ok:
		request.Request, err = hookrequest.Convert(given, *h.hook.builtIn)
	default:
		request, err = c.target.RequestFor(ctx, *h.hook.builtIn, h.name, c.subject)
	}
	// Everything about the fake Cluster is made up, which needs no note.
	if !c.isFake {
		c.report.Notes = target.AddNotes(c.report.Notes, request.Notes...)
	}
	return request, err
}
