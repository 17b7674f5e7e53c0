package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/go-logr/logr/funcr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

func ExampleHandle() {
	catalog := runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(catalog))
	srv, err := server.New(server.Options{Catalog: catalog, CertDir: "/certs"})
	utilruntime.Must(err)
	utilruntime.Must(server.Handle(srv, "quota", hooksv1.BeforeClusterCreate,
		func(_ context.Context, req *hooksv1.BeforeClusterCreateRequest, resp *hooksv1.BeforeClusterCreateResponse) error {
			resp.RetryAfterSeconds, resp.Message = 30, "no quota left for "+req.Cluster.Name
			return nil
		}, server.HandlerOptions{}))

	// A program calls srv.Start(ctx) here. The server is an http.Handler too.
	answer := httptest.NewRecorder()
	srv.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclustercreate/quota",
		strings.NewReader(`{"cluster": {"metadata": {"name": "prod"}}}`)))
	fmt.Println(answer.Body)
	// Output: {"status":"Success","message":"no quota left for prod","retryAfterSeconds":30}
}

func ExampleHandleOwnTypes() {
	// These stand for the types and the handler of an existing extension, such as upstream's types.
	type request struct {
		Settings map[string]string `json:"settings"`
	}
	type response struct {
		Status string `json:"status"`
	}
	existing := func(_ context.Context, req *request, resp *response) {
		if req.Settings["quota"] == "" {
			return
		}
		resp.Status = "Success"
	}

	srv := newServer(server.Options{})
	utilruntime.Must(server.HandleOwnTypes(srv, "quota", hooksv1.BeforeClusterCreate, existing, server.HandlerOptions{}))

	fmt.Println(callQuota(context.Background(), srv, `{"settings": {"quota": "3"}}`))
	fmt.Println(callQuota(context.Background(), srv, `{}`))
	// Output:
	// {"status":"Success","retryAfterSeconds":0}
	// {"status":"Failure","message":"the handler did not set its status to Success or Failure","retryAfterSeconds":0}
}

// A handler's context has a logger, and the server logs the error that a handler returns.
func ExampleHandle_logging() {
	srv := newServer(server.Options{})
	utilruntime.Must(server.Handle(srv, "quota", hooksv1.BeforeClusterCreate,
		func(ctx context.Context, _ *hooksv1.BeforeClusterCreateRequest, _ *hooksv1.BeforeClusterCreateResponse) error {
			klog.FromContext(ctx).Info("Checking the quota")
			return errors.New("the quota service is down")
		}, server.HandlerOptions{}))

	// A program passes this context to srv.Start. Without a logger in it, the server uses klog.
	ctx := klog.NewContext(context.Background(), funcr.New(func(_, line string) { fmt.Println(line) }, funcr.Options{}))
	callQuota(ctx, srv, `{"cluster": {"metadata": {"name": "prod"}}}`)
	// Output:
	// "level"=0 "msg"="Checking the quota" "hook"="BeforeClusterCreate" "handler"="quota" "Cluster"={"name"="prod"}
	// "msg"="Handler returned an error" "error"="the quota service is down" "hook"="BeforeClusterCreate" "handler"="quota" "Cluster"={"name"="prod"}
}

// This interceptor blocks every hook that can block while the ExtensionConfig has the setting "freeze".
func ExampleServer_Use() {
	srv := newServer(server.Options{})
	srv.Use(func(ctx context.Context, call server.Call, next func(context.Context) error) error {
		reason, frozen := call.Request.GetCommonRequest().Settings["freeze"]
		if response, canBlock := call.Response.(hooks.RetryResponse); frozen && canBlock {
			response.GetCommonRetryResponse().RetryAfterSeconds = 60
			response.GetCommonResponse().Message = call.Hook.Hook + " is frozen: " + reason
			return nil
		}
		return next(ctx)
	})
	utilruntime.Must(server.Handle(srv, "quota", hooksv1.BeforeClusterCreate, passes, server.HandlerOptions{}))

	fmt.Println(callQuota(context.Background(), srv, `{}`))
	fmt.Println(callQuota(context.Background(), srv, `{"settings": {"freeze": "holidays"}}`))
	// Output:
	// {"status":"Success","retryAfterSeconds":0}
	// {"status":"Success","message":"BeforeClusterCreate is frozen: holidays","retryAfterSeconds":60}
}

// A request that does not fit in memory gets Failure, so the caller does not skip the handler.
func ExampleOptions_maxRequestMemory() {
	srv := newServer(server.Options{MaxRequestMemory: 4 << 20})
	utilruntime.Must(server.Handle(srv, "quota", hooksv1.BeforeClusterCreate, passes, server.HandlerOptions{}))

	fmt.Println(callQuota(context.Background(), srv, `{"settings": {"large": "`+strings.Repeat("x", 2<<20)+`"}}`))
	// Output: {"status":"Failure","message":"the request needs about 2.0 MiB of memory, and the extension allows 1.0 MiB: send a smaller request, or raise its server.Options.MaxRequestMemory"}
}

func newServer(options server.Options) *server.Server {
	options.Catalog = runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(options.Catalog))
	srv, err := server.New(options)
	utilruntime.Must(err)
	return srv
}

func callQuota(ctx context.Context, srv *server.Server, request string) string {
	response := httptest.NewRecorder()
	srv.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost,
		"/hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclustercreate/quota", strings.NewReader(request)))
	return response.Body.String()
}
