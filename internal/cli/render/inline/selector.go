package inline

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

// selects reports whether a selector matches where a template is used. workerClass is empty unless workers use it.
func selects(match clusterv1.PatchSelectorMatch, holder hooksv1.HolderReference, workerClass string) bool {
	matchesClass := func(pattern string) bool { return matchesName(pattern, workerClass) }
	switch {
	case holder.Kind == "MachineDeployment":
		return slices.ContainsFunc(machineDeploymentNames(match), matchesClass)
	case holder.Kind == "MachinePool":
		return slices.ContainsFunc(machinePoolNames(match), matchesClass)
	case holder.FieldPath == "spec.infrastructureRef":
		return ptr.Deref(match.InfrastructureCluster, false)
	}
	return ptr.Deref(match.ControlPlane, false)
}

func machineDeploymentNames(match clusterv1.PatchSelectorMatch) []string {
	return ptr.Deref(match.MachineDeploymentClass, clusterv1.PatchSelectorMatchMachineDeploymentClass{}).Names
}

func machinePoolNames(match clusterv1.PatchSelectorMatch) []string {
	return ptr.Deref(match.MachinePoolClass, clusterv1.PatchSelectorMatchMachinePoolClass{}).Names
}

// matchesName allows a * at the start or at the end of the pattern.
func matchesName(pattern, name string) bool {
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
		return strings.HasSuffix(name, suffix)
	}
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		return strings.HasPrefix(name, prefix)
	}
	return pattern == name
}
