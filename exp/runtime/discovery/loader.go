package discovery

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
)

// loader is the registry's only writer, and runs on every replica. It handles informer events without a queue,
// so that a new ExtensionConfig takes effect as early as possible.
type loader struct {
	mode     Mode
	registry *runtimeregistry.Registry
	informer cache.Informer
	versions *extensionconfig.Loaded
	metrics  *metrics
	log      logr.Logger

	mu         sync.Mutex
	extensions map[string]*loaded
}

// loaded is the loader's state for one ExtensionConfig.
type loaded struct {
	// config belongs to the informer.
	config *runtimev1.ExtensionConfig
	memory memory
	// addressGeneration is the generation in which the address changed, until the status has a successful discovery
	// of that generation or a later one. It covers what status.endpoint does not show: the URL's query, and the
	// status that upstream Cluster API writes, which has no endpoint.
	addressGeneration int64
	// callableURL is the address of the registry's entry, if that entry has handlers.
	callableURL string
}

// memory is what Follow mode keeps instead of writing status.
type memory struct {
	// discovered is true once this process has discovered the extension at its current address.
	discovered bool
	// handlers come from the last successful discovery, and stored are those that the status listed at that time.
	handlers, stored []runtimeregistry.Handler
	conditions       []metav1.Condition
}

func newLoader(options Options, informer cache.Informer, versions *extensionconfig.Loaded, log logr.Logger) *loader {
	return &loader{
		mode:       options.Mode,
		registry:   options.Client.Registry(),
		informer:   informer,
		versions:   versions,
		metrics:    newMetrics(options.Registerer, options.Client.Catalog()),
		log:        log,
		extensions: map[string]*loaded{},
	}
}

func (*loader) NeedLeaderElection() bool { return false }

func (l *loader) Start(ctx context.Context) error {
	registration, err := l.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { l.observe(object.(*runtimev1.ExtensionConfig)) },
		UpdateFunc: func(_, object any) { l.observe(object.(*runtimev1.ExtensionConfig)) },
		DeleteFunc: func(object any) {
			if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
				l.remove(name.Name)
			}
		},
	})
	if err != nil || !toolscache.WaitForCacheSync(ctx.Done(), registration.HasSynced) {
		return err
	}
	if audited := l.versions.Audited; audited != nil {
		err = audited.Load()
	}
	return errors.Join(err, l.registry.Load())
}

func (l *loader) observe(config *runtimev1.ExtensionConfig) {
	if config.DeletionTimestamp != nil {
		l.remove(config.Name)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.extensions[config.Name]
	discovered := meta.FindStatusCondition(config.Status.Conditions, runtimev1.DiscoveredCondition)
	switch {
	case e == nil || e.config.UID != config.UID:
		e = &loaded{}
		l.extensions[config.Name] = e
		// The spec is newer than the status, and nothing tells whether its address is among the changes.
		if config.Status.Endpoint == "" && discovered != nil && discovered.ObservedGeneration > 0 && discovered.ObservedGeneration < config.Generation {
			e.addressGeneration = config.Generation
		}
	case !sameAddress(e.config, config):
		e.addressGeneration, e.memory.discovered = config.Generation, false
	}
	if discovered != nil && discovered.Status == metav1.ConditionTrue && discovered.ObservedGeneration >= e.addressGeneration {
		e.addressGeneration = 0
	}
	e.config = config
	l.publish(e)
	l.versions.Set(config.Name, config.ResourceVersion)
}

func (l *loader) remove(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.extensions, name)
	l.registry.Remove(name)
	l.removeAudited(name)
	l.versions.Set(name, "")
	l.metrics.forget(name)
}

func (l *loader) removeAudited(name string) {
	if l.versions.Audited != nil {
		l.versions.Audited.Remove(name)
	}
}

