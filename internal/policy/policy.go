// Package policy assembles the extension that serves HookPolicies: its hook server, its webhooks and its controllers.
package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/policy/admission"
	"github.com/capi-runtime/runtime-sdk/internal/policy/controller"
	"github.com/capi-runtime/runtime-sdk/internal/policy/handler"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
	"github.com/capi-runtime/runtime-sdk/internal/policy/lookup"
)

// DefaultExtensionConfig is the name of the ExtensionConfig in config/policy.
const DefaultExtensionConfig = "runtime-sdk-policy"

// Options configures an Extension.
type Options struct {
	// Runtime holds leader election, probes, metrics and the webhook server, which is required. Scheme is filled in.
	Runtime manager.Options
	// Server says where hooks are served. Catalog is filled in.
	Server server.Options
	// ExtensionConfig is the name under which the extension is registered. The status of a policy is based on its selectors.
	ExtensionConfig string
}

// Extension is ready to Start.
type Extension struct {
	manager.Manager
	serving atomic.Bool
}

// Scheme returns the types that the extension reads and writes.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, clusterv1.AddToScheme, runtimev1.AddToScheme, policyv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// New sets up the extension. It fails if the CRDs of HookPolicy and HookRun are missing.
func New(ctx context.Context, config *rest.Config, options Options) (*Extension, error) {
	options.Runtime.Scheme, options.Runtime.Cache.DefaultTransform = Scheme(), cache.TransformStripManagedFields()
	mgr, err := manager.New(config, options.Runtime)
	if err != nil {
		return nil, err
	}
	live, err := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return nil, err
	}
	anyKind, err := dynamic.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	// Every replica answers calls, so every replica needs these watches from the start.
	for _, watched := range []client.Object{&policyv1.HookPolicy{}, &policyv1.HookRun{}, &corev1.Namespace{}} {
		if _, err := mgr.GetCache().GetInformer(ctx, watched); err != nil {
			return nil, fmt.Errorf("cannot watch what config/policy installs: %w", err)
		}
	}
	policies, objects := lookup.NewPolicies(mgr.GetCache(), live), &lookup.Objects{Client: live, Dynamic: anyKind}

	options.Server.Catalog = hookcatalog.New()
	hooks, err := server.New(options.Server)
	if err != nil {
		return nil, err
	}
	// The handlers do not depend on the policies, because upstream Cluster API rarely repeats its discovery.
	h := &handler.Handler{Cache: mgr.GetCache(), Client: live, Policies: policies, Objects: objects}
	for _, hook := range hookcall.Hooks {
		if err := hook.Serve(hooks, h.Handle); err != nil {
			return nil, err
		}
	}
	admission.Register(mgr.GetWebhookServer(), live)

	e := &Extension{Manager: mgr}
	return e, errors.Join(
		mgr.Add(hookServer{hooks, &e.serving}),
		controller.Setup(mgr, controller.Options{
			Cache: mgr.GetCache(), Client: live, Policies: policies, Objects: objects, ExtensionConfig: cmp.Or(options.ExtensionConfig, DefaultExtensionConfig),
		}),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("extension", func(*http.Request) error { return e.Ready() }),
	)
}

// Ready returns nil once hooks and webhooks are served.
func (e *Extension) Ready() error {
	if !e.serving.Load() {
		return errors.New("the watches have not synced yet")
	}
	return e.GetWebhookServer().StartedChecker()(nil)
}

// hookServer notes that the manager has started the server, which it does once the watches have synced.
type hookServer struct {
	*server.Server
	serving *atomic.Bool
}

func (s hookServer) Start(ctx context.Context) error {
	s.serving.Store(true)
	return s.Server.Start(ctx)
}
