package hookrequest

import (
	"cmp"
	_ "embed"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

//go:embed cluster.yaml
var sampleCluster []byte

// SampleCluster returns a Cluster with a topology that is plainly fake.
func SampleCluster() *clusterv1.Cluster {
	cluster := &clusterv1.Cluster{}
	utilruntime.Must(yaml.UnmarshalStrict(sampleCluster, cluster))
	return cluster
}

// ClusterOf returns the Cluster that a request holds, or nil if its hook has none.
func ClusterOf(request hooks.Request) *clusterv1.Cluster {
	if field := reflect.ValueOf(request).Elem().FieldByName("Cluster"); field.IsValid() {
		cluster, _ := reflect.TypeAssert[*clusterv1.Cluster](field.Addr())
		return cluster
	}
	return nil
}

// Sample returns a request about a Cluster. An upgrade comes from the minor version before the Cluster's.
func Sample(hook runtimecatalog.Definition, cluster *clusterv1.Cluster) (hooks.Request, error) {
	to := cmp.Or(cluster.Spec.Topology.Version, SampleCluster().Spec.Topology.Version)
	from := to
	if parsed, err := version.ParseGeneric(to); err == nil && parsed.Minor() > 0 {
		from = fmt.Sprintf("v%d.%d.0", parsed.Major(), parsed.Minor()-1)
	}
	steps := []hooksv1.UpgradeStep{{Version: to}}

	request := stockVersion(hook).NewRequest().(hooks.Request)
	if own := ClusterOf(request); own != nil {
		cluster.DeepCopyInto(own)
	}
	switch r := request.(type) {
	case *hooksv1.BeforeClusterUpgradeRequest:
		r.FromKubernetesVersion, r.ToKubernetesVersion, r.ControlPlaneUpgrades, r.WorkersUpgrades = from, to, steps, steps
	case *hooksv1.BeforeControlPlaneUpgradeRequest:
		r.FromKubernetesVersion, r.ToKubernetesVersion, r.ControlPlaneUpgrades, r.WorkersUpgrades = from, to, steps, steps
	case *hooksv1.AfterControlPlaneUpgradeRequest:
		r.KubernetesVersion, r.WorkersUpgrades = to, steps
	case *hooksv1.BeforeWorkersUpgradeRequest:
		r.FromKubernetesVersion, r.ToKubernetesVersion, r.WorkersUpgrades = from, to, steps
	case *hooksv1.AfterWorkersUpgradeRequest:
		r.KubernetesVersion = to
	case *hooksv1.AfterClusterUpgradeRequest:
		r.KubernetesVersion = to
	case *hooksv1.GenerateUpgradePlanRequest:
		r.FromControlPlaneKubernetesVersion, r.FromWorkersKubernetesVersion, r.ToKubernetesVersion = from, from, to
	case *hooksv1.GeneratePatchesRequest:
		r.Variables, r.Items = sampleTopology(cluster, to)
	case *hooksv1.ValidateTopologyRequest:
		var items []hooksv1.GeneratePatchesRequestItem
		r.Variables, items = sampleTopology(cluster, to)
		for _, item := range items {
			r.Items = append(r.Items, hooksv1.ValidateTopologyRequestItem{HolderReference: item.HolderReference, Object: item.Object, Variables: item.Variables})
		}
	case *hooksv1.CanUpdateMachineRequest:
		r.Current, r.Desired = sampleMachine(cluster, from), sampleMachine(cluster, to)
	case *hooksv1.CanUpdateMachineSetRequest:
		r.Current, r.Desired = sampleMachineSet(cluster, from), sampleMachineSet(cluster, to)
	case *hooksv1.UpdateMachineRequest:
		r.Desired = sampleMachine(cluster, to)
	}
	return Convert(request, hook)
}

const fakeMachine = "fake-machine"

func sampleMachine(cluster *clusterv1.Cluster, version string) hooksv1.MachineObjects {
	return hooksv1.MachineObjects{
		Machine: clusterv1.Machine{
			TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: "Machine"},
			ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: fakeMachine},
			Spec:       machineSpec(cluster, version, ""),
		},
		InfrastructureMachine: object(infrastructureGroup, "DockerMachine", cluster.Namespace, fakeMachine, machineFields),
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
		InfrastructureMachineTemplate: template(infrastructureGroup, "DockerMachineTemplate", cluster.Namespace, fakeMachine, machineFields),
		BootstrapConfigTemplate:       template(bootstrapGroup, "KubeadmConfigTemplate", cluster.Namespace, fakeMachine, bootstrapFields),
	}
}

func machineSpec(cluster *clusterv1.Cluster, version, kindSuffix string) clusterv1.MachineSpec {
	return clusterv1.MachineSpec{
		ClusterName:       cluster.Name,
		Version:           version,
		Bootstrap:         clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapGroup, Kind: "KubeadmConfig" + kindSuffix, Name: fakeMachine}},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrastructureGroup, Kind: "DockerMachine" + kindSuffix, Name: fakeMachine},
	}
}
