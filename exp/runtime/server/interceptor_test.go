package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

type traceKey struct{}

func TestInterceptorsWrapTheHandlerInOrder(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, func(ctx context.Context, _ *v2.BeforeBackupRequest, resp *v2.BeforeBackupResponse) error {
		resp.Message = fmt.Sprint(ctx.Value(traceKey{}), " handler")
		return nil
	})
	tracing := func(name string) server.Interceptor {
		return func(ctx context.Context, call server.Call, next func(context.Context) error) error {
			trace, _ := ctx.Value(traceKey{}).(string)
			err := next(context.WithValue(ctx, traceKey{}, trace+name))
			call.Response.GetCommonResponse().Message += " " + name
			return err
		}
	}
	r.Use(tracing("a"), nil, tracing("b"))
	r.Use(tracing("c"))

	r.Expect(r.post(backupPath, `{}`)).To(answer(`{"status":"Success","message":"abc handler c b a","retryAfterSeconds":0}`))
}

func TestAnInterceptorDecidesTheResponse(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, func(context.Context, *v2.BeforeBackupRequest, *v2.BeforeBackupResponse) error {
		return errors.New("from the handler")
	})
	r.Use(func(ctx context.Context, call server.Call, next func(context.Context) error) error {
		switch call.Request.(*v2.BeforeBackupRequest).Volume {
		case "refuses":
			return fmt.Errorf("%s at %s, called by %s", call.Handler, call.Hook.Version, call.Header.Get("User-Agent"))
		case "blocks":
			call.Response.(*v2.BeforeBackupResponse).RetryAfterSeconds = 5
			return nil
		case "panics":
			panic("secret")
		}
		return fmt.Errorf("wrapped: %w", next(ctx))
	})

	r.Expect(r.post(backupPath, `{}`)).To(refusal(http.StatusOK, "wrapped: from the handler"))
	r.Expect(r.post("/test.example.com/v1/beforebackup/h", `{"disk":"refuses"}`)).To(refusal(http.StatusOK, "h at v2, called by Go-http-client"))
	r.Expect(r.post(backupPath, `{"volume":"blocks"}`)).To(answer(`{"status":"Success","retryAfterSeconds":5}`))
	r.Expect(r.post(backupPath, `{"volume":"panics"}`)).To(refusal(http.StatusInternalServerError, "panicked"))
	r.Expect(r.post(upstreamPath+"/discovery", ``)).To(answer(`{"status":"Success"}`))
}
