package patches

import "k8s.io/apimachinery/pkg/types"

// Builtins is the variable builtin, which Cluster API fills. To read a field that is missing here, call Get with a type of your own.
type Builtins struct {
	Cluster ClusterBuiltins `json:"cluster,omitzero"`
	// ControlPlane is set for the control plane's template and for that of its machines.
	ControlPlane *ControlPlaneBuiltins `json:"controlPlane,omitempty"`
	// MachineDeployment is set for the templates of a MachineDeployment.
	MachineDeployment *WorkerBuiltins `json:"machineDeployment,omitempty"`
	// MachinePool is set for the templates of a MachinePool.
	MachinePool *WorkerBuiltins `json:"machinePool,omitempty"`
}

// ClusterBuiltins describes the Cluster.
type ClusterBuiltins struct {
	Name      string           `json:"name,omitempty"`
	Namespace string           `json:"namespace,omitempty"`
	UID       types.UID        `json:"uid,omitempty"`
	Metadata  MetadataBuiltins `json:"metadata,omitzero"`
	Topology  TopologyBuiltins `json:"topology,omitzero"`
	Network   NetworkBuiltins  `json:"network,omitzero"`
}

// MetadataBuiltins holds the labels and annotations of an object.
type MetadataBuiltins struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// TopologyBuiltins describes the Cluster's topology.
type TopologyBuiltins struct {
	// Version is the desired version, and changes at the start of an upgrade. A patch that depends on it replaces
	// Machines before they are upgraded, so use the version of the control plane or of the workers.
	Version  string            `json:"version,omitempty"`
	ClassRef ReferenceBuiltins `json:"classRef,omitzero"`
}

// NetworkBuiltins describes the Cluster's network.
type NetworkBuiltins struct {
	ServiceDomain string `json:"serviceDomain,omitempty"`
	// Services and Pods are CIDR blocks.
	Services []string `json:"services,omitempty"`
	Pods     []string `json:"pods,omitempty"`
}

// ControlPlaneBuiltins describes the control plane.
type ControlPlaneBuiltins struct {
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	// Replicas is nil if the topology does not set it.
	Replicas        *int32                  `json:"replicas,omitempty"`
	Metadata        MetadataBuiltins        `json:"metadata,omitzero"`
	MachineTemplate MachineTemplateBuiltins `json:"machineTemplate,omitzero"`
}

// MachineTemplateBuiltins describes the machines of the control plane.
type MachineTemplateBuiltins struct {
	InfrastructureRef ReferenceBuiltins `json:"infrastructureRef,omitzero"`
}

// WorkerBuiltins describes a MachineDeployment or a MachinePool.
type WorkerBuiltins struct {
	// Name is the name of the object, and TopologyName is its name in the Cluster's topology.
	Name         string `json:"name,omitempty"`
	TopologyName string `json:"topologyName,omitempty"`
	Class        string `json:"class,omitempty"`
	Version      string `json:"version,omitempty"`
	// Replicas is nil if the topology does not set it.
	Replicas          *int32            `json:"replicas,omitempty"`
	Metadata          MetadataBuiltins  `json:"metadata,omitzero"`
	Bootstrap         BootstrapBuiltins `json:"bootstrap,omitzero"`
	InfrastructureRef ReferenceBuiltins `json:"infrastructureRef,omitzero"`
}

// BootstrapBuiltins describes how workers are bootstrapped.
type BootstrapBuiltins struct {
	ConfigRef ReferenceBuiltins `json:"configRef,omitzero"`
}

// ReferenceBuiltins names another object.
type ReferenceBuiltins struct {
	Name string `json:"name,omitempty"`
	// Namespace is set only for a ClusterClass.
	Namespace string `json:"namespace,omitempty"`
}
