// Command node-maintenance cordons Nodes that are marked for maintenance, once every extension agrees.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"example.com/node-maintenance/hooks"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
)

func main() {
	mode := flag.String("discovery", "", "Own if this is the one manager of the ExtensionConfigs, Follow if another manager is")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), discovery.Mode(*mode)); err != nil {
		klog.Exit(err)
	}
}

func run(ctx context.Context, config *rest.Config, mode discovery.Mode) error {
	catalog, err := hooks.NewCatalog()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, ctrl.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	extensions := runtimeclient.New(runtimeclient.Options{Catalog: catalog, Client: mgr.GetClient()})
	if err := errors.Join(
		discovery.SetupWithManager(ctx, mgr, discovery.Options{Client: extensions, Mode: mode}),
		ctrl.NewControllerManagedBy(mgr).For(&corev1.Node{}).Complete(&cordoner{client: mgr.GetClient(), extensions: extensions}),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
