package hookrequest

import (
	"cmp"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
)

const (
	fakeMachine    = "fake-machine"
	fakeMachineUID = "00000000-0000-0000-0000-000000000001"
)

// machine returns the Machine in the Cluster's file, or else the sample.
func (s *Subject) machine(sample clusterv1.Machine) (clusterv1.Machine, error) {
	if len(s.machines) == 0 {
		return sample, nil
	}
	var machine clusterv1.Machine
	object := s.machines[0]
	if len(s.machines) > 1 {
		return machine, object.Errorf("the file holds %d Machines (%s), and the hook is about one: keep that one", len(s.machines), inputfile.List(s.machines))
	}
	if want := clusterv1.GroupVersion.String(); object.APIVersion != want {
		return machine, object.Errorf("its apiVersion is %q: export it with kubectl get machines.v1beta2.cluster.x-k8s.io -o yaml", object.APIVersion)
	}
	if err := object.Decode(&machine); err != nil {
		return machine, err
	}
	// Decode leaves out the status, which these hooks send.
	if err := json.Unmarshal(object.JSON, &struct {
		Status *clusterv1.MachineStatus `json:"status"`
	}{&machine.Status}); err != nil {
		return machine, object.Errorf("its status: %w", err)
	}
	machine.Namespace, machine.Spec.ClusterName = cmp.Or(machine.Namespace, s.Cluster.Namespace), cmp.Or(machine.Spec.ClusterName, s.Cluster.Name)
	if machine.Namespace != s.Cluster.Namespace || machine.Spec.ClusterName != s.Cluster.Name {
		return machine, object.Errorf("it belongs to Cluster %s/%s, and not to %s/%s", machine.Namespace, machine.Spec.ClusterName, s.Cluster.Namespace, s.Cluster.Name)
	}
	machine.ManagedFields = nil
	delete(machine.Annotations, corev1.LastAppliedConfigAnnotation)
	return machine, nil
}

// newMachine is a worker that has no server yet.
func newMachine(cluster *clusterv1.Cluster, version string) clusterv1.Machine {
	return clusterv1.Machine{
		TypeMeta: metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: "Machine"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: fakeMachine, UID: fakeMachineUID, CreationTimestamp: SampleCluster().CreationTimestamp,
			Labels: map[string]string{clusterv1.ClusterNameLabel: cluster.Name, clusterv1.MachineDeploymentNameLabel: "fake-workers"},
		},
		Spec: machineSpec(cluster, version, ""),
	}
}

// deletedMachine is a worker that has a Node, and whose deletion has started.
func deletedMachine(cluster *clusterv1.Cluster, version string) clusterv1.Machine {
	machine := newMachine(cluster, version)
	machine.DeletionTimestamp, machine.Spec.ProviderID = new(metav1.NewTime(machine.CreationTimestamp.AddDate(0, 0, 1))), "fake://"+fakeMachine
	machine.Status = clusterv1.MachineStatus{Phase: string(clusterv1.MachinePhaseDeleting), NodeRef: clusterv1.MachineNodeReference{Name: "fake-node"}}
	return machine
}

func sampleMachine(cluster *clusterv1.Cluster, version string) hooksv1.MachineObjects {
	return hooksv1.MachineObjects{
		Machine:               newMachine(cluster, version),
		InfrastructureMachine: object(infrastructureGroup, "DevMachine", cluster.Namespace, fakeMachine, machineFields),
		BootstrapConfig:       object(bootstrapGroup, "KubeadmConfig", cluster.Namespace, fakeMachine, bootstrapFields),
	}
}

func sampleMachineSet(cluster *clusterv1.Cluster, version string) hooksv1.MachineSetObjects {
	return hooksv1.MachineSetObjects{
		MachineSet: clusterv1.MachineSet{
			TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachineSet"},
			ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: fakeMachine},
			Spec:       clusterv1.MachineSetSpec{ClusterName: cluster.Name, Template: clusterv1.MachineTemplateSpec{Spec: machineSpec(cluster, version, "Template")}},
		},
		InfrastructureMachineTemplate: template(infrastructureGroup, "DevMachineTemplate", cluster.Namespace, fakeMachine, machineFields),
		BootstrapConfigTemplate:       template(bootstrapGroup, "KubeadmConfigTemplate", cluster.Namespace, fakeMachine, bootstrapFields),
	}
}

func machineSpec(cluster *clusterv1.Cluster, version, kindSuffix string) clusterv1.MachineSpec {
	return clusterv1.MachineSpec{
		ClusterName:       cluster.Name,
		Version:           version,
		Bootstrap:         clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapGroup, Kind: "KubeadmConfig" + kindSuffix, Name: fakeMachine}},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrastructureGroup, Kind: "DevMachine" + kindSuffix, Name: fakeMachine},
	}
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
