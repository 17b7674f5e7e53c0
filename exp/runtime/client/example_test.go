package client_test

import (
	"context"
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/runtimetest"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// A reconciler tells four outcomes apart, and goes on after only one of them.
func ExampleCallAll() {
	ctx, catalog := context.Background(), runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(catalog))
	// A controller has runtimeclient.New and the discovery package in place of these lines.
	env := runtimetest.New(runtimeclient.Options{Catalog: catalog})
	gate, err := runtimetest.NewStub(ctx, env, "window.operations", hooksv1.BeforeClusterUpgrade, server.HandlerOptions{})
	utilruntime.Must(err)
	closed := &hooksv1.BeforeClusterUpgradeResponse{}
	closed.RetryAfterSeconds, closed.Message = 600, "upgrades start at 22:00"
	gate.Respond(closed)

	request := &hooksv1.BeforeClusterUpgradeRequest{FromKubernetesVersion: "v1.33.0", ToKubernetesVersion: "v1.34.0"}
	response, err := runtimeclient.CallAll(ctx, env.Client(), hooksv1.BeforeClusterUpgrade, &request.Cluster, request)
	switch wait, later := runtimeclient.RetryAfter(err); {
	case later:
		fmt.Println("not ready, or in backoff: requeue after", wait)
	case err != nil:
		fmt.Println("failed:", err)
	case response.RetryAfterSeconds > 0:
		fmt.Printf("blocked for %d s by %s\n", response.RetryAfterSeconds, response.Message)
	default:
		fmt.Println("passed")
	}
	// Output: blocked for 600 s by window.operations: upgrades start at 22:00
}
