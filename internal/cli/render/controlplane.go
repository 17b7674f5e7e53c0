package render

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

// The versions of the contract between Cluster API and its providers. They put a control plane's fields at different paths.
const (
	contractV1Beta1 = "v1beta1"
	contractV1Beta2 = "v1beta2"
)

func (l *layout) controlPlane() *group {
	class, topology := l.in.Class.Spec.ControlPlane, l.cluster.Spec.Topology.ControlPlane
	metadata := merge(class.Metadata, topology.Metadata, ownedBy(l.cluster))
	owner := l.newPart(controlPlanePlace, l.clusterHolder("spec.controlPlaneRef"), class.TemplateRef, class.Naming.Template, metadata)
	g := &group{Group: owner.Group, parts: []*part{owner}, overrides: topology.Variables.Overrides, builtins: &builtins{ControlPlane: &controlPlaneBuiltins{
		Name: owner.name, Version: l.cluster.Spec.Topology.Version, Replicas: topology.Replicas,
		Metadata: builtinMetadata(metadataAt(owner.template, owner.metadataPath())),
	}}}

	l.controlPlaneFields = map[string]jsondiff.Value{"version": l.cluster.Spec.Topology.Version}
	l.set("replicas", valueOf(topology.Replicas))
	l.set("rollout.after", valueOf(topology.Rollout.After))
	contract, guessed := l.contract()
	independentOfContract := len(l.controlPlaneFields)
	machine := "machineTemplate.spec."
	if contract == contractV1Beta1 {
		machine = "machineTemplate."
	}
	l.set(machine+"readinessGates", valueOf(override(class.ReadinessGates, topology.ReadinessGates)))
	l.set(machine+"taints", valueOf(override(class.Taints, topology.Taints)))
	for name, seconds := range map[string]*int32{
		"nodeDrainTimeout":        cmp.Or(topology.Deletion.NodeDrainTimeoutSeconds, class.Deletion.NodeDrainTimeoutSeconds),
		"nodeVolumeDetachTimeout": cmp.Or(topology.Deletion.NodeVolumeDetachTimeoutSeconds, class.Deletion.NodeVolumeDetachTimeoutSeconds),
		"nodeDeletionTimeout":     cmp.Or(topology.Deletion.NodeDeletionTimeoutSeconds, class.Deletion.NodeDeletionTimeoutSeconds),
	} {
		if contract == contractV1Beta2 {
			l.set(machine+"deletion."+name+"Seconds", valueOf(seconds))
		} else if seconds != nil {
			l.set(machine+name, (time.Duration(*seconds) * time.Second).String())
		}
	}

	if l.in.hasControlPlaneMachines() {
		machines := l.newPart(rollout.Place{Group: g.Group, Role: rollout.Infrastructure}, l.holder(owner.kind(), owner.name, "spec."+machine+"infrastructureRef"),
			class.MachineInfrastructure.TemplateRef, "", clusterv1.ObjectMeta{})
		g.parts, g.builtins.ControlPlane.MachineTemplate.InfrastructureRef.Name = append(g.parts, machines), machines.name
		reference := valueOf(machines.reference())
		if contract == contractV1Beta1 {
			apiVersion, kind := machines.kind().ToAPIVersionAndKind()
			reference = valueOf(corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: l.cluster.Namespace, Name: machines.name})
		}
		l.set(machine+"infrastructureRef", reference)
		l.set("machineTemplate.metadata", valueOf(merge(metadataAt(owner.template, "spec.template.spec.machineTemplate.metadata"), metadata)))
	}
	if guessed && len(l.controlPlaneFields) > independentOfContract {
		l.notes = append(l.notes, fmt.Sprintf("%s is assumed to follow Cluster API's contract %s, which decides the paths below spec.machineTemplate. "+
			"Pass its CRD with --class to be sure.", owner.kind().Kind, contract))
	}
	return g
}

func (l *layout) set(path string, value jsondiff.Value) {
	if value != nil {
		l.controlPlaneFields[path] = value
	}
}

// override returns the topology's list if it is set, even to an empty one.
func override[T any](class, topology []T) []T {
	if topology != nil {
		return topology
	}
	return class
}

// contract returns the control plane's version of the contract. Only its CRD has that, so it may be a guess.
func (l *layout) contract() (contract string, guessed bool) {
	reference := l.in.Class.Spec.ControlPlane.TemplateRef
	kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind)
	switch {
	case l.in.Contract != "":
		return l.in.Contract, false
	case jsontree.At(l.in.Templates[reference], "spec.template.spec.machineTemplate.spec") != nil:
		return contractV1Beta2, false
	case kind.Version == contractV1Beta2:
		contract = contractV1Beta2
	default:
		contract = contractV1Beta1
	}
	// The API versions of the kubeadm provider are those of the contract.
	return contract, kind.Kind != "KubeadmControlPlaneTemplate"
}
