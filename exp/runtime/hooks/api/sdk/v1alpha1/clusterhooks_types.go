package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// AfterClusterDeleteRequest is the request of the AfterClusterDelete hook.
// +kubebuilder:object:root=true
type AfterClusterDeleteRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies this hook for one Cluster. It stays the same when the hook is called again.
	// +required
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`
}

// AfterClusterDeleteResponse is the response of the AfterClusterDelete hook.
// +kubebuilder:object:root=true
type AfterClusterDeleteResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	hooks.CommonDetails       `json:",inline"`
}

// AfterClusterDelete is called after a deleted Cluster has been torn down.
func AfterClusterDelete(*AfterClusterDeleteRequest, *AfterClusterDeleteResponse) {}

func init() {
	catalogBuilder.RegisterHook(AfterClusterDelete, &runtimecatalog.HookMeta{
		Tags:    []string{"Lifecycle Hooks"},
		Summary: "Called after a deleted Cluster has been torn down.",
		Description: "The Cluster's Machines and infrastructure are gone, so whatever was reserved for it can be freed. Blocking keeps the " +
			"Cluster object, and so its name and its namespace. It is not called when a Cluster is moved.",
	})
}
