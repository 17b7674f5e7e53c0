package oldcluster

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // Converting the deprecated version is the purpose.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// RevertRequest returns the JSON of a hook's request with its Cluster at v1beta1, for a handler that reads that version.
// sent is the request as it arrived, or nil. If it has a v1beta1 Cluster, that one is used.
func RevertRequest(request, sent []byte) ([]byte, error) {
	if old := oldClusterOf(sent); old != nil {
		return withCluster(request, old), nil
	}
	var current struct {
		Cluster clusterv1.Cluster `json:"cluster"`
	}
	if err := jsoncodec.Unmarshal(request, &current, protocol.MaxRequestValues); err != nil {
		return nil, err
	}
	old, err := revert(&current.Cluster)
	if err != nil {
		return nil, fmt.Errorf("converting the request's Cluster to v1beta1: %w", err)
	}
	data, err := jsoncodec.Marshal(old)
	return withCluster(request, data), err
}

func revert(cluster *clusterv1.Cluster) (*Cluster, error) {
	old := &Cluster{}
	if err := clusterv1beta1.Convert_v1beta2_Cluster_To_v1beta1_Cluster(cluster, old, nil); err != nil {
		return nil, err
	}
	old.APIVersion, old.Kind = APIVersion, clusterv1.ClusterKind
	old.Spec.InfrastructureRef = revertReference(cluster.Spec.InfrastructureRef, cluster.Namespace)
	old.Spec.ControlPlaneRef = revertReference(cluster.Spec.ControlPlaneRef, cluster.Namespace)
	if network := old.Spec.ClusterNetwork; network != nil && ptr.Deref(network.APIServerPort, 0) == 0 {
		network.APIServerPort = nil
	}
	if old.Spec.Topology != nil {
		completeTopology(old.Spec.Topology, cluster.Namespace)
	}
	return old, nil
}

// completeTopology sets the namespace of references, and unsets the pointers that the API module's function sets to "".
func completeTopology(topology *clusterv1beta1.Topology, namespace string) {
	setNamespace := func(check *clusterv1beta1.MachineHealthCheckTopology) {
		if check != nil && check.RemediationTemplate != nil {
			check.RemediationTemplate.Namespace = namespace
		}
	}
	setNamespace(topology.ControlPlane.MachineHealthCheck)
	if topology.Workers == nil {
		return
	}
	for i, workers := range topology.Workers.MachineDeployments {
		setNamespace(workers.MachineHealthCheck)
		if ptr.Deref(workers.FailureDomain, "") == "" {
			topology.Workers.MachineDeployments[i].FailureDomain = nil
		}
	}
}

// revertReference leaves the version empty, because only the provider's CRD tells which one is right.
func revertReference(reference clusterv1.ContractVersionedObjectReference, namespace string) *corev1.ObjectReference {
	if !reference.IsDefined() {
		return nil
	}
	return &corev1.ObjectReference{APIVersion: reference.APIGroup + "/", Kind: reference.Kind, Namespace: namespace, Name: reference.Name}
}
