package hookrequest

import (
	"cmp"
	_ "embed"
	"reflect"
	"slices"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/deletioncause"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

//go:embed cluster.yaml
var sampleCluster []byte

// SampleCluster returns an obviously fake Cluster that has a topology.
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

// Sample returns a request about a Cluster, with stand-ins for everything else.
func Sample(hook runtimecatalog.Definition, cluster *clusterv1.Cluster) (hooks.Request, error) {
	return (&Subject{Cluster: cluster}).Sample(hook)
}

// Sample returns a request about the subject. It asks no extension, so a request about templates has stand-ins and no defaults.
func (s *Subject) Sample(hook runtimecatalog.Definition) (hooks.Request, error) {
	cluster := cmp.Or(s.Cluster, SampleCluster())
	if IsAboutTemplates(hook.Hook) {
		return sampleTemplates(hook, cluster)
	}
	u, err := s.upgrade()
	if err != nil {
		return nil, err
	}
	request := upstreamVersion(hook).NewRequest().(hooks.Request)
	if own := ClusterOf(request); own != nil {
		cluster.DeepCopyInto(own)
	}
	switch r := request.(type) {
	case *hooksv1.BeforeClusterUpgradeRequest:
		r.FromKubernetesVersion, r.ToKubernetesVersion, r.ControlPlaneUpgrades, r.WorkersUpgrades = u.from, u.to, u.controlPlane, u.workers
	case *hooksv1.BeforeControlPlaneUpgradeRequest:
		r.FromKubernetesVersion, r.ToKubernetesVersion, r.ControlPlaneUpgrades, r.WorkersUpgrades = u.from, u.controlPlane[0].Version, u.controlPlane, u.workers
	case *hooksv1.AfterControlPlaneUpgradeRequest:
		r.KubernetesVersion, r.WorkersUpgrades = u.to, u.workers
	case *hooksv1.BeforeWorkersUpgradeRequest:
		r.FromKubernetesVersion, r.ToKubernetesVersion, r.WorkersUpgrades = u.from, u.workers[0].Version, u.workers
		r.ControlPlaneUpgrades = u.controlPlane[slices.Index(u.controlPlane, u.workers[0])+1:]
	case *hooksv1.AfterWorkersUpgradeRequest:
		r.KubernetesVersion = u.to
	case *hooksv1.AfterClusterUpgradeRequest:
		r.KubernetesVersion = u.to
	case *hooksv1.GenerateUpgradePlanRequest:
		r.FromControlPlaneKubernetesVersion, r.FromWorkersKubernetesVersion, r.ToKubernetesVersion = u.from, u.from, u.to
	case *hooksv1.CanUpdateMachineRequest:
		r.Current, r.Desired = sampleMachine(cluster, u.from), sampleMachine(cluster, u.to)
	case *hooksv1.CanUpdateMachineSetRequest:
		r.Current, r.Desired = sampleMachineSet(cluster, u.from), sampleMachineSet(cluster, u.to)
	case *hooksv1.UpdateMachineRequest:
		r.Desired = sampleMachine(cluster, u.to)
	case *sdkhooks.BeforeMachineCreateRequest:
		r.Machine, err = s.machine(newMachine(cluster, u.to))
		r.OperationID = v1alpha2.OperationID(r.Machine.UID, hook.Hook)
	case *sdkhooks.BeforeMachineDrainRequest:
		r.Machine, err = s.machine(deletedMachine(cluster, u.to))
		r.OperationID, r.Cause = v1alpha2.OperationID(r.Machine.UID, hook.Hook), deletioncause.Of(&r.Machine, cluster)
	case *sdkhooks.BeforeMachineTerminateRequest:
		r.Machine, err = s.machine(deletedMachine(cluster, u.to))
		r.OperationID, r.Cause = v1alpha2.OperationID(r.Machine.UID, hook.Hook), deletioncause.Of(&r.Machine, cluster)
	case *sdkhooks.AfterClusterDeleteRequest:
		r.OperationID = v1alpha2.OperationID(cluster.UID, hook.Hook)
	}
	if err != nil {
		return nil, err
	}
	return Convert(request, hook)
}

// StandIns says what is made up in a request about the user's Cluster. It returns nothing for the fake Cluster.
func (s *Subject) StandIns(hook string) []string {
	switch {
	case s.Cluster == nil:
	case IsAboutTemplates(hook) && !s.HasClass():
		return []string{"The files have no ClusterClass, so the templates are samples for the kubeadm and Dev providers. Pass the class and its templates with --class."}
	case strings.HasPrefix(hook, "BeforeMachine") && len(s.machines) == 0:
		return []string{"The Machine is a sample. Add yours to the Cluster's file."}
	case strings.Contains(hook, "UpdateMachine"):
		return []string{"The Machine and its providers' objects are samples. Pass yours with --request."}
	case HasFrom(hook) && s.From == "":
		u, _ := s.upgrade() // only From can be invalid
		return []string{safetext.Clean("The upgrade is assumed to start from "+u.from+". Choose another version with --from.", protocol.MaxMessageBytes)}
	}
	return nil
}
