package extensionconfig

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// CRDName is the name of the CRD of ExtensionConfigs.
	CRDName = "extensionconfigs.runtime.cluster.x-k8s.io"
	// OwnedLabel is on this project's CRD.
	OwnedLabel = "sdk.runtime.cluster.x-k8s.io/owned"

	upstreamProvider = "cluster-api"
)

// Ownership is what the labels of the CRD say about the cluster.
type Ownership struct {
	// Upstream is true if upstream Cluster API writes the ExtensionConfigs.
	Upstream bool
	// OptIn is true if our manager calls only the extensions whose ExtensionConfig has the lifecycle-hooks label.
	// An extension that was written for upstream may expect a Cluster with a topology.
	OptIn bool
}

// OwnershipOf reads the labels of the CRD.
//
// Installing upstream over a standalone install merges the two CRDs, so ours keeps its label. The extensions that were called
// until then have no label of their own. They must still be called, until the operator removes OwnedLabel from the CRD.
func OwnershipOf(crd metav1.Object) Ownership {
	wasOurs := crd.GetLabels()[OwnedLabel] == "true"
	return Ownership{Upstream: !wasOurs || crd.GetLabels()[clusterv1.ProviderNameLabel] == upstreamProvider, OptIn: !wasOurs}
}
