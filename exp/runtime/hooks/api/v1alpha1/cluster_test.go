package v1alpha1_test

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

func ExampleClusterForRequest() {
	cluster := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{
			Name:          "prod",
			Annotations:   map[string]string{"owner": "team-a", "kubectl.kubernetes.io/last-applied-configuration": "{}"},
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl"}},
		},
		Spec:   clusterv1.ClusterSpec{Paused: new(true)},
		Status: clusterv1.ClusterStatus{Phase: "Provisioned"},
	}

	request := &hooksv1.BeforeClusterDeleteRequest{Cluster: hooksv1.ClusterForRequest(cluster)}

	sent, err := json.Marshal(request.Cluster)
	utilruntime.Must(err)
	fmt.Println(string(sent))
	fmt.Println("the original keeps", len(cluster.Annotations), "annotations")
	// Output:
	// {"kind":"Cluster","apiVersion":"cluster.x-k8s.io/v1beta2","metadata":{"name":"prod","annotations":{"owner":"team-a"}},"spec":{"paused":true}}
	// the original keeps 2 annotations
}
