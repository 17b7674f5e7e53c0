// Command controller is an example of a controller that calls a hook. It runs beside the manager that owns ExtensionConfigs.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	runtimehooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

var (
	catalog = runtimecatalog.New()
	scheme  = runtime.NewScheme()
)

func init() {
	_ = runtimehooksv1.AddToCatalog(catalog)
	_ = clusterv1.AddToScheme(scheme)
}

func main() {
	flag.Parse() // controller-runtime adds --kubeconfig
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	runtimeClient := runtimeclient.New(runtimeclient.Options{
		Catalog:  catalog,
		Registry: runtimeregistry.New(),
		Client:   mgr.GetClient(),
	})
	if err := discovery.SetupWithManager(ctx, mgr, discovery.Options{Client: runtimeClient, Mode: discovery.Follow}); err != nil {
		return err
	}
	reconciler := &ClusterReconciler{Client: mgr.GetClient(), RuntimeClient: runtimeClient}
	if err := ctrl.NewControllerManagedBy(mgr).For(&clusterv1.Cluster{}).Complete(reconciler); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
