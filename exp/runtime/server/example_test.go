package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

func ExampleHandle() {
	catalog := runtimecatalog.New()
	utilruntime.Must(hooksv1.AddToCatalog(catalog))
	srv, err := server.New(server.Options{Catalog: catalog, CertDir: "/certs"})
	utilruntime.Must(err)
	utilruntime.Must(server.Handle(srv, "quota", hooksv1.BeforeClusterCreate,
		func(_ context.Context, req *hooksv1.BeforeClusterCreateRequest, resp *hooksv1.BeforeClusterCreateResponse) error {
			resp.RetryAfterSeconds, resp.Message = 30, "no quota left for "+req.Cluster.Name
			return nil
		}, server.HandlerOptions{}))

	// A program calls srv.Start(ctx) here. The server is an http.Handler too.
	answer := httptest.NewRecorder()
	srv.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclustercreate/quota",
		strings.NewReader(`{"cluster": {"metadata": {"name": "prod"}}}`)))
	fmt.Println(answer.Body)
	// Output: {"status":"Success","message":"no quota left for prod","retryAfterSeconds":30}
}
