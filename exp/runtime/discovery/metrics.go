package discovery

import (
	"maps"

	"github.com/prometheus/client_golang/prometheus"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/collectors"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// metrics mirrors the conditions, on every replica and in both modes. The loader's lock guards it.
type metrics struct {
	catalog                             *runtimecatalog.Catalog
	discovered, unsupported, deprecated *prometheus.GaugeVec
	// deprecatedHooks remembers each extension's series of that metric, to delete them by name.
	deprecatedHooks map[string]map[runtimecatalog.GroupVersionHook]int
}

func newMetrics(registerer prometheus.Registerer, catalog *runtimecatalog.Catalog) *metrics {
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return collectors.Register(registerer, prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels))
	}
	return &metrics{
		catalog:         catalog,
		discovered:      gauge("capi_runtime_sdk_extension_discovered", "1 if the last discovery of an extension worked, else 0.", "extension"),
		unsupported:     gauge("capi_runtime_sdk_unsupported_handlers", "Handlers whose hook or version this program lacks.", "extension"),
		deprecated:      gauge("capi_runtime_sdk_deprecated_handlers", "Handlers that use a deprecated version of a hook.", "extension", "group", "version", "hook"),
		deprecatedHooks: map[string]map[runtimecatalog.GroupVersionHook]int{},
	}
}

func (m *metrics) report(extension string, discovered bool, handlers []runtimeregistry.Handler) {
	value := 0.0
	if discovered {
		value = 1
	}
	m.discovered.WithLabelValues(extension).Set(value)
	m.unsupported.WithLabelValues(extension).Set(float64(len(unsupported(m.catalog, handlers))))

	counts := map[runtimecatalog.GroupVersionHook]int{}
	for _, h := range handlers {
		if d, ok := m.catalog.Find(h.Hook); ok && d.Meta.Deprecation != nil {
			counts[d.GroupVersionHook]++
		}
	}
	if maps.Equal(counts, m.deprecatedHooks[extension]) {
		return
	}
	m.forgetDeprecated(extension)
	m.deprecatedHooks[extension] = counts
	for hook, count := range counts {
		m.deprecated.WithLabelValues(extension, hook.Group, hook.Version, hook.Hook).Set(float64(count))
	}
}

func (m *metrics) forget(extension string) {
	m.discovered.DeleteLabelValues(extension)
	m.unsupported.DeleteLabelValues(extension)
	m.forgetDeprecated(extension)
}

func (m *metrics) forgetDeprecated(extension string) {
	for hook := range m.deprecatedHooks[extension] {
		m.deprecated.DeleteLabelValues(extension, hook.Group, hook.Version, hook.Hook)
	}
	delete(m.deprecatedHooks, extension)
}
