package render

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
)

// workers has what a MachineDeployment and a MachinePool have in common.
type workers struct {
	rollout.Group
	class, naming             string
	nameLabel                 string
	metadata                  clusterv1.ObjectMeta
	bootstrap, infrastructure clusterv1.ClusterClassTemplateReference
	replicas                  *int32
	overrides                 []clusterv1.ClusterVariable
}

// workerLayout is a group of workers, with the parts of its MachineDeployment or MachinePool that both kinds have.
type workerLayout struct {
	*group
	builtins *workerBuiltins
	typeMeta metav1.TypeMeta
	meta     metav1.ObjectMeta
	machine  clusterv1.MachineTemplateSpec
	// selector has the labels that identify the group.
	selector map[string]string
}

func (l *layout) workers(w workers) workerLayout {
	kind, version := clusterv1.GroupVersion.WithKind(w.Kind), l.cluster.Spec.Topology.Version
	name := l.name(rollout.Place{Group: w.Group, Role: rollout.Owner}, w.naming)
	identity := merge(ownedBy(l.cluster), clusterv1.ObjectMeta{Labels: map[string]string{w.nameLabel: w.Name}})
	bootstrap := l.newPart(rollout.Place{Group: w.Group, Role: rollout.Bootstrap},
		l.holder(kind, name, "spec.template.spec.bootstrap.configRef"), w.bootstrap, "", identity)
	infrastructure := l.newPart(rollout.Place{Group: w.Group, Role: rollout.Infrastructure},
		l.holder(kind, name, "spec.template.spec.infrastructureRef"), w.infrastructure, "", identity)

	metadata := merge(w.metadata, identity)
	// These two steer an upgrade, and stay in the topology.
	metadata.Annotations = without(metadata.Annotations, clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation, clusterv1.ClusterTopologyDeferUpgradeAnnotation)
	described := &workerBuiltins{Name: name, TopologyName: w.Name, Class: w.class, Version: version, Replicas: w.replicas, Metadata: builtinMetadata(metadata)}
	described.Bootstrap.ConfigRef.Name, described.InfrastructureRef.Name = bootstrap.name, infrastructure.name
	return workerLayout{
		group:    &group{Group: w.Group, parts: []*part{bootstrap, infrastructure}, overrides: w.overrides},
		builtins: described,
		typeMeta: metav1.TypeMeta{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind},
		meta:     metav1.ObjectMeta{Namespace: l.cluster.Namespace, Name: name, Labels: metadata.Labels, Annotations: metadata.Annotations},
		machine: clusterv1.MachineTemplateSpec{ObjectMeta: metadata, Spec: clusterv1.MachineSpec{
			ClusterName: l.cluster.Name, Version: version,
			Bootstrap: clusterv1.Bootstrap{ConfigRef: bootstrap.reference()}, InfrastructureRef: infrastructure.reference(),
		}},
		selector: identity.Labels,
	}
}

func (l *layout) machineDeployment(topology clusterv1.MachineDeploymentTopology) *group {
	class := l.in.machineDeploymentClass(topology.Class)
	w := l.workers(workers{
		Group: rollout.Group{Kind: rollout.MachineDeployment, Name: topology.Name}, nameLabel: clusterv1.ClusterTopologyMachineDeploymentNameLabel,
		class: class.Class, naming: class.Naming.Template, metadata: merge(class.Metadata, topology.Metadata),
		bootstrap: class.Bootstrap.TemplateRef, infrastructure: class.Infrastructure.TemplateRef,
		replicas: topology.Replicas, overrides: topology.Variables.Overrides,
	})
	machine := &w.machine.Spec
	machine.FailureDomain = cmp.Or(topology.FailureDomain, class.FailureDomain)
	machine.MinReadySeconds = cmp.Or(topology.MinReadySeconds, class.MinReadySeconds)
	machine.ReadinessGates, machine.Taints = override(class.ReadinessGates, topology.ReadinessGates), override(class.Taints, topology.Taints)
	machine.Deletion = clusterv1.MachineDeletionSpec{
		NodeDrainTimeoutSeconds:        cmp.Or(topology.Deletion.NodeDrainTimeoutSeconds, class.Deletion.NodeDrainTimeoutSeconds),
		NodeVolumeDetachTimeoutSeconds: cmp.Or(topology.Deletion.NodeVolumeDetachTimeoutSeconds, class.Deletion.NodeVolumeDetachTimeoutSeconds),
		NodeDeletionTimeoutSeconds:     cmp.Or(topology.Deletion.NodeDeletionTimeoutSeconds, class.Deletion.NodeDeletionTimeoutSeconds),
	}
	w.group.builtins = &builtins{MachineDeployment: w.builtins}
	w.workers = newOwner(w.Group, clusterv1.MachineDeployment{TypeMeta: w.typeMeta, ObjectMeta: w.meta, Spec: clusterv1.MachineDeploymentSpec{
		ClusterName: l.cluster.Name, Replicas: topology.Replicas, Selector: metav1.LabelSelector{MatchLabels: w.selector}, Template: w.machine,
		Rollout:     rolloutOf(class.Rollout, topology.Rollout),
		Deletion:    clusterv1.MachineDeploymentDeletionSpec{Order: cmp.Or(topology.Deletion.Order, class.Deletion.Order)},
		Remediation: clusterv1.MachineDeploymentRemediationSpec{MaxInFlight: cmp.Or(topology.HealthCheck.Remediation.MaxInFlight, class.HealthCheck.Remediation.MaxInFlight)},
	}})
	return w.group
}

