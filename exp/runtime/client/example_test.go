package client_test

import (
	"context"
	"errors"
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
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

// exampleClient returns a client with two handlers that block BeforeClusterDelete.
func exampleClient(ctx context.Context) *runtimeclient.Client {
	catalog := runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(catalog))
	env := runtimetest.New(runtimeclient.Options{Catalog: catalog})
	for name, seconds := range map[string]int32{"backup.storage": 60, "drain.network": 10} {
		stub, err := runtimetest.NewStub(ctx, env, name, hooksv1.BeforeClusterDelete, server.HandlerOptions{})
		utilruntime.Must(err)
		response := &hooksv1.BeforeClusterDeleteResponse{}
		response.RetryAfterSeconds, response.Message = seconds, "still running"
		stub.Respond(response)
	}
	return env.Client()
}

// One call gives both the answer of each handler and their aggregate.
func ExampleAggregate() {
	ctx := context.Background()
	request := &hooksv1.BeforeClusterDeleteRequest{}
	results, err := runtimeclient.CallEach(ctx, exampleClient(ctx), hooksv1.BeforeClusterDelete, &request.Cluster, request)
	for _, result := range results {
		if result.Err == nil {
			fmt.Println(result.Handler, "blocks for", result.Response.RetryAfterSeconds, "s")
		}
	}

	summary, err := runtimeclient.Aggregate(results, err)
	utilruntime.Must(err)
	fmt.Printf("ask again in %d s (%s)\n", summary.RetryAfterSeconds, summary.Message)
	// Output:
	// backup.storage blocks for 60 s
	// drain.network blocks for 10 s
	// ask again in 10 s (backup.storage: still running; drain.network: still running)
}

// The hook's name can come from a flag or from a stored object.
func ExampleCallEachByDefinition() {
	ctx := context.Background()
	client := exampleClient(ctx)
	hook, ok := client.Catalog().Find(runtimecatalog.GroupVersionHook{Group: hooks.Group, Version: "v1alpha1", Hook: "BeforeClusterDelete"})
	if !ok {
		fmt.Println("unknown hook")
		return
	}

	results, err := runtimeclient.CallEachByDefinition(ctx, client, hook, nil, hook.NewRequest().(hooks.Request))
	utilruntime.Must(err)
	for _, result := range results {
		fmt.Printf("%s answered with a %T\n", result.Handler, result.Response)
	}
	// Output:
	// backup.storage answered with a *v1alpha1.BeforeClusterDeleteResponse
	// drain.network answered with a *v1alpha1.BeforeClusterDeleteResponse
}

func ExampleCallError_Reason() {
	client := runtimeclient.New(runtimeclient.Options{Catalog: runtimecatalog.New()})

	_, err := client.Discover(context.Background(), runtimeregistry.Extension{Name: "backup", URL: "https://127.0.0.1:9443", CABundle: []byte("not PEM")})

	if callErr, ok := errors.AsType[*runtimeclient.CallError](err); ok {
		fmt.Println(callErr.Reason())
	}
	// Output: CAInvalid
}

func ExampleClient_Validate() {
	client := runtimeclient.New(runtimeclient.Options{Catalog: runtimecatalog.New(), CertFile: "missing/tls.crt", KeyFile: "missing/tls.key"})

	fmt.Println(client.Validate())
	// Output: loading the client certificate: open missing/tls.crt: no such file or directory
}
