// Command minimal is the extension that the README shows. It blocks the creation of a Cluster that has no owner label.
package main

import (
	"context"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

func requireOwner(_ context.Context, req *hooksv1.BeforeClusterCreateRequest, resp *hooksv1.BeforeClusterCreateResponse) error {
	if req.Cluster.Labels["owner"] == "" {
		resp.RetryAfterSeconds, resp.Message = 30, "add an owner label"
	}
	return nil
}

func main() {
	catalog := runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(catalog))
	srv, err := server.New(server.Options{Catalog: catalog, Addr: ":9443", CertDir: "/certs"})
	utilruntime.Must(err)
	utilruntime.Must(server.Handle(srv, "require-owner", hooksv1.BeforeClusterCreate, requireOwner, server.HandlerOptions{}))
	utilruntime.Must(srv.Start(context.Background()))
}
