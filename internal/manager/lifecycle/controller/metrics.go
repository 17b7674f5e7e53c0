package controller

import (
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// hold is what the metrics show of a Cluster that waits, besides what the gate knows.
type hold struct {
	// byAnnotation is true if an annotation blocks BeforeClusterUpgrade.
	byAnnotation, blocksRepair bool
	since                      time.Time
}

// holdMetrics reports the Clusters and Machines that are held.
type holdMetrics struct {
	clusters, machines                                 *gate.Gate[plan.Operation]
	blockedClusters, blockedMachines, longest, repairs *prometheus.Desc

	mu    sync.Mutex
	holds map[client.ObjectKey]hold
}

func newHoldMetrics(clusters, machines *gate.Gate[plan.Operation]) *holdMetrics {
	return &holdMetrics{
		holds:    map[client.ObjectKey]hold{},
		clusters: clusters, machines: machines,
		blockedMachines: prometheus.NewDesc("capi_runtime_sdk_blocked_machines",
			"Machines that a handler blocks or fails. The handler is empty if none could be called.", []string{"hook", "handler"}, nil),
		blockedClusters: prometheus.NewDesc("capi_runtime_sdk_blocked_clusters",
			"Clusters that a handler blocks or fails. The handler is empty if none could be called.", []string{"hook", "handler"}, nil),
		longest: prometheus.NewDesc("capi_runtime_sdk_longest_block_seconds",
			"How long the Cluster or Machine that has been held longest by a hook has been held.", []string{"hook"}, nil),
		repairs: prometheus.NewDesc("capi_runtime_sdk_repair_blocked_clusters",
			"Clusters with a failed or deleted Machine that cannot be repaired, because a hook holds an upgrade.", nil, nil),
	}
}

func (m *holdMetrics) set(key client.ObjectKey, h hold) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.holds[key] = h
}

func (m *holdMetrics) forget(key client.ObjectKey) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.holds, key)
}

func (m *holdMetrics) Describe(out chan<- *prometheus.Desc) {
	out <- m.blockedClusters
	out <- m.blockedMachines
	out <- m.longest
	out <- m.repairs
}

func (m *holdMetrics) Collect(out chan<- prometheus.Metric) {
	type blocker struct {
		hook    plan.Hook
		handler string
	}
	counts, longest := map[blocker]int{}, map[plan.Hook]time.Duration{}
	holds, repairs := append(m.clusters.Holds(), m.machines.Holds()...), 0
	m.mu.Lock()
	for _, h := range m.holds {
		if h.byAnnotation {
			holds = append(holds, gate.Hold[plan.Operation]{Operation: plan.Operation{Hook: plan.BeforeClusterUpgrade}, Handlers: []string{""}, Since: h.since})
		}
		if h.blocksRepair {
			repairs++
		}
	}
	m.mu.Unlock()
	out <- prometheus.MustNewConstMetric(m.repairs, prometheus.GaugeValue, float64(repairs))
	for _, hold := range holds {
		hook := hold.Operation.Hook
		longest[hook] = max(longest[hook], time.Since(hold.Since))
		for _, handler := range hold.Handlers {
			counts[blocker{hook, handler}]++
		}
	}
	for b, count := range counts {
		blocked := m.blockedClusters
		if slices.Contains(plan.MachineHooks, b.hook) {
			blocked = m.blockedMachines
		}
		out <- prometheus.MustNewConstMetric(blocked, prometheus.GaugeValue, float64(count), string(b.hook), b.handler)
	}
	for _, hook := range plan.Hooks {
		out <- prometheus.MustNewConstMetric(m.longest, prometheus.GaugeValue, longest[hook].Seconds(), string(hook))
	}
}
