package target

import (
	"context"
	"errors"
	"fmt"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
)

// Preview returns the subject's topology as this extension sees it. Call Discover first.
func (t *Target) Preview(ctx context.Context, subject *hookrequest.Subject) (*render.Preview, error) {
	if subject.Cluster == nil {
		cluster, err := t.SampleCluster(ctx)
		if err != nil {
			return nil, err
		}
		subject = &hookrequest.Subject{Cluster: cluster}
	}
	topology, err := subject.Topology(ctx)
	if err != nil {
		return nil, err
	}
	extension := render.Extension{Handlers: map[string][]string{}, Call: t.callNamed}
	if !t.unnamed {
		extension.Name = t.Config.Name
	}
	for _, hook := range []string{"DiscoverVariables", "GeneratePatches", "ValidateTopology"} {
		for _, handler := range t.Serving(hook) {
			extension.Handlers[hook] = append(extension.Handlers[hook], handler.Name)
		}
	}
	return topology.Preview(extension)
}

// callNamed is a render.Caller. It does not apply failurePolicy Ignore, because a result without the patch would mislead.
func (t *Target) callNamed(ctx context.Context, hook, name string, request hooks.Request) (hooks.Response, error) {
	handler, _ := render.SplitHandler(name)
	handlers := t.Only(t.Serving(hook), handler)
	if len(handlers) == 0 {
		return nil, fmt.Errorf("%s has no handler %s of %s: runtime-sdk discover lists its handlers", t.Endpoint(), handler, hook)
	}
	results, err := t.Call(ctx, hook, handlers, request)
	if err != nil {
		return nil, err
	}
	result := results[0]
	if failure, ok := errors.AsType[*runtimeclient.FailureError](result.Err); ok {
		return nil, fmt.Errorf("%s of %s answers Failure: %s", name, hook, failure.Message)
	}
	if result.Ignored {
		return nil, fmt.Errorf("%w; its failurePolicy is Ignore, so Cluster API would go on without it", result.Err)
	}
	return result.Response, result.Err
}
