package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/source"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
)

// Mode says who writes to ExtensionConfigs.
type Mode string

const (
	// Own is for one manager in a cluster that has this SDK's CRD. Its leader injects CAs and writes status.
	Own Mode = "Own"
	// Follow is for every other manager, such as one that runs next to upstream Cluster API.
	// It keeps what it discovers in memory, and writes only Events.
	Follow Mode = "Follow"
)

// Options configures discovery. Client and Mode are required.
type Options struct {
	// Client calls the Discovery hook. Its registry is the one that is filled.
	Client *runtimeclient.Client
	// Mode has no default, because two managers in Own mode would overwrite each other's status.
	Mode Mode
	// Selector limits discovery to ExtensionConfigs with matching labels, as a watch filter does.
	// The others are never called.
	Selector labels.Selector
	// Period is the time between discoveries of an unchanged extension, a minute by default.
	Period time.Duration
	// Concurrency is how many ExtensionConfigs are reconciled at once, 10 by default.
	// Waiting for an extension does not count against it.
	Concurrency int
	// Registerer gets the metrics. The default is controller-runtime's registry.
	Registerer prometheus.Registerer
}

// SetupWithManager adds discovery to mgr, with a readiness check that passes once the registry is loaded.
// It returns an error if options, or the options of its Client, are invalid.
//
// Discovery has its own scheme and cache. So mgr's scheme may have upstream Cluster API's ExtensionConfig types,
// and mgr's cache may be limited to some namespaces.
func SetupWithManager(ctx context.Context, mgr manager.Manager, options Options) error {
	if err := setup(ctx, mgr, options); err != nil {
		return fmt.Errorf("setting up extension discovery: %w", err)
	}
	return nil
}

func (o Options) validate() error {
	switch {
	case o.Client == nil || o.Client.Catalog() == nil:
		return errors.New("Options.Client is required, and must have a catalog")
	case o.Mode != Own && o.Mode != Follow:
		return fmt.Errorf("the mode is %q, and must be discovery.Own or discovery.Follow", o.Mode)
	case o.Period < 0 || o.Concurrency < 0:
		return errors.New("the period and the concurrency must not be negative")
	}
	return o.Client.Validate()
}

func setup(ctx context.Context, mgr manager.Manager, options Options) error {
	if err := options.validate(); err != nil {
		return err
	}
	kind := runtimev1.GroupVersion.WithKind("ExtensionConfig")
	if _, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version); err != nil {
		return fmt.Errorf("the ExtensionConfig CRD must be installed, and serve v1beta2: %w", err)
	}
	api, err := newCluster(mgr, options.Selector)
	if err != nil {
		return err
	}
	informer, err := api.GetCache().GetInformer(ctx, &runtimev1.ExtensionConfig{})
	if err != nil {
		return err
	}
	if options.Registerer == nil {
		options.Registerer = ctrlmetrics.Registry
	}
	r := &reconciler{
		mode:     options.Mode,
		client:   api.GetClient(),
		catalog:  options.Client.Catalog(),
		recorder: api.GetEventRecorder("runtime-sdk-discovery"),
		prober:   newProber(options.Client, cmp.Or(options.Period, time.Minute)),
		loader:   newLoader(options, informer, extensionconfig.LoadedFrom(ctx), mgr.GetLogger().WithName("discovery")),
		injector: &injector{cached: api.GetClient(), live: api.GetAPIReader()},
	}
	options.Client.OnNotFound(r.prober.rediscoverSoon)

	c, err := controller.New("extensionconfig", mgr, controller.Options{
		Reconciler:              r,
		MaxConcurrentReconciles: cmp.Or(options.Concurrency, 10),
		NeedLeaderElection:      ptr.To(options.Mode == Own),
		SkipNameValidation:      ptr.To(true),
		// The priority queue of controller-runtime v0.24 can deadlock when a busy controller stops.
		UsePriorityQueue: ptr.To(false),
	})
	if err != nil {
		return err
	}
	err = errors.Join(
		mgr.Add(api),
		mgr.Add(r.loader),
		mgr.AddReadyzCheck("extension-registry", func(*http.Request) error {
			_, err := options.Client.Registry().Snapshot()
			return err
		}),
		c.Watch(source.Func(r.prober.start)),
		c.Watch(source.Kind(api.GetCache(), &runtimev1.ExtensionConfig{}, &handler.TypedEnqueueRequestForObject[*runtimev1.ExtensionConfig]{})),
	)
	if err != nil || options.Mode == Follow {
		return err
	}
	return errors.Join(
		api.GetFieldIndexer().IndexField(ctx, &runtimev1.ExtensionConfig{}, caSecretIndex, indexByCASecret),
		c.Watch(source.Kind(api.GetCache(), secretMetadata(), handler.TypedEnqueueRequestsFromMapFunc(r.injector.usersOf))),
	)
}

func newCluster(mgr manager.Manager, selector labels.Selector) (cluster.Cluster, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(runtimev1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return cluster.New(mgr.GetConfig(), func(o *cluster.Options) {
		o.Scheme, o.HTTPClient, o.Logger = scheme, mgr.GetHTTPClient(), mgr.GetLogger()
		o.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mgr.GetRESTMapper(), nil }
		o.Cache.DefaultTransform = cache.TransformStripManagedFields()
		o.Cache.ByObject = map[client.Object]cache.ByObject{
			&runtimev1.ExtensionConfig{}: {Label: selector},
			secretMetadata():             {Transform: keepNameAndVersion},
		}
	})
}

// keepNameAndVersion drops all other metadata, because kubectl's last-applied annotation can contain a Secret's data.
func keepNameAndVersion(object any) (any, error) {
	if secret, ok := object.(*metav1.PartialObjectMetadata); ok {
		secret.ObjectMeta = metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name, ResourceVersion: secret.ResourceVersion}
	}
	return object, nil
}
