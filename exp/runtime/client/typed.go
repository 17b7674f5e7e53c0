package client

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// CallAll is CallAllExtensions with the types checked by the compiler.
func CallAll[Req hooks.Request, Resp hooks.Response](ctx context.Context, c *Client, hook func(Req, Resp), forObject metav1.Object, request Req) (Resp, error) {
	var none Resp
	call, err := c.newCall(hook, forObject)
	if err != nil {
		return none, err
	}
	response := call.hook.NewResponse().(Resp)
	if err := c.CallAllExtensions(ctx, hook, forObject, request, response); err != nil {
		return none, err
	}
	return response, nil
}

// Result is the result of calling one handler. Exactly one of Response and Err is set.
type Result[Resp hooks.Response] struct {
	// Handler is <handler>.<extension>.
	Handler string
	// Response is the handler's answer, at the caller's version.
	Response Resp
	// Err is why there is none.
	Err error
	// Ignored is true if failurePolicy Ignore skipped the handler because of Err.
	Ignored bool
	// Duration is how long the handler took.
	Duration time.Duration
}

// CallEach calls the same handlers as CallAll, and returns one result for each, in name order.
// The error is the one that CallAll would return; if it came from handlers, the results come with it.
func CallEach[Req hooks.Request, Resp hooks.Response](ctx context.Context, c *Client, hook func(Req, Resp), forObject metav1.Object, request Req) ([]Result[Resp], error) {
	call, err := c.newCall(hook, forObject)
	if err != nil {
		return nil, err
	}
	return callEach[Resp](ctx, call, request, reflect.TypeFor[Req]())
}

// CallEachByDefinition is CallEach for a hook that is chosen at run time, for example with Catalog.Find.
// request must have the type that hook.NewRequest returns. Each response has the type that hook.NewResponse returns.
func CallEachByDefinition(ctx context.Context, c *Client, hook runtimecatalog.Definition, forObject metav1.Object, request hooks.Request) ([]Result[hooks.Response], error) {
	if c.invalid != nil {
		return nil, c.invalid
	}
	definition, ok := c.options.Catalog.Find(hook.GroupVersionHook)
	if !ok {
		return nil, fmt.Errorf("hook %s is not in the client's catalog", hook.GroupVersionHook)
	}
	call, err := c.newCallByDefinition(definition, forObject)
	if err != nil {
		return nil, err
	}
	return callEach[hooks.Response](ctx, call, request, reflect.TypeOf(definition.NewRequest()))
}

func callEach[Resp hooks.Response](ctx context.Context, call *call, request hooks.Request, requestType reflect.Type) ([]Result[Resp], error) {
	if err := checkType("request", request, requestType); err != nil {
		return nil, call.wrap(err)
	}
	targets, err := call.callAll(ctx, request)
	return resultsOf[Resp](targets), call.wrap(err)
}

func resultsOf[Resp hooks.Response](targets []*target) []Result[Resp] {
	results := slices.Grow([]Result[Resp](nil), len(targets))
	for _, t := range targets {
		result := Result[Resp]{Handler: t.name, Err: t.err, Ignored: t.ignored, Duration: t.duration}
		if t.err == nil {
			result.Response = t.response.(Resp)
		}
		results = append(results, result)
	}
	return results
}
