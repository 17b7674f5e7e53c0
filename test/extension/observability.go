package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/klog/v2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server/servermetrics"
)

// logCalls is an interceptor that logs each call at -v=2. The context's logger already names the hook, the handler
// and the Cluster.
func logCalls(ctx context.Context, call server.Call, next func(context.Context) error) error {
	start := time.Now()
	if err := next(ctx); err != nil {
		return err // The server logs it.
	}
	var retryAfterSeconds int32
	if response, canBlock := call.Response.(hooks.RetryResponse); canBlock {
		retryAfterSeconds = response.GetCommonRetryResponse().RetryAfterSeconds
	}
	klog.FromContext(ctx).V(2).Info("Handled a call",
		"status", call.Response.GetCommonResponse().Status, "retryAfterSeconds", retryAfterSeconds, "duration", time.Since(start))
	return nil
}

func newMetrics() (server.Metrics, error) {
	return servermetrics.New(prometheus.DefaultRegisterer)
}

// serveMetrics serves /metrics until ctx ends.
func serveMetrics(ctx context.Context, addr string) error {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	metricsServer := &http.Server{Addr: addr, Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	context.AfterFunc(ctx, func() { _ = metricsServer.Close() })
	if err := metricsServer.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving metrics: %w", err)
	}
	return nil
}
