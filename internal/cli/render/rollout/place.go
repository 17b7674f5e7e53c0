// Package rollout predicts which Machines upstream Cluster API replaces when the objects of a topology change.
package rollout

import (
	"cmp"
	"strings"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

// The kinds of Group.
const (
	// Cluster is the group of the infrastructure cluster, which has no Machines.
	Cluster           = "Cluster"
	ControlPlane      = "ControlPlane"
	MachineDeployment = "MachineDeployment"
	MachinePool       = "MachinePool"
)

// Group is a part of a topology that is rolled out as a whole.
type Group struct {
	Kind string `json:"kind"`
	// Name is the name of workers in the topology.
	Name string `json:"name,omitempty"`
}

func (g Group) String() string {
	if g.Kind == ControlPlane {
		return "control plane"
	}
	return strings.TrimSpace(g.Kind + " " + g.Name)
}

// Role says what an object is for in its group.
type Role string

const (
	// Owner is the control plane, the MachineDeployment or the MachinePool itself.
	Owner Role = "Owner"
	// Bootstrap is the bootstrap provider's object or template.
	Bootstrap Role = "Bootstrap"
	// Infrastructure is the infrastructure provider's object or template.
	Infrastructure Role = "Infrastructure"
)

// Place identifies an object in a topology, whatever its generated name.
type Place struct {
	Group Group `json:"group"`
	Role  Role  `json:"role"`
}

// PlaceOf returns the place of the object that upstream creates from an item of a request.
func PlaceOf(item hooksv1.GeneratePatchesRequestItem) Place {
	holder := item.HolderReference
	place := Place{Group{Kind: ControlPlane}, Infrastructure}
	switch {
	case holder.Kind == MachineDeployment || holder.Kind == MachinePool:
		builtin := Builtin(item.Variables)
		name := cmp.Or(jsontree.StringAt(builtin, "machineDeployment.topologyName"), jsontree.StringAt(builtin, "machinePool.topologyName"), holder.Name)
		place.Group = Group{holder.Kind, name}
		if strings.HasSuffix(holder.FieldPath, "bootstrap.configRef") {
			place.Role = Bootstrap
		}
	case holder.FieldPath == "spec.infrastructureRef":
		place.Group.Kind = Cluster
	case holder.FieldPath == "spec.controlPlaneRef":
		place.Role = Owner
	}
	return place
}

// Builtin returns the value of the variable builtin, or nil if it is missing or malformed.
func Builtin(variables []hooksv1.Variable) jsondiff.Value {
	for _, variable := range variables {
		if variable.Name == "builtin" {
			value, _ := jsondiff.Decode(variable.Value.Raw)
			return value
		}
	}
	return nil
}
