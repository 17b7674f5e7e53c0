// Package collectors registers Prometheus collectors that several parts of one process may share.
package collectors

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/klog/v2"
)

// Register returns collector, or the equal one that was registered before it.
// A conflict with another library's metric is only logged, because a missing metric should not stop a controller.
func Register[C prometheus.Collector](registerer prometheus.Registerer, collector C) C {
	err := registerer.Register(collector)
	if already, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if existing, ok := already.ExistingCollector.(C); ok {
			return existing
		}
	}
	if err != nil {
		klog.Background().Error(err, "Failed to register a Runtime SDK metric")
	}
	return collector
}
