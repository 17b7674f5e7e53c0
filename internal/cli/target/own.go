package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/cli/ownhook"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// CallOwn calls a handler of a hook that is not built in. The client needs a hook's Go types, so this bypasses it.
func (t *Target) CallOwn(ctx context.Context, handler runtimeregistry.Handler, request *ownhook.Request) (Result, error) {
	body, err := jsoncodec.Marshal(t.WithSettings(request))
	if err != nil {
		return Result{}, err
	}
	endpoint, start := t.Transport(nil), time.Now()
	defer endpoint.Close()
	path := protocol.HandlerPath(handler.Hook.Group, handler.Hook.Version, handler.Hook.Hook, handler.Name)
	answer, fault := endpoint.Post(ctx, path, body, handler.Timeout, protocol.MaxBodyBytes)
	result := Result{Handler: handler.Name, Duration: time.Since(start)}
	if fault != nil {
		result.Err, result.Ignored = &runtimeclient.CallError{Handler: handler.Name, Err: fault}, handler.FailurePolicy == hooks.FailurePolicyIgnore
	} else {
		result.Response, result.Err = readOwn(handler.Name, answer.Body)
	}
	return result, ctx.Err()
}

type ownResponse struct {
	ownhook.Response
	hooks.CommonDetails
}

func readOwn(handler string, body []byte) (hooks.Response, error) {
	r := &ownResponse{}
	err := cmp.Or(jsoncodec.Unmarshal(body, &r.Response, protocol.MaxResponseValues), jsoncodec.CheckValueCount(body, protocol.MaxResponseValues))
	_ = jsoncodec.Unmarshal(body, &r.CommonDetails, protocol.MaxResponseValues) // a hook may give these names to other types
	r.Message, r.Reason = safetext.Clean(r.Message, protocol.MaxMessageBytes), safetext.Clean(r.Reason, protocol.MaxReasonBytes)
	r.Warnings = r.Warnings[:min(len(r.Warnings), protocol.MaxWarnings)]
	for i, warning := range r.Warnings {
		r.Warnings[i] = safetext.Clean(warning, protocol.MaxMessageBytes)
	}
	switch {
	case r.Status == hooks.StatusFailure:
		return nil, &runtimeclient.FailureError{Handler: handler, Message: r.Message, Reason: r.Reason, Warnings: r.Warnings}
	case err != nil || r.Status != hooks.StatusSuccess:
		return nil, &runtimeclient.CallError{Handler: handler, Err: cmp.Or(err, fmt.Errorf("the status is %.32q, neither Success nor Failure", r.Status))}
	case r.RetryAfterSeconds < 0:
		return nil, &runtimeclient.CallError{Handler: handler, Err: errors.New("retryAfterSeconds is negative")}
	}
	return r, nil
}
