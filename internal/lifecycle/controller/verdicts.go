package controller

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
)

// verdicts holds the standing verdicts, and reports them as metrics.
type verdicts struct {
	blocked, longest *prometheus.Desc

	mu        sync.Mutex
	byCluster map[client.ObjectKey]verdict
}

func newVerdicts() *verdicts {
	return &verdicts{
		blocked: prometheus.NewDesc("capi_runtime_sdk_blocked_clusters",
			"Clusters that a handler blocks or fails. The handler is empty if none could be called.", []string{"hook", "handler"}, nil),
		longest: prometheus.NewDesc("capi_runtime_sdk_longest_block_seconds",
			"How long the Cluster that has been held longest by a hook has been held.", []string{"hook"}, nil),
		byCluster: map[client.ObjectKey]verdict{},
	}
}

func (vs *verdicts) get(key client.ObjectKey) verdict {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	return vs.byCluster[key]
}

func (vs *verdicts) has(key client.ObjectKey) bool { return vs.get(key).question.operation.Exists() }

func (vs *verdicts) put(key client.ObjectKey, v verdict) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	vs.byCluster[key] = v
}

func (vs *verdicts) forget(key client.ObjectKey) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	delete(vs.byCluster, key)
}

func (vs *verdicts) keys() []client.ObjectKey {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	return slices.Collect(maps.Keys(vs.byCluster))
}

func (vs *verdicts) Describe(out chan<- *prometheus.Desc) {
	out <- vs.blocked
	out <- vs.longest
}

func (vs *verdicts) Collect(out chan<- prometheus.Metric) {
	type holder struct{ hook, handler string }
	counts, longest := map[holder]int{}, map[machine.Hook]time.Duration{}
	vs.mu.Lock()
	for _, v := range vs.byCluster {
		hook := v.question.operation.Hook
		for _, handler := range v.holders {
			counts[holder{string(hook), handler}]++
			longest[hook] = max(longest[hook], time.Since(v.since))
		}
	}
	vs.mu.Unlock()
	for h, count := range counts {
		out <- prometheus.MustNewConstMetric(vs.blocked, prometheus.GaugeValue, float64(count), h.hook, h.handler)
	}
	for _, hook := range machine.Hooks {
		out <- prometheus.MustNewConstMetric(vs.longest, prometheus.GaugeValue, longest[hook].Seconds(), string(hook))
	}
}
