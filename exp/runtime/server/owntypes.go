package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/jsonfields"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/oldrequest"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

// HandleOwnTypes is like Handle, for a handler that was written for upstream Cluster API's server. Req and Resp are
// any structs that have the hook's JSON, such as upstream's. hook is the declaration in this SDK, such as
// v1alpha1.GeneratePatches. Interceptors see the hook's types, and the handler gets a copy in its own.
//
// As with upstream's server, the response starts empty and the handler must set its status. If it does not, the caller
// gets Failure. So it does if the response has a top-level field that the hook's lacks, which would otherwise be lost.
//
// If Req has a v1beta1 Cluster, as upstream's types do up to v1.12, the handler gets that version. If the caller sent
// v1beta2, the apiVersion of infrastructureRef and controlPlaneRef is then "<group>/", because it has no version.
//
// It is an error if Req or Resp has the name of another hook's type, or if Resp has no status.
func HandleOwnTypes[Req, Resp any](s *Server, name string, hook runtimecatalog.Hook, handle func(context.Context, *Req, *Resp), options HandlerOptions) error {
	h := &handler{name: name, options: options, readsOldCluster: hasField(reflect.TypeFor[Req](), "cluster", "spec", "topology", "class")}
	h.run = func(ctx context.Context, call Call, sent []byte) error {
		request, response := new(Req), new(Resp)
		data, err := json.Marshal(call.Request)
		if err == nil && h.readsOldCluster {
			data, err = oldrequest.Revert(data, sent)
		}
		if err == nil {
			err = json.Unmarshal(data, request)
		}
		if err != nil {
			return fmt.Errorf("the request does not fit the handler's type: %w", err)
		}
		handle(ctx, request, response)
		return copyResponse(response, call.Response)
	}
	err := errors.New("it has no function")
	if handle != nil {
		err = checkOwnTypes(s.options.Catalog, hook, reflect.TypeFor[Req](), reflect.TypeFor[Resp]())
	}
	if err == nil {
		err = s.add(hook, h)
	}
	if err != nil {
		return fmt.Errorf("handler %q: %w", name, err)
	}
	return nil
}

// checkOwnTypes finds the mistakes that the compiler finds for Handle, as far as they show in the types.
func checkOwnTypes(catalog *runtimecatalog.Catalog, hook runtimecatalog.Hook, request, response reflect.Type) error {
	definition, err := catalog.Lookup(hook)
	if err != nil {
		return fmt.Errorf("%w; for a hook of upstream Cluster API, name the one in this SDK's package exp/runtime/hooks/api/v1alpha1", err)
	}
	for _, other := range catalog.Definitions() {
		if other.Hook != definition.Hook && (request.Name() == other.Hook+"Request" || response.Name() == other.Hook+"Response") {
			return fmt.Errorf("its types are for %s, and not for %s", other.Hook, definition.Hook)
		}
	}
	if !hasField(response, "status") {
		return fmt.Errorf("%s has no field status", response)
	}
	return nil
}

// hasField reports whether a type has a field at a path of JSON names, in any case.
func hasField(t reflect.Type, path ...string) bool {
	if len(path) == 0 {
		return true
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && slices.ContainsFunc(jsonfields.Of(t), func(field jsonfields.Field) bool {
		return strings.EqualFold(field.Name, path[0]) && hasField(field.Type, path[1:]...)
	})
}

// copyResponse fills response from a handler's own type. A block or a Failure that an interceptor has set stays.
func copyResponse[Resp any](own *Resp, response hooks.Response) error {
	before := response.DeepCopyObject().(hooks.Response)
	common := response.GetCommonResponse()
	common.Status = ""
	data, err := json.Marshal(own)
	if err == nil {
		err = json.Unmarshal(data, response)
	}
	jsoncodec.Members(data, func(name string, _ []byte) {
		if !hasField(reflect.TypeOf(response), name) {
			err = fmt.Errorf("unknown field %q", name)
		}
	})
	switch {
	case err != nil:
		return fmt.Errorf("the handler's response does not fit the hook: %w", err)
	case common.Status != hooks.StatusSuccess && common.Status != hooks.StatusFailure:
		return errors.New(strings.TrimSuffix(fmt.Sprintf("the handler did not set its status to Success or Failure: %s", common.Message), ": "))
	case before.GetCommonResponse().Status == hooks.StatusFailure:
		*common = *before.GetCommonResponse()
	}
	if retry, ok := response.(hooks.RetryResponse); ok && retry.GetCommonRetryResponse().RetryAfterSeconds == 0 {
		retry.GetCommonRetryResponse().RetryAfterSeconds = before.(hooks.RetryResponse).GetCommonRetryResponse().RetryAfterSeconds
	}
	return nil
}
