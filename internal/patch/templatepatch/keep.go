package templatepatch

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

// KeptFields describes, for messages, the fields of a patched template that upstream keeps.
const KeptFields = "spec.template.spec, the labels and annotations of spec.template.metadata, and those of metadata if the template is for Machines"

var (
	// passedOnPaths are what the next patch gets of a patched template.
	passedOnPaths = []string{"metadata.labels", "metadata.annotations", "spec"}
	// objectPaths are kept of every template, and ownPaths too if it stays a template.
	objectPaths = []string{"spec.template.metadata.labels", "spec.template.metadata.annotations", "spec.template.spec"}
	ownPaths    = []string{"metadata.labels", "metadata.annotations"}

	// protectedKeys are put back into the metadata of what upstream creates, if they were there before the patches.
	protectedKeys = map[string][]string{
		"labels": {
			clusterv1.ClusterNameLabel, clusterv1.ClusterTopologyOwnedLabel,
			clusterv1.ClusterTopologyMachineDeploymentNameLabel, clusterv1.ClusterTopologyMachinePoolNameLabel,
		},
		"annotations": {clusterv1.TemplateClonedFromNameAnnotation, clusterv1.TemplateClonedFromGroupKindAnnotation},
	}
	// protectedFields are put back into a control plane's spec if they had a value before the patches, from the template
	// or from the topology. The two versions of the provider contract have different paths.
	protectedFields = []string{
		"version", "replicas", "rollout.after", "machineTemplate.metadata",
		"machineTemplate.infrastructureRef", "machineTemplate.readinessGates", "machineTemplate.taints",
		"machineTemplate.nodeDrainTimeout", "machineTemplate.nodeVolumeDetachTimeout", "machineTemplate.nodeDeletionTimeout",
		"machineTemplate.spec.infrastructureRef", "machineTemplate.spec.readinessGates", "machineTemplate.spec.taints",
		"machineTemplate.spec.deletion.nodeDrainTimeoutSeconds", "machineTemplate.spec.deletion.nodeVolumeDetachTimeoutSeconds",
		"machineTemplate.spec.deletion.nodeDeletionTimeoutSeconds",
	}
)

// StaysTemplate reports whether upstream creates a template from a holder's template. Otherwise it creates a plain object.
func StaysTemplate(holder hooksv1.HolderReference) bool {
	return holder.Kind != "Cluster" && holder.Kind != "MachinePool"
}

// ManagedFields returns the fields of a control plane's spec that upstream sets itself, as far as the variables of
// the control plane's item reveal them. The others, such as the node timeouts, are only in the Cluster and its ClusterClass.
func ManagedFields(variables []hooksv1.Variable) []string {
	var builtin struct {
		ControlPlane struct {
			Replicas        json.RawMessage `json:"replicas"`
			MachineTemplate json.RawMessage `json:"machineTemplate"`
		} `json:"controlPlane"`
	}
	for _, variable := range variables {
		if variable.Name == "builtin" {
			_ = json.Unmarshal(variable.Value.Raw, &builtin) // a malformed one reveals nothing
		}
	}
	var managed []string
	if builtin.ControlPlane.Replicas != nil {
		managed = append(managed, "replicas")
	}
	if builtin.ControlPlane.MachineTemplate != nil {
		managed = append(managed, "machineTemplate.metadata", "machineTemplate.infrastructureRef", "machineTemplate.spec.infrastructureRef")
	}
	return managed
}

// Keep returns before with the changes of patched that upstream keeps, and the paths of the other changes.
// managed has the dotted paths below a control plane's spec that upstream sets itself, other than version.
func Keep(before, patched jsondiff.Value, holder hooksv1.HolderReference, managed ...string) (kept jsondiff.Value, dropped []string) {
	kept = copyFields(before, patched, objectPaths)
	metadata := "spec.template.metadata."
	if StaysTemplate(holder) {
		kept, metadata = copyFields(kept, patched, ownPaths), "metadata."
	}
	for field, keys := range protectedKeys {
		kept = restoreKeys(kept, before, metadata+field, keys)
	}
	if holder.FieldPath == "spec.controlPlaneRef" {
		for _, field := range protectedFields {
			path := "spec.template.spec." + field
			if value := jsontree.At(before, path); value != nil {
				kept = jsontree.With(kept, path, value)
			} else if field == "version" || slices.Contains(managed, field) {
				kept = withoutAdded(kept, before, path)
			}
		}
	}
	return kept, difference(kept, patched)
}

// EmptyRemoved returns patched with an empty object for each of the spec, the labels and the annotations that were removed
// as a whole. Upstream ignores such a removal, and takes an empty object.
func EmptyRemoved(before, patched jsondiff.Value) jsondiff.Value {
	for _, path := range slices.Concat(objectPaths, ownPaths) {
		if fields, _ := jsontree.At(before, path).(jsondiff.Object); len(fields) > 0 && jsontree.At(patched, path) == nil {
			patched = jsontree.With(patched, path, jsondiff.Object{})
		}
	}
	return patched
}

// copyFields leaves a field as it is if from lacks it. So a patch can empty a field, but cannot remove it.
func copyFields(to, from jsondiff.Value, paths []string) jsondiff.Value {
	for _, path := range paths {
		if value := jsontree.At(from, path); value != nil {
			to = jsontree.With(to, path, value)
		}
	}
	return to
}

// withoutAdded removes a field, and the objects above it that were added only to hold it.
func withoutAdded(from, before jsondiff.Value, path string) jsondiff.Value {
	if jsontree.At(from, path) == nil {
		return from
	}
	from = jsontree.Without(from, path)
	if end := strings.LastIndex(path, "."); end > 0 && jsontree.At(before, path[:end]) == nil {
		if parent, _ := jsontree.At(from, path[:end]).(jsondiff.Object); len(parent) == 0 {
			return withoutAdded(from, before, path[:end])
		}
	}
	return from
}

func restoreKeys(to, from jsondiff.Value, path string, keys []string) jsondiff.Value {
	original, _ := jsontree.At(from, path).(jsondiff.Object)
	current, _ := jsontree.At(to, path).(jsondiff.Object)
	restored := jsondiff.Object{}
	maps.Copy(restored, current)
	for _, key := range keys {
		if value, found := original[key]; found {
			restored[key] = value
		}
	}
	if len(restored) == 0 {
		return to
	}
	return jsontree.With(to, path, restored)
}

// difference ignores nulls and empty objects, such as the creationTimestamp that Go types add.
func difference(a, b jsondiff.Value) []string {
	return jsondiff.Paths(jsontree.WithoutEmpty(a), jsontree.WithoutEmpty(b))
}
