package render

import (
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
)

type (
	controlPlaneBuiltins = patches.ControlPlaneBuiltins
	workerBuiltins       = patches.WorkerBuiltins
)

// builtins is patches.Builtins with the deprecated fields that upstream still sends.
type builtins struct {
	Cluster           *clusterBuiltins      `json:"cluster,omitempty"`
	ControlPlane      *controlPlaneBuiltins `json:"controlPlane,omitempty"`
	MachineDeployment *workerBuiltins       `json:"machineDeployment,omitempty"`
	MachinePool       *workerBuiltins       `json:"machinePool,omitempty"`
}

type clusterBuiltins struct {
	patches.ClusterBuiltins
	Topology topologyBuiltins `json:"topology"`
}

type topologyBuiltins struct {
	patches.TopologyBuiltins
	Class          string `json:"class,omitempty"`
	ClassNamespace string `json:"classNamespace,omitempty"`
}

func builtinsOf(cluster *clusterv1.Cluster) *builtins {
	class, network := cluster.GetClassKey(), cluster.Spec.ClusterNetwork
	return &builtins{Cluster: &clusterBuiltins{
		ClusterBuiltins: patches.ClusterBuiltins{
			Name: cluster.Name, Namespace: cluster.Namespace, UID: cluster.UID,
			Metadata: builtinMetadata(merge(clusterv1.ObjectMeta{Labels: cluster.Labels, Annotations: cluster.Annotations}, ownedBy(cluster))),
			Network:  patches.NetworkBuiltins{ServiceDomain: network.ServiceDomain, Services: network.Services.CIDRBlocks, Pods: network.Pods.CIDRBlocks},
		},
		Topology: topologyBuiltins{
			TopologyBuiltins: patches.TopologyBuiltins{Version: cluster.Spec.Topology.Version, ClassRef: patches.ReferenceBuiltins{Name: class.Name, Namespace: class.Namespace}},
			Class:            class.Name, ClassNamespace: class.Namespace,
		},
	}}
}

func builtinMetadata(metadata clusterv1.ObjectMeta) patches.MetadataBuiltins {
	return patches.MetadataBuiltins{Labels: metadata.Labels, Annotations: withoutBulkyAnnotations(metadata.Annotations)}
}

func (b *builtins) variable() hooksv1.Variable {
	raw, _ := json.Marshal(b) // it has only strings and numbers
	return hooksv1.Variable{Name: "builtin", Value: apiextensionsv1.JSON{Raw: raw}}
}
