// Package manager assembles the controller-manager: discovery, the lifecycle controller and the webhooks.
package manager

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/kube/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/manager/configwebhook"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/admission"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/audit"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/controller"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
)

// Options configures a Manager.
type Options struct {
	// Runtime holds leader election, probes, metrics and the webhook server, which may be nil. Scheme is filled in.
	Runtime ctrlmanager.Options
	// Client holds the client certificate, dialer and timeout for calls. The rest is filled in.
	Client runtimeclient.Options
	// Disabled is true when the RuntimeSDK feature gate is off: only the webhooks run.
	Disabled bool

	WatchFilter                                    string
	RediscoveryPeriod                              time.Duration
	ExtensionConfigConcurrency, ClusterConcurrency int
	// ExtensionConcurrency bounds the lifecycle calls in flight to each extension. Zero means the default.
	ExtensionConcurrency int
	// ExtraAPIGroups are the groups of control planes and infrastructure that an operator has added to the webhooks.
	ExtraAPIGroups []string
}

// Manager is a controller-manager that is ready to Start.
type Manager struct {
	ctrlmanager.Manager
	checks []healthz.Checker
}

// New waits for the ExtensionConfig CRD, picks the mode from it, and sets up the controllers and webhooks.
func New(ctx context.Context, config *rest.Config, options Options) (*Manager, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, clusterv1.AddToScheme, runtimev1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	options.Runtime.Scheme, options.Runtime.Cache.DefaultTransform = scheme, cache.TransformStripManagedFields()
	mgr, err := ctrlmanager.New(config, options.Runtime)
	if err != nil {
		return nil, err
	}
	live, err := client.New(config, client.Options{Scheme: scheme, Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return nil, err
	}
	// With a stale label, a namespace selector would skip a gate. So the client has no cache of namespaces.
	options.Client.Catalog, options.Client.Client = hookcatalog.New(), gate.NamespaceReader(live)
	// Each client gets a registry of its own.
	hooks, audited := runtimeclient.New(options.Client), runtimeclient.New(options.Client)

	m := &Manager{Manager: mgr}
	filter := objects.Filter{WatchFilter: options.WatchFilter, Groups: options.ExtraAPIGroups}
	scheduler := gate.NewScheduler(cmp.Or(options.ExtensionConcurrency, gate.DefaultExtensionConcurrency))
	clusters := objects.NewClusterIndex(mgr)
	events := kubeevents.NewSender(live, "runtime-sdk-lifecycle")
	auditor, err := audit.New(audited, scheduler, events, ctrlmetrics.Registry)
	if err != nil {
		return nil, err
	}
	var registryCheck *gate.RegistryCheck
	if options.Disabled {
		mgr.GetLogger().Info("The feature gate RuntimeSDK is off, so no controller runs")
	} else {
		ownership, err := m.readOwnership(ctx)
		if err != nil {
			return nil, err
		}
		filter.Follow = ownership.Upstream
		selector := extensionSelector(options.WatchFilter, ownership)
		m.checks = append(m.checks, func(*http.Request) error {
			_, err := hooks.Registry().Snapshot()
			return err
		})
		loaded := &extensionconfig.Loaded{Audited: audited.Registry()}
		registryCheck = gate.NewRegistryCheck(live, selector, loaded)
		if err := errors.Join(
			discovery.SetupWithManager(extensionconfig.WithLoaded(ctx, loaded), mgr, discovery.Options{
				Client: hooks, Mode: modeOf(ownership), Selector: selector,
				Period: options.RediscoveryPeriod, Concurrency: options.ExtensionConfigConcurrency,
			}),
			mgr.Add(clusters),
			controller.Setup(mgr, controller.Options{
				Filter: filter, Client: live, Clusters: clusters, Hooks: hooks, RegistryCheck: registryCheck, Events: events,
				Scheduler: scheduler, Auditor: auditor,
				Concurrency: options.ClusterConcurrency, Registerer: ctrlmetrics.Registry,
			}),
		); err != nil {
			return nil, err
		}
	}
	if options.Runtime.WebhookServer != nil {
		server := mgr.GetWebhookServer()
		(&configwebhook.Validator{Disabled: options.Disabled, Hooks: hooks}).Register(server, scheme)
		(&admission.Webhooks{
			Disabled: options.Disabled, Filter: filter, Client: live, Clusters: clusters, Hooks: hooks,
			RegistryCheck: registryCheck, Scheduler: scheduler, Events: events, Auditor: auditor,
		}).Register(server)
		m.checks = append(m.checks, server.StartedChecker())
	}
	return m, errors.Join(
		mgr.Add(events),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("manager", func(*http.Request) error { return m.Ready() }),
	)
}

// Ready returns nil once the registry is loaded and the webhooks answer.
func (m *Manager) Ready() error {
	for _, check := range m.checks {
		if err := check(nil); err != nil {
			return err
		}
	}
	return nil
}

func extensionSelector(watchFilter string, ownership extensionconfig.Ownership) labels.Selector {
	required := labels.Set{}
	if watchFilter != "" {
		required[clusterv1.WatchLabel] = watchFilter
	}
	if ownership.OptIn {
		required[runtimev1.LifecycleHooksLabel] = runtimev1.LifecycleHooksEnabled
	}
	return required.AsSelector()
}
