package hookrequest

import (
	"cmp"
	"encoding/json"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
)

// The sample's providers are kubeadm and Docker, as in Cluster API's quick start.
const (
	infrastructureGroup = "infrastructure.cluster.x-k8s.io"
	bootstrapGroup      = "bootstrap.cluster.x-k8s.io"
	controlPlaneGroup   = "controlplane.cluster.x-k8s.io"

	machineFields   = `{"customImage":"registry.invalid/fake-node"}`
	bootstrapFields = `{"joinConfiguration":{"nodeRegistration":{"criSocket":"unix:///var/run/containerd/containerd.sock"}}}`
)

// sampleTopology returns the Cluster's variables, and templates for its control plane and each MachineDeployment.
func sampleTopology(cluster *clusterv1.Cluster, version string) ([]hooksv1.Variable, []hooksv1.GeneratePatchesRequestItem) {
	topology, network := cluster.Spec.Topology, cluster.Spec.ClusterNetwork
	shared := variables(topology.Variables, patches.Builtins{Cluster: patches.ClusterBuiltins{
		Name: cluster.Name, Namespace: cluster.Namespace, UID: cluster.UID,
		Metadata: patches.MetadataBuiltins{Labels: cluster.Labels, Annotations: cluster.Annotations},
		Topology: patches.TopologyBuiltins{Version: version, ClassRef: patches.ReferenceBuiltins{Name: topology.ClassRef.Name, Namespace: cluster.GetClassKey().Namespace}},
		Network:  patches.NetworkBuiltins{ServiceDomain: network.ServiceDomain, Services: network.Services.CIDRBlocks, Pods: network.Pods.CIDRBlocks},
	}})

	var items []hooksv1.GeneratePatchesRequestItem
	add := func(holder hooksv1.HolderReference, fieldPath, group, kind, name, fields string, own []hooksv1.Variable) {
		holder.Namespace, holder.FieldPath = cluster.Namespace, fieldPath
		items = append(items, hooksv1.GeneratePatchesRequestItem{
			UID: types.UID(fmt.Sprint("fake-item-", len(items)+1)), HolderReference: holder,
			Object: template(group, kind, cluster.Namespace, name, fields), Variables: own,
		})
	}
	const controlPlaneName, workerName = "fake-control-plane", "fake-worker"
	ofControlPlane := variables(topology.ControlPlane.Variables.Overrides, patches.Builtins{ControlPlane: &patches.ControlPlaneBuiltins{
		Name: cluster.Name, Version: version, Replicas: topology.ControlPlane.Replicas, Metadata: metadata(topology.ControlPlane.Metadata),
		MachineTemplate: patches.MachineTemplateBuiltins{InfrastructureRef: patches.ReferenceBuiltins{Name: controlPlaneName}},
	}})
	holder := hooksv1.HolderReference{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster", Name: cluster.Name}
	add(holder, "spec.infrastructureRef", infrastructureGroup, "DockerClusterTemplate", "fake-infrastructure", `{}`, nil)
	add(holder, "spec.controlPlaneRef", controlPlaneGroup, "KubeadmControlPlaneTemplate", controlPlaneName, `{"kubeadmConfigSpec":`+bootstrapFields+`}`, ofControlPlane)
	holder = hooksv1.HolderReference{APIVersion: controlPlaneGroup + "/v1beta2", Kind: "KubeadmControlPlane", Name: cluster.Name}
	add(holder, "spec.machineTemplate.spec.infrastructureRef", infrastructureGroup, "DockerMachineTemplate", controlPlaneName, machineFields, ofControlPlane)

	for _, workers := range topology.Workers.MachineDeployments {
		holder = hooksv1.HolderReference{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachineDeployment", Name: cluster.Name + "-" + workers.Name}
		reference := patches.ReferenceBuiltins{Name: workerName}
		own := variables(workers.Variables.Overrides, patches.Builtins{MachineDeployment: &patches.WorkerBuiltins{
			Name: holder.Name, TopologyName: workers.Name, Class: workers.Class, Version: version, Replicas: workers.Replicas,
			Metadata: metadata(workers.Metadata), Bootstrap: patches.BootstrapBuiltins{ConfigRef: reference}, InfrastructureRef: reference,
		}})
		add(holder, "spec.template.spec.bootstrap.configRef", bootstrapGroup, "KubeadmConfigTemplate", workerName, bootstrapFields, own)
		add(holder, "spec.template.spec.infrastructureRef", infrastructureGroup, "DockerMachineTemplate", workerName, machineFields, own)
	}
	return shared, items
}

func metadata(meta clusterv1.ObjectMeta) patches.MetadataBuiltins {
	return patches.MetadataBuiltins{Labels: meta.Labels, Annotations: meta.Annotations}
}

func variables(values []clusterv1.ClusterVariable, builtins patches.Builtins) []hooksv1.Variable {
	var all []hooksv1.Variable
	for _, v := range values {
		all = append(all, hooksv1.Variable{Name: v.Name, Value: v.Value})
	}
	raw, _ := json.Marshal(builtins) // it holds only strings and numbers
	return append(all, hooksv1.Variable{Name: "builtin", Value: apiextensionsv1.JSON{Raw: raw}})
}

func template(group, kind, namespace, name, fields string) runtime.RawExtension {
	return object(group, kind, namespace, name, `{"template":{"spec":`+fields+`}}`)
}

func object(group, kind, namespace, name, spec string) runtime.RawExtension {
	raw, _ := json.Marshal(struct { // spec is a constant
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            json.RawMessage   `json:"spec"`
	}{metav1.TypeMeta{APIVersion: group + "/v1beta2", Kind: kind}, metav1.ObjectMeta{Namespace: namespace, Name: name}, json.RawMessage(spec)})
	return runtime.RawExtension{Raw: raw}
}

// AddExamples gives a sample Cluster a value for each variable that has an example or a default, so that patches have work to do.
func AddExamples(cluster *clusterv1.Cluster, definitions []clusterv1.ClusterClassVariable) {
	for _, definition := range definitions {
		schema := definition.Schema.OpenAPIV3Schema
		if value := cmp.Or(schema.Example, schema.Default); value != nil {
			cluster.Spec.Topology.Variables = append(cluster.Spec.Topology.Variables, clusterv1.ClusterVariable{Name: definition.Name, Value: *value})
		}
	}
}
