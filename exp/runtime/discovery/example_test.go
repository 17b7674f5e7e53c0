package discovery_test

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
)

// This is the main function of a controller that calls hooks beside upstream Cluster API. It needs a cluster to run.
func ExampleSetupWithManager() {
	ctx := signals.SetupSignalHandler()
	mgr, err := manager.New(config.GetConfigOrDie(), manager.Options{})
	utilruntime.Must(err)

	catalog := runtimecatalog.New()
	utilruntime.Must(v1alpha2.AddToCatalog(catalog))
	client := runtimeclient.New(runtimeclient.Options{Catalog: catalog, Client: mgr.GetClient()})
	utilruntime.Must(discovery.SetupWithManager(ctx, mgr, discovery.Options{Client: client, Mode: discovery.Follow}))

	// Give client to your reconcilers here.
	utilruntime.Must(mgr.Start(ctx))
}
