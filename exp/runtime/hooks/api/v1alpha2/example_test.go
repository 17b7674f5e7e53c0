package v1alpha2_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// A handler written for v1alpha2 serves a caller that uses v1alpha1, and still gets an operationID.
func Example() {
	catalog := runtimecatalog.New()
	if err := v1alpha2.AddToCatalog(catalog); err != nil {
		log.Fatal(err)
	}
	srv, err := server.New(server.Options{Catalog: catalog})
	if err != nil {
		log.Fatal(err)
	}
	err = server.Handle(srv, "backup", v1alpha2.BeforeClusterDelete,
		func(_ context.Context, req *v1alpha2.BeforeClusterDeleteRequest, resp *v1alpha2.BeforeClusterDeleteResponse) error {
			resp.RetryAfterSeconds, resp.Reason = 30, "BackupRunning"
			resp.Message = "waiting for backup " + req.OperationID
			return nil
		}, server.HandlerOptions{})
	if err != nil {
		log.Fatal(err)
	}

	answer := httptest.NewRecorder()
	srv.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclusterdelete/backup",
		strings.NewReader(`{"cluster": {"metadata": {"uid": "1234"}}}`)))
	fmt.Println(answer.Body)
	// Output: {"status":"Success","message":"waiting for backup d4614b93d339636cd493d07287f9799e","retryAfterSeconds":30}
}

// A controller that calls a hook at v1alpha2 sets the operationID itself.
func ExampleOperationID() {
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "prod", UID: "1234"}}

	request := &v1alpha2.BeforeClusterDeleteRequest{
		Cluster:     v1alpha2.ClusterForRequest(cluster),
		OperationID: v1alpha2.OperationID(cluster.UID, "BeforeClusterDelete"),
	}

	fmt.Println(request.Cluster.Kind, request.Cluster.Name, request.OperationID)
	// Output: Cluster prod d4614b93d339636cd493d07287f9799e
}