// remember changes the memory of config. It returns false if the loader does not have that object with that address.
func (l *loader) remember(config *runtimev1.ExtensionConfig, change func(*memory)) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.extensions[config.Name]
	if e == nil || e.config.UID != config.UID || !sameAddress(e.config, config) {
		return false
	}
	change(&e.memory)
	l.publish(e)
	return true
}

func sameAddress(a, b *runtimev1.ExtensionConfig) bool {
	return extensionconfig.URL(a.Spec.ClientConfig) == extensionconfig.URL(b.Spec.ClientConfig)
}

// publish writes an ExtensionConfig to the registry and the metrics.
func (l *loader) publish(e *loaded) {
	handlers, coverage, conditions := extensionconfig.StoredHandlers(e.config), runtimeregistry.AllHooks, e.config.Status.Conditions
	if !extensionconfig.WasDiscovered(e.config) || extensionconfig.AddressChanged(e.config) || e.addressGeneration > 0 {
		coverage = runtimeregistry.NoHooks
	}
	if l.mode == Follow {
		handlers, coverage = e.memory.merge(handlers, coverage)
		if len(e.memory.conditions) > 0 {
			conditions = e.memory.conditions
		}
	}
	l.metrics.report(e.config.Name, isDiscovered(conditions), handlers)

	extension := extensionconfig.Extension(e.config, handlers)
	if audited := l.versions.Audited; audited != nil && extensionconfig.IsAudited(e.config) {
		e.callableURL = ""
		l.registry.Remove(e.config.Name)
		_ = audited.Set(extension) // the Discovered condition reports an invalid config
		return
	}
	l.removeAudited(e.config.Name)
	extension.Coverage = effectiveCoverage(e.config, coverage)
	err := l.registry.Set(extension)
	if err == nil {
		if e.callableURL = ""; len(handlers) > 0 {
			e.callableURL = extension.URL
		}
		return
	}
	l.log.Error(err, "An ExtensionConfig is invalid", "name", e.config.Name)
	if e.callableURL == "" || e.callableURL != extension.URL && extension.Coverage != runtimeregistry.AllHooks {
		// There is no earlier entry for this address to keep. Hold every object that the config may be meant to select.
		e.callableURL = ""
		err = l.registry.Set(runtimeregistry.Extension{
			Name:              e.config.Name,
			NamespaceSelector: validOrNil(extension.NamespaceSelector),
			ObjectSelector:    validOrNil(extension.ObjectSelector),
			Coverage:          effectiveCoverage(e.config, runtimeregistry.NoHooks),
		})
		if err != nil {
			l.log.Error(err, "An ExtensionConfig is missing from the registry", "name", e.config.Name)
		}
	}
}

// merge combines what this process has discovered with the stored status, which lists only upstream Cluster API's hooks.
func (m memory) merge(stored []runtimeregistry.Handler, coverage runtimeregistry.Coverage) ([]runtimeregistry.Handler, runtimeregistry.Coverage) {
	isCurrent := m.discovered && isDiscovered(m.conditions)
	handlers := slices.Clone(m.handlers)
	for _, h := range stored {
		// The owner of the status may have found a handler since this process last asked the extension.
		mayBeNew := !isCurrent || !slices.Contains(m.stored, h)
		if mayBeNew && !slices.ContainsFunc(m.handlers, func(known runtimeregistry.Handler) bool { return known.Name == h.Name }) {
			handlers = append(handlers, h)
		}
	}
	if m.discovered {
		return handlers, runtimeregistry.AllHooks
	}
	return handlers, max(coverage, runtimeregistry.StockHooks)
}

// effectiveCoverage returns AllHooks for a paused or optional extension, so that no call waits for its discovery.
func effectiveCoverage(config *runtimev1.ExtensionConfig, coverage runtimeregistry.Coverage) runtimeregistry.Coverage {
	if !extensionconfig.IsAwaited(config) {
		return runtimeregistry.AllHooks
	}
	return coverage
}

func validOrNil(selector *metav1.LabelSelector) *metav1.LabelSelector {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		return nil
	}
	return selector
}
