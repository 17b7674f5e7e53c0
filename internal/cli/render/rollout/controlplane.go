package rollout

import (
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

const (
	kubeadmConfig     = "spec.kubeadmConfigSpec"
	initConfiguration = kubeadmConfig + ".initConfiguration"
	joinConfiguration = kubeadmConfig + ".joinConfiguration"
)

// inPlaceFields never replace Machines, by the contract that every control plane provider follows.
// The two versions of the contract have different paths.
var inPlaceFields = []string{
	"spec.replicas", "spec.rollout.after", "spec.machineTemplate.metadata",
	"spec.machineTemplate.spec.readinessGates", "spec.machineTemplate.spec.taints", "spec.machineTemplate.spec.deletion",
	"spec.machineTemplate.readinessGates", "spec.machineTemplate.taints",
	"spec.machineTemplate.nodeDrainTimeout", "spec.machineTemplate.nodeVolumeDetachTimeout", "spec.machineTemplate.nodeDeletionTimeout",
}

func effectOnControlPlane(c Change) (Effect, string) {
	hasMachines := jsontree.At(c.After, "spec.machineTemplate.metadata") != nil
	if reason := c.changes("spec.version"); reason != "" && hasMachines {
		return Replaced, reason
	}
	if effect, reason := effectOfRolloutAfter(c); effect != Kept {
		return effect, reason
	}
	if jsontree.StringAt(c.After, "kind") == "KubeadmControlPlane" {
		if effect, reason := effectOfKubeadmConfig(c.with(comparableKubeadmConfig)); effect != Kept {
			return effect, reason
		}
		return when(c.changesToValue("spec.rollout.before", "spec.rolloutBefore"), MayBeReplaced, ", which replaces the Machines whose certificates expire within that time")
	}
	c = c.with(func(object jsondiff.Value) jsondiff.Value {
		return jsontree.WithoutEmpty(jsontree.Without(object, inPlaceFields...))
	})
	return when(c.changes("spec"), MayBeReplaced, ", and its provider decides what that does")
}

// effectOfKubeadmConfig knows that the first Machine is compared with initConfiguration, and all others with joinConfiguration.
func effectOfKubeadmConfig(c Change) (Effect, string) {
	common := c.with(func(object jsondiff.Value) jsondiff.Value {
		return jsontree.WithoutEmpty(jsontree.Without(object, initConfiguration, joinConfiguration))
	})
	switch ofAll, ofFirst, ofOthers := common.changes(kubeadmConfig), c.changes(initConfiguration), c.changes(joinConfiguration); {
	case ofAll != "":
		return Replaced, ofAll
	case ofFirst != "" && ofOthers != "":
		return Replaced, ofOthers
	case ofOthers != "":
		return MayBeReplaced, ofOthers + ", which replaces every Machine but the one that initialized the cluster"
	default:
		return when(ofFirst, MayBeReplaced, ", which can replace only the Machine that initialized the cluster")
	}
}

// comparableKubeadmConfig removes what the KubeadmControlPlane controller ignores when it compares a Machine with its spec.
func comparableKubeadmConfig(object jsondiff.Value) jsondiff.Value {
	object = jsontree.Without(object,
		kubeadmConfig+".clusterConfiguration.dns", kubeadmConfig+".clusterConfiguration.controlPlaneEndpoint", joinConfiguration+".discovery",
		initConfiguration+".timeouts.controlPlaneComponentHealthCheckSeconds", joinConfiguration+".timeouts.controlPlaneComponentHealthCheckSeconds")
	for path, defaultValue := range map[string]string{
		kubeadmConfig + ".format":                               "cloud-config",
		initConfiguration + ".nodeRegistration.imagePullPolicy": "IfNotPresent",
		joinConfiguration + ".nodeRegistration.imagePullPolicy": "IfNotPresent",
	} {
		if jsontree.StringAt(object, path) == defaultValue {
			object = jsontree.Without(object, path)
		}
	}
	return jsontree.WithoutEmpty(withoutZeroValues(object))
}

// withoutZeroValues removes empty strings and lists, which the controller's Go types read as unset.
// It tells two empty lists from unset ones: taints, which turns off kubeadm's default taint, and the endpoints of etcd.
func withoutZeroValues(value jsondiff.Value) jsondiff.Value {
	object, ok := value.(jsondiff.Object)
	if !ok {
		return value
	}
	pruned := jsondiff.Object{}
	for name, child := range object {
		if list, isList := child.(jsondiff.Array); isList && (len(list) > 0 || name == "taints" || name == "endpoints") || !isList && child != "" {
			pruned[name] = withoutZeroValues(child)
		}
	}
	return pruned
}

func (c Change) with(change func(jsondiff.Value) jsondiff.Value) Change {
	c.Before, c.After = change(c.Before), change(c.After)
	return c
}
