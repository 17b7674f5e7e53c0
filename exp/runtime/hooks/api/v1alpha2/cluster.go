package v1alpha2

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

// ClusterForRequest returns a copy of cluster for the Cluster field of a request.
// It is the same as [v1alpha1.ClusterForRequest].
func ClusterForRequest(cluster *clusterv1.Cluster) clusterv1.Cluster {
	return v1alpha1.ClusterForRequest(cluster)
}