// rolloutOf takes nothing from the class if the topology sets any field, even if that is only the time.
func rolloutOf(class clusterv1.MachineDeploymentClassRolloutSpec, topology clusterv1.MachineDeploymentTopologyRolloutSpec) clusterv1.MachineDeploymentRolloutSpec {
	if topology.After.IsZero() && topology.Strategy == (clusterv1.MachineDeploymentTopologyRolloutStrategy{}) {
		return clusterv1.MachineDeploymentRolloutSpec{Strategy: clusterv1.MachineDeploymentRolloutStrategy{
			Type: class.Strategy.Type, RollingUpdate: clusterv1.MachineDeploymentRolloutStrategyRollingUpdate(class.Strategy.RollingUpdate),
		}}
	}
	return clusterv1.MachineDeploymentRolloutSpec{After: topology.After, Strategy: clusterv1.MachineDeploymentRolloutStrategy{
		Type: topology.Strategy.Type, RollingUpdate: clusterv1.MachineDeploymentRolloutStrategyRollingUpdate(topology.Strategy.RollingUpdate),
	}}
}

func (l *layout) machinePool(topology clusterv1.MachinePoolTopology) *group {
	class := l.in.machinePoolClass(topology.Class)
	w := l.workers(workers{
		Group: rollout.Group{Kind: rollout.MachinePool, Name: topology.Name}, nameLabel: clusterv1.ClusterTopologyMachinePoolNameLabel,
		class: class.Class, naming: class.Naming.Template, metadata: merge(class.Metadata, topology.Metadata),
		bootstrap: class.Bootstrap.TemplateRef, infrastructure: class.Infrastructure.TemplateRef,
		replicas: topology.Replicas, overrides: topology.Variables.Overrides,
	})
	machine := &w.machine.Spec
	machine.MinReadySeconds = cmp.Or(topology.MinReadySeconds, class.MinReadySeconds)
	machine.Deletion = clusterv1.MachineDeletionSpec{
		NodeDrainTimeoutSeconds:        cmp.Or(topology.Deletion.NodeDrainTimeoutSeconds, class.Deletion.NodeDrainTimeoutSeconds),
		NodeVolumeDetachTimeoutSeconds: cmp.Or(topology.Deletion.NodeVolumeDetachTimeoutSeconds, class.Deletion.NodeVolumeDetachTimeoutSeconds),
		NodeDeletionTimeoutSeconds:     cmp.Or(topology.Deletion.NodeDeletionTimeoutSeconds, class.Deletion.NodeDeletionTimeoutSeconds),
	}
	w.group.builtins = &builtins{MachinePool: w.builtins}
	w.workers = newOwner(w.Group, clusterv1.MachinePool{TypeMeta: w.typeMeta, ObjectMeta: w.meta, Spec: clusterv1.MachinePoolSpec{
		ClusterName: l.cluster.Name, Replicas: topology.Replicas, FailureDomains: override(class.FailureDomains, topology.FailureDomains), Template: w.machine,
	}})
	return w.group
}

func newOwner[T clusterv1.MachineDeployment | clusterv1.MachinePool](group rollout.Group, object T) *Object {
	return &Object{Place: rollout.Place{Group: group, Role: rollout.Owner}, Value: valueOf(object)}
}

// upgradeSequence is a topology's MachineDeployments or its MachinePools, in order.
type upgradeSequence struct{ held bool }

// add marks the next group if its upgrade is deferred, or if the sequence is held at it or before it.
func (s *upgradeSequence) add(g *group, metadata clusterv1.ObjectMeta) *group {
	_, holds := metadata.Annotations[clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation]
	_, defers := metadata.Annotations[clusterv1.ClusterTopologyDeferUpgradeAnnotation]
	s.held = s.held || holds
	g.workers.deferred = s.held || defers
	return g
}
