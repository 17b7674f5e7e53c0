package patches

import (
	"slices"
	"strings"
)

// Selector matches templates by where they are used, like matchResources in an inline patch of a ClusterClass.
// A template has to match one of its fields.
type Selector struct {
	// InfrastructureCluster matches the template of the infrastructure cluster.
	InfrastructureCluster bool
	// ControlPlane matches the template of the control plane, and that of its machines.
	ControlPlane bool
	// MachineDeploymentClasses and MachinePoolClasses match the templates of the workers of these classes.
	// A name can start or end with "*", so "*" matches every class.
	MachineDeploymentClasses, MachinePoolClasses []string
}

func (s Selector) isEmpty() bool {
	return !s.InfrastructureCluster && !s.ControlPlane && len(s.MachineDeploymentClasses)+len(s.MachinePoolClasses) == 0
}

func (s Selector) matches(item Item) bool {
	switch holder := item.Holder; {
	case holder.Kind == "MachineDeployment":
		return hasClass(item.Builtins.MachineDeployment, s.MachineDeploymentClasses)
	case holder.Kind == "MachinePool":
		return hasClass(item.Builtins.MachinePool, s.MachinePoolClasses)
	case holder.FieldPath == "spec.infrastructureRef":
		return s.InfrastructureCluster
	default:
		// The path of the machines' template depends on the control plane's contract version.
		return s.ControlPlane && (holder.FieldPath == "spec.controlPlaneRef" || strings.HasPrefix(holder.FieldPath, "spec.machineTemplate."))
	}
}

func hasClass(workers *WorkerBuiltins, names []string) bool {
	return workers != nil && slices.ContainsFunc(names, func(name string) bool {
		if suffix, ok := strings.CutPrefix(name, "*"); ok {
			return strings.HasSuffix(workers.Class, suffix)
		}
		if prefix, ok := strings.CutSuffix(name, "*"); ok {
			return strings.HasPrefix(workers.Class, prefix)
		}
		return name == workers.Class
	})
}
