package client

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/collectors"
)

// metrics takes label values from the catalog, the operator and fixed lists, never from an extension.
type metrics struct {
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
	ignored  *prometheus.CounterVec
	refused  *prometheus.CounterVec
	lookups  *prometheus.CounterVec

	// The number of links that use each label value, guarded by their lock.
	hosts, extensions map[string]int
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return collectors.Register(registerer, prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels))
	}
	return &metrics{
		requests: counter("capi_runtime_sdk_requests_total", "Requests sent to extensions, by HTTP code and by the status of the answer.",
			"code", "host", "group", "version", "hook", "status"),
		duration: collectors.Register(registerer, prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "capi_runtime_sdk_request_duration_seconds",
			Help:    "Time from sending a request to an extension until its answer is read.",
			Buckets: []float64{.001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 20, 30},
		}, []string{"host", "group", "version", "hook"})),
		ignored: counter("capi_runtime_sdk_ignored_errors_total", "Handlers that gave no usable answer and were skipped under failurePolicy Ignore.",
			"extension", "group", "hook"),
		refused: counter("capi_runtime_sdk_backoff_refusals_total", "Calls that were not sent because the handler was in backoff.",
			"extension", "group", "hook"),
		lookups: counter("capi_runtime_sdk_cache_lookups_total", "Lookups in the response cache, by whether they hit.",
			"group", "hook", "result"),
		hosts:      map[string]int{},
		extensions: map[string]int{},
	}
}

func (m *metrics) observe(host string, hook runtimecatalog.GroupVersionHook, code int, err error, elapsed time.Duration) {
	status := "Unknown"
	if err == nil {
		status = string(hooks.StatusSuccess)
	} else if _, ok := errors.AsType[*FailureError](err); ok {
		status = string(hooks.StatusFailure)
	}
	m.requests.WithLabelValues(codeLabel(code), host, hook.Group, hook.Version, hook.Hook, status).Inc()
	m.duration.WithLabelValues(host, hook.Group, hook.Version, hook.Hook).Observe(elapsed.Seconds())
}

func codeLabel(code int) string {
	switch {
	case code == http.StatusOK:
		return "200"
	case code == 0:
		return "<error>"
	case http.StatusText(code) == "":
		return "other"
	}
	return strconv.Itoa(code)
}

func (m *metrics) retain(extension, host string) {
	m.extensions[extension]++
	m.hosts[host]++
}

// release deletes the series that no link can write to any more.
func (m *metrics) release(extension, host string) {
	if m.extensions[extension]--; m.extensions[extension] == 0 {
		delete(m.extensions, extension)
		m.ignored.DeletePartialMatch(prometheus.Labels{"extension": extension})
		m.refused.DeletePartialMatch(prometheus.Labels{"extension": extension})
	}
	if m.hosts[host]--; m.hosts[host] == 0 {
		delete(m.hosts, host)
		m.requests.DeletePartialMatch(prometheus.Labels{"host": host})
		m.duration.DeletePartialMatch(prometheus.Labels{"host": host})
	}
}
