// Package manager assembles the controller-manager: discovery, the lifecycle controller and the webhooks.
package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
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
	"github.com/capi-runtime/runtime-sdk/internal/configwebhook"
	"github.com/capi-runtime/runtime-sdk/internal/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/admission"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/controller"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

const (
	crdName = "extensionconfigs.runtime.cluster.x-k8s.io"
	// ownedLabel is on our CRD and not on stock's.
	ownedLabel = objects.Group + "/owned"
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
}

// Manager is a controller-manager that is ready to Start.
type Manager struct {
	ctrlmanager.Manager
	checks []healthz.Checker
}

// New waits for the ExtensionConfig CRD, picks the mode from it, and wires everything up.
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
	// Namespaces are read live: with a stale label, a selector would skip a gate.
	options.Client.Catalog, options.Client.Client = hookcatalog.New(), live
	hooks := runtimeclient.New(options.Client)

	m := &Manager{Manager: mgr}
	filter := objects.Filter{WatchFilter: options.WatchFilter}
	if options.Disabled {
		mgr.GetLogger().Info("The feature gate RuntimeSDK is off, so no controller runs")
	} else {
		mode, err := m.pickMode(ctx)
		if err != nil {
			return nil, err
		}
		filter.Follow = mode == discovery.Follow
		m.checks = append(m.checks, func(*http.Request) error {
			_, err := hooks.Registry().Snapshot()
			return err
		})
		if err := errors.Join(
			discovery.SetupWithManager(ctx, mgr, discovery.Options{
				Client: hooks, Mode: mode, Selector: extensionSelector(filter),
				Period: options.RediscoveryPeriod, Concurrency: options.ExtensionConfigConcurrency,
			}),
			controller.Setup(mgr, controller.Options{
				Filter: filter, Extensions: extensionSelector(filter), Client: live, Hooks: hooks,
				Concurrency: options.ClusterConcurrency, Registerer: ctrlmetrics.Registry,
			}),
		); err != nil {
			return nil, err
		}
	}
	if options.Runtime.WebhookServer != nil {
		server := mgr.GetWebhookServer()
		(&configwebhook.Validator{Disabled: options.Disabled, Hooks: hooks}).Register(server, scheme)
		(&admission.Webhooks{Disabled: options.Disabled, Filter: filter, Client: live, Hooks: hooks}).Register(server)
		m.checks = append(m.checks, server.StartedChecker())
	}
	return m, errors.Join(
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

func (m *Manager) pickMode(ctx context.Context) (discovery.Mode, error) {
	crd, told := &apiextensionsv1.CustomResourceDefinition{}, false
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		err := m.GetAPIReader().Get(ctx, client.ObjectKey{Name: crdName}, crd)
		if apierrors.IsNotFound(err) && !told {
			told = true
			m.GetLogger().Info("Waiting for the ExtensionConfig CRD: install Cluster API, or apply config/standalone", "name", crdName)
		}
		return err == nil && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established), client.IgnoreNotFound(err)
	})
	if err != nil {
		return "", fmt.Errorf("reading the CRD %s: %w", crdName, err)
	}
	mode := discovery.Follow
	if crd.Labels[ownedLabel] == "true" {
		mode = discovery.Own
	}
	m.GetLogger().Info("Picked the mode from the ExtensionConfig CRD", "mode", mode)
	return mode, nil
}

func extensionSelector(filter objects.Filter) labels.Selector {
	required := labels.Set{}
	if filter.WatchFilter != "" {
		required[clusterv1.WatchLabel] = filter.WatchFilter
	}
	// Extensions that were written for stock assume a topology, so each has to opt in.
	if filter.Follow {
		required[objects.OptInLabel] = objects.OptInValue
	}
	return required.AsSelector()
}
