// Package oldcluster converts a v1beta1 Cluster to v1beta2, with the same result as upstream Cluster API's conversion webhook.
// Cluster API sends such a Cluster to extensions up to v1.12, and many Cluster files still have that version.
package oldcluster

import (
	"cmp"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // Converting the deprecated version is the purpose.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

const (
	// APIVersion is that of the Clusters that this package converts.
	APIVersion = "cluster.x-k8s.io/v1beta1"
	// dataAnnotation holds the v1beta2 Cluster that upstream made a v1beta1 Cluster from.
	dataAnnotation = "cluster.x-k8s.io/conversion-data"
)

// Cluster is a v1beta1 Cluster.
type Cluster = clusterv1beta1.Cluster

// Convert returns the Cluster at v1beta2. The two share memory.
func Convert(old *Cluster) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	// This function of the API module leaves out the references and status.initialization.
	if err := clusterv1beta1.Convert_v1beta1_Cluster_To_v1beta2_Cluster(old, cluster, nil); err != nil {
		return nil, err
	}
	cluster.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind))
	var infrastructureErr, controlPlaneErr error
	cluster.Spec.InfrastructureRef, infrastructureErr = convertReference("spec.infrastructureRef", old.Spec.InfrastructureRef)
	cluster.Spec.ControlPlaneRef, controlPlaneErr = convertReference("spec.controlPlaneRef", old.Spec.ControlPlaneRef)
	return cluster, cmp.Or(infrastructureErr, controlPlaneErr, convertBooleans(old, cluster))
}

func convertReference(field string, old *corev1.ObjectReference) (clusterv1.ContractVersionedObjectReference, error) {
	if old == nil {
		return clusterv1.ContractVersionedObjectReference{}, nil
	}
	version, err := schema.ParseGroupVersion(old.APIVersion)
	if err != nil {
		err = fmt.Errorf("%s has the invalid apiVersion %.100q", field, old.APIVersion)
	}
	return clusterv1.ContractVersionedObjectReference{APIGroup: version.Group, Kind: old.Kind, Name: old.Name}, err
}

// convertBooleans sets the fields that can be unset in v1beta2. Only the annotation tells whether false was explicit.
func convertBooleans(old *Cluster, cluster *clusterv1.Cluster) error {
	var earlier struct {
		Spec struct {
			Paused *bool `json:"paused"`
		} `json:"spec"`
		Status struct {
			Initialization clusterv1.ClusterInitializationStatus `json:"initialization"`
		} `json:"status"`
	}
	data, annotated := old.Annotations[dataAnnotation]
	if annotated {
		if err := jsoncodec.Unmarshal([]byte(data), &earlier, protocol.MaxRequestValues); err != nil {
			return fmt.Errorf("the annotation %s: %w", dataAnnotation, err)
		}
		cluster.Annotations = maps.Clone(old.Annotations)
		delete(cluster.Annotations, dataAnnotation)
	}
	was, is := earlier.Status.Initialization, &cluster.Status.Initialization
	clusterv1.Convert_bool_To_Pointer_bool(old.Spec.Paused, annotated, earlier.Spec.Paused, &cluster.Spec.Paused)
	clusterv1.Convert_bool_To_Pointer_bool(old.Status.ControlPlaneReady, annotated, was.ControlPlaneInitialized, &is.ControlPlaneInitialized)
	clusterv1.Convert_bool_To_Pointer_bool(old.Status.InfrastructureReady, annotated, was.InfrastructureProvisioned, &is.InfrastructureProvisioned)
	return nil
}
