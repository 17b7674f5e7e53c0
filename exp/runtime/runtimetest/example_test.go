package runtimetest_test

import (
	"context"
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/runtimetest"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// A controller's test gives it the client, and decides what the extensions answer.
func ExampleNewStub() {
	ctx, catalog := context.Background(), runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(catalog))
	env := runtimetest.New(runtimeclient.Options{Catalog: catalog})

	backup, err := runtimetest.NewStub(ctx, env, "backup.storage", hooksv1.BeforeClusterDelete, server.HandlerOptions{})
	utilruntime.Must(err)
	blocked := &hooksv1.BeforeClusterDeleteResponse{}
	blocked.RetryAfterSeconds, blocked.Message = 30, "the backup is running"
	backup.Respond(blocked)

	request := &hooksv1.BeforeClusterDeleteRequest{}
	request.Cluster.Name = "prod"
	response, err := runtimeclient.CallAll(ctx, env.Client(), hooksv1.BeforeClusterDelete, &request.Cluster, request)
	utilruntime.Must(err)
	fmt.Println(response.RetryAfterSeconds, response.Message)
	fmt.Println(backup.Requests()[0].Cluster.Name)
	// Output:
	// 30 backup.storage: the backup is running
	// prod
}

// An extension's test serves its real handlers, and calls them as a controller would.
func ExampleEnv_Serve() {
	ctx, catalog := context.Background(), runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(catalog))
	srv, err := server.New(server.Options{Catalog: catalog})
	utilruntime.Must(err)
	utilruntime.Must(server.Handle(srv, "region", hooksv1.BeforeClusterCreate,
		func(_ context.Context, req *hooksv1.BeforeClusterCreateRequest, _ *hooksv1.BeforeClusterCreateResponse) error {
			return fmt.Errorf("%s is closed", req.Settings["region"])
		}, server.HandlerOptions{}))

	env := runtimetest.New(runtimeclient.Options{Catalog: catalog})
	utilruntime.Must(env.Serve(ctx, runtimeregistry.Extension{Name: "policy", Settings: map[string]string{"region": "north"}}, srv))
	_, err = runtimeclient.CallAll(ctx, env.Client(), hooksv1.BeforeClusterCreate, nil, &hooksv1.BeforeClusterCreateRequest{})
	fmt.Println(err)
	// Output: BeforeClusterCreate: region.policy failed: north is closed
}
