package client

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// Result is what came of calling one handler. Exactly one of Response and Err is set.
type Result[Resp hooks.Response] struct {
	// Handler is <handler>.<extension>.
	Handler string
	// Response is the handler's answer, at the caller's version.
	Response Resp
	// Err is why there is none.
	Err error
	// Ignored is true if failurePolicy Ignore excuses Err.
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
	if err := checkArguments(hook, request, call.hook.NewResponse()); err != nil {
		return nil, call.wrap(err)
	}
	targets, err := call.callAll(ctx, request)
	var results []Result[Resp]
	for _, t := range targets {
		result := Result[Resp]{Handler: t.name, Err: t.err, Ignored: t.ignored, Duration: t.duration}
		if t.err == nil {
			result.Response = t.response.(Resp)
		}
		results = append(results, result)
	}
	return results, call.wrap(err)
}
