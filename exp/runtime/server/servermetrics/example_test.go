package servermetrics_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server/servermetrics"
)

func ExampleNew() {
	registry := prometheus.NewRegistry() // With controller-runtime, use its metrics.Registry.
	metrics, err := servermetrics.New(registry)
	utilruntime.Must(err)

	catalog := runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(catalog))
	srv, err := server.New(server.Options{Catalog: catalog, Metrics: metrics})
	utilruntime.Must(err)
	utilruntime.Must(server.Handle(srv, "quota", hooksv1.BeforeClusterCreate,
		func(_ context.Context, _ *hooksv1.BeforeClusterCreateRequest, resp *hooksv1.BeforeClusterCreateResponse) error {
			resp.RetryAfterSeconds = 30
			return nil
		}, server.HandlerOptions{}))
	srv.ServeHTTP(httptest.NewRecorder(),
		httptest.NewRequest(http.MethodPost, "/hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclustercreate/quota", strings.NewReader(`{}`)))

	// A program serves this handler on a port of its own.
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.Contains(line, "_total{") || strings.Contains(line, "_count{") {
			fmt.Print(line)
		}
	}
	// Output:
	// capi_runtime_sdk_server_request_duration_seconds_count{group="hooks.runtime.cluster.x-k8s.io",handler="quota",hook="BeforeClusterCreate",version="v1alpha1"} 1
	// capi_runtime_sdk_server_requests_total{group="hooks.runtime.cluster.x-k8s.io",handler="quota",hook="BeforeClusterCreate",result="Blocked",version="v1alpha1"} 1
}
