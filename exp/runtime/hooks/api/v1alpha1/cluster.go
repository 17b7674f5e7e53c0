package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/oldrequest"
	"github.com/capi-runtime/runtime-sdk/internal/kube/oldcluster"
)

// Cluster API sends a v1beta1 Cluster under this hook version up to v1.12.
func init() {
	oldrequest.Convert, oldrequest.Revert = oldcluster.ConvertRequest, oldcluster.RevertRequest
}

// ClusterForRequest returns a copy of cluster for the Cluster field of a request. The copy is what upstream Cluster API
// sends: it has a kind and an apiVersion, and no status, managed fields or last-applied annotation.
func ClusterForRequest(cluster *clusterv1.Cluster) clusterv1.Cluster {
	trimmed := clusterv1.Cluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterKind},
		ObjectMeta: cluster.ObjectMeta,
		Spec:       cluster.Spec,
	}
	trimmed.ManagedFields = nil
	sent := trimmed.DeepCopy()
	delete(sent.Annotations, corev1.LastAppliedConfigAnnotation)
	return *sent
}
