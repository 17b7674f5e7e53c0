package discovery

import (
	"context"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/extensionconfig"
)

// loader is the registry's only writer, on every replica. It acts on informer events without a queue,
// so that a new ExtensionConfig holds its objects as early as it can.
type loader struct {
	mode     Mode
	registry *runtimeregistry.Registry
	informer cache.Informer
	metrics  *metrics
	log      logr.Logger

	mu         sync.Mutex
	extensions map[string]*loaded
}

// loaded is what is known of one ExtensionConfig.
type loaded struct {
	// config belongs to the informer.
	config *runtimev1.ExtensionConfig
	memory memory
	// callable is true while the registry has handlers for it.
	callable bool
}

// memory is what Follow mode keeps in place of status.
type memory struct {
	// discovered is true once this process has discovered the extension; handlers are then the last it found.
	discovered bool
	handlers   []runtimeregistry.Handler
	conditions []metav1.Condition
}

func newLoader(options Options, informer cache.Informer, log logr.Logger) *loader {
	return &loader{
		mode:       options.Mode,
		registry:   options.Client.Registry(),
		informer:   informer,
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
	return l.registry.Load()
}

func (l *loader) observe(config *runtimev1.ExtensionConfig) {
	if config.DeletionTimestamp != nil {
		l.remove(config.Name)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.extensions[config.Name]
	if e == nil || e.config.UID != config.UID {
		e = &loaded{}
		l.extensions[config.Name] = e
	}
	e.config = config
	l.publish(e)
}

func (l *loader) remove(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.extensions, name)
	l.registry.Remove(name)
	l.metrics.forget(name)
}

// remember changes the memory of config. It returns false if the loader has not seen that object, or no longer has it.
func (l *loader) remember(config *runtimev1.ExtensionConfig, change func(*memory)) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.extensions[config.Name]
	if e == nil || e.config.UID != config.UID {
		return false
	}
	change(&e.memory)
	l.publish(e)
	return true
}

func (l *loader) publish(e *loaded) {
	handlers, coverage, conditions := extensionconfig.StoredHandlers(e.config), runtimeregistry.AllHooks, e.config.Status.Conditions
	if !extensionconfig.WasDiscovered(e.config) {
		coverage = runtimeregistry.NoHooks
	}
	if l.mode == Follow {
		handlers, coverage = e.memory.overlay(handlers, coverage)
		if len(e.memory.conditions) > 0 {
			conditions = e.memory.conditions
		}
	}
	l.metrics.report(e.config.Name, isDiscovered(conditions), handlers)

	extension := extensionconfig.Extension(e.config, handlers)
	extension.Coverage = excuse(e.config, coverage)
	err := l.registry.Set(extension)
	if err == nil {
		e.callable = len(handlers) > 0
		return
	}
	l.log.Error(err, "An ExtensionConfig is invalid", "name", e.config.Name)
	if !e.callable {
		// With no earlier entry to keep, it holds whatever it may have meant to select.
		err = l.registry.Set(runtimeregistry.Extension{
			Name:              e.config.Name,
			NamespaceSelector: validOrNil(extension.NamespaceSelector),
			ObjectSelector:    validOrNil(extension.ObjectSelector),
			Coverage:          excuse(e.config, runtimeregistry.NoHooks),
		})
		if err != nil {
			l.log.Error(err, "An ExtensionConfig is missing from the registry", "name", e.config.Name)
		}
	}
}

// overlay combines stored status, which speaks only for stock's hooks, with what this process found.
func (m memory) overlay(stored []runtimeregistry.Handler, coverage runtimeregistry.Coverage) ([]runtimeregistry.Handler, runtimeregistry.Coverage) {
	if !m.discovered {
		return stored, max(coverage, runtimeregistry.StockHooks)
	}
	handlers := slices.Clone(m.handlers)
	if !isDiscovered(m.conditions) {
		// The owner may have seen a new gate since we last could look.
		for _, h := range stored {
			if !slices.ContainsFunc(m.handlers, func(known runtimeregistry.Handler) bool { return known.Name == h.Name }) {
				handlers = append(handlers, h)
			}
		}
	}
	return handlers, runtimeregistry.AllHooks
}

// excuse keeps a paused or optional extension from holding objects for handlers that are not known.
func excuse(config *runtimev1.ExtensionConfig, coverage runtimeregistry.Coverage) runtimeregistry.Coverage {
	if isPaused(config) || config.Annotations[runtimev1.OptionalAnnotation] == "true" {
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
