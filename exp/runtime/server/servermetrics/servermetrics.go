// Package servermetrics exports the requests of an extension server as Prometheus metrics. It is a package of its
// own so that a program without metrics does not link Prometheus.
package servermetrics

import (
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// Metrics is a value for server.Options.Metrics. Several servers can share one.
type Metrics struct {
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

// New registers these metrics with registerer:
//
//	capi_runtime_sdk_server_requests_total{group,version,hook,handler,result}
//	capi_runtime_sdk_server_request_duration_seconds{group,version,hook,handler}
//
// The label result is a server.Result. Registering them twice with one registerer is an error.
func New(registerer prometheus.Registerer) (*Metrics, error) {
	if registerer == nil {
		return nil, errors.New("registering the extension server's metrics: the registerer is nil")
	}
	m := &Metrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "capi_runtime_sdk_server_requests_total",
			Help: "Requests that the extension server answered, by result.",
		}, []string{"group", "version", "hook", "handler", "result"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "capi_runtime_sdk_server_request_duration_seconds",
			Help: "Time from the arrival of a request until its response was ready.",
			// The last two are the default timeout and the longest one.
			Buckets: []float64{0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30},
		}, []string{"group", "version", "hook", "handler"}),
	}
	if err := errors.Join(registerer.Register(m.requests), registerer.Register(m.duration)); err != nil {
		return nil, fmt.Errorf("registering the extension server's metrics: %w", err)
	}
	return m, nil
}

// ObserveRequest implements server.Metrics.
func (m *Metrics) ObserveRequest(request server.RequestInfo) {
	hook := request.Hook
	m.requests.WithLabelValues(hook.Group, hook.Version, hook.Hook, request.Handler, string(request.Result)).Inc()
	m.duration.WithLabelValues(hook.Group, hook.Version, hook.Hook, request.Handler).Observe(request.Duration.Seconds())
}
