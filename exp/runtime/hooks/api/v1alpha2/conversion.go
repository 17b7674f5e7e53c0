package v1alpha2

import (
	"k8s.io/apimachinery/pkg/conversion"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

// Convert_v1alpha1_BeforeClusterCreateRequest_To_v1alpha2_BeforeClusterCreateRequest derives the operationID.
func Convert_v1alpha1_BeforeClusterCreateRequest_To_v1alpha2_BeforeClusterCreateRequest(in *v1alpha1.BeforeClusterCreateRequest, out *BeforeClusterCreateRequest, s conversion.Scope) error {
	out.OperationID = OperationID(in.Cluster.UID, "BeforeClusterCreate")
	return autoConvert_v1alpha1_BeforeClusterCreateRequest_To_v1alpha2_BeforeClusterCreateRequest(in, out, s)
}

// Convert_v1alpha1_AfterControlPlaneInitializedRequest_To_v1alpha2_AfterControlPlaneInitializedRequest derives the operationID.
func Convert_v1alpha1_AfterControlPlaneInitializedRequest_To_v1alpha2_AfterControlPlaneInitializedRequest(in *v1alpha1.AfterControlPlaneInitializedRequest, out *AfterControlPlaneInitializedRequest, s conversion.Scope) error {
	out.OperationID = OperationID(in.Cluster.UID, "AfterControlPlaneInitialized")
	return autoConvert_v1alpha1_AfterControlPlaneInitializedRequest_To_v1alpha2_AfterControlPlaneInitializedRequest(in, out, s)
}

// Convert_v1alpha1_BeforeClusterUpgradeRequest_To_v1alpha2_BeforeClusterUpgradeRequest derives the operationID.
func Convert_v1alpha1_BeforeClusterUpgradeRequest_To_v1alpha2_BeforeClusterUpgradeRequest(in *v1alpha1.BeforeClusterUpgradeRequest, out *BeforeClusterUpgradeRequest, s conversion.Scope) error {
	out.OperationID = OperationID(in.Cluster.UID, "BeforeClusterUpgrade", in.FromKubernetesVersion, in.ToKubernetesVersion)
	return autoConvert_v1alpha1_BeforeClusterUpgradeRequest_To_v1alpha2_BeforeClusterUpgradeRequest(in, out, s)
}

// Convert_v1alpha1_BeforeControlPlaneUpgradeRequest_To_v1alpha2_BeforeControlPlaneUpgradeRequest derives the operationID.
func Convert_v1alpha1_BeforeControlPlaneUpgradeRequest_To_v1alpha2_BeforeControlPlaneUpgradeRequest(in *v1alpha1.BeforeControlPlaneUpgradeRequest, out *BeforeControlPlaneUpgradeRequest, s conversion.Scope) error {
	out.OperationID = OperationID(in.Cluster.UID, "BeforeControlPlaneUpgrade", in.FromKubernetesVersion, in.ToKubernetesVersion)
	return autoConvert_v1alpha1_BeforeControlPlaneUpgradeRequest_To_v1alpha2_BeforeControlPlaneUpgradeRequest(in, out, s)
}

// Convert_v1alpha1_AfterControlPlaneUpgradeRequest_To_v1alpha2_AfterControlPlaneUpgradeRequest derives the operationID.
func Convert_v1alpha1_AfterControlPlaneUpgradeRequest_To_v1alpha2_AfterControlPlaneUpgradeRequest(in *v1alpha1.AfterControlPlaneUpgradeRequest, out *AfterControlPlaneUpgradeRequest, s conversion.Scope) error {
	out.OperationID = OperationID(in.Cluster.UID, "AfterControlPlaneUpgrade", in.KubernetesVersion)
	return autoConvert_v1alpha1_AfterControlPlaneUpgradeRequest_To_v1alpha2_AfterControlPlaneUpgradeRequest(in, out, s)
}

// Convert_v1alpha1_BeforeWorkersUpgradeRequest_To_v1alpha2_BeforeWorkersUpgradeRequest derives the operationID.
func Convert_v1alpha1_BeforeWorkersUpgradeRequest_To_v1alpha2_BeforeWorkersUpgradeRequest(in *v1alpha1.BeforeWorkersUpgradeRequest, out *BeforeWorkersUpgradeRequest, s conversion.Scope) error {
	out.OperationID = OperationID(in.Cluster.UID, "BeforeWorkersUpgrade", in.FromKubernetesVersion, in.ToKubernetesVersion)
	return autoConvert_v1alpha1_BeforeWorkersUpgradeRequest_To_v1alpha2_BeforeWorkersUpgradeRequest(in, out, s)
}

// Convert_v1alpha1_AfterWorkersUpgradeRequest_To_v1alpha2_AfterWorkersUpgradeRequest derives the operationID.
func Convert_v1alpha1_AfterWorkersUpgradeRequest_To_v1alpha2_AfterWorkersUpgradeRequest(in *v1alpha1.AfterWorkersUpgradeRequest, out *AfterWorkersUpgradeRequest, s conversion.Scope) error {
	out.OperationID = OperationID(in.Cluster.UID, "AfterWorkersUpgrade", in.KubernetesVersion)
	return autoConvert_v1alpha1_AfterWorkersUpgradeRequest_To_v1alpha2_AfterWorkersUpgradeRequest(in, out, s)
}

// Convert_v1alpha1_AfterClusterUpgradeRequest_To_v1alpha2_AfterClusterUpgradeRequest derives the operationID.
func Convert_v1alpha1_AfterClusterUpgradeRequest_To_v1alpha2_AfterClusterUpgradeRequest(in *v1alpha1.AfterClusterUpgradeRequest, out *AfterClusterUpgradeRequest, s conversion.Scope) error {
	out.OperationID = OperationID(in.Cluster.UID, "AfterClusterUpgrade", in.KubernetesVersion)
	return autoConvert_v1alpha1_AfterClusterUpgradeRequest_To_v1alpha2_AfterClusterUpgradeRequest(in, out, s)
}

// Convert_v1alpha1_BeforeClusterDeleteRequest_To_v1alpha2_BeforeClusterDeleteRequest derives the operationID.
func Convert_v1alpha1_BeforeClusterDeleteRequest_To_v1alpha2_BeforeClusterDeleteRequest(in *v1alpha1.BeforeClusterDeleteRequest, out *BeforeClusterDeleteRequest, s conversion.Scope) error {
	out.OperationID = OperationID(in.Cluster.UID, "BeforeClusterDelete")
	return autoConvert_v1alpha1_BeforeClusterDeleteRequest_To_v1alpha2_BeforeClusterDeleteRequest(in, out, s)
}
