// Package objects reads the lifecycle machine's view from Kubernetes objects, and writes it back.
package objects

import (
	"encoding/json"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Group starts our keys, and is the API group of the permissions that we check.
const Group = "sdk.runtime.cluster.x-k8s.io"

const (
	// OptInLabel turns hooks on for a namespace, and in Follow mode for an ExtensionConfig.
	OptInLabel = Group + "/lifecycle-hooks"
	// OptInValue is the one value of OptInLabel that counts.
	OptInValue = "enabled"
	// Finalizer keeps a Cluster until BeforeClusterDelete has passed.
	Finalizer = Group + "/lifecycle-hooks"
	// StateAnnotation holds our state as JSON, on Clusters and control planes.
	StateAnnotation = Group + "/lifecycle-state"
	// UpgradeLabel is on control planes that have state, so that a watch can select them.
	UpgradeLabel = Group + "/upgrading"
	// HoldValue is the value of the paused annotation when we set it.
	HoldValue = Group + "/upgrade-hold"
	// SkipAnnotation names a hook to pass once without calling it.
	SkipAnnotation = Group + "/skip-hook"
	// MoveAnnotation is how clusterctl marks the original of an object that it has moved.
	MoveAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"

	// ConditionType is our condition on Clusters.
	ConditionType = "LifecycleHooksPassed"

	// FieldManager marks our writes. The webhook configuration lets them by if the writer may "manage" lifecyclehooks.
	FieldManager = "runtime-sdk-lifecycle"

	// ControlPlaneGroup is the API group whose objects the upgrade hold covers.
	ControlPlaneGroup = "controlplane.cluster.x-k8s.io"
	// InfrastructureGroup is, with ControlPlaneGroup, the one whose objects the delete guard covers.
	InfrastructureGroup = "infrastructure.cluster.x-k8s.io"
)

// IsMoving reports whether clusterctl has marked object.
func IsMoving(object metav1.Object) bool {
	_, marked := object.GetAnnotations()[MoveAnnotation]
	return marked
}

func readState[S any](object metav1.Object) (state S, err error) {
	text, ok := object.GetAnnotations()[StateAnnotation]
	if !ok {
		return state, nil
	}
	if err := json.Unmarshal([]byte(text), &state); err != nil {
		var none S
		return none, fmt.Errorf("the annotation %s of %s is damaged, and `runtime-sdk release` removes it: %w", StateAnnotation, object.GetName(), err)
	}
	return state, nil
}

func writeState[S comparable](object metav1.Object, state S) {
	var none S
	text := ""
	if state != none {
		encoded, _ := json.Marshal(state) // strings and booleans always encode
		text = string(encoded)
	}
	setAnnotation(object, StateAnnotation, text)
}

func setAnnotation(object metav1.Object, key, value string) {
	object.SetAnnotations(with(object.GetAnnotations(), key, value))
}

// with returns a copy of m in which key has value, or is absent if that is empty.
func with(m map[string]string, key, value string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, m)
	if changed[key] = value; value == "" {
		delete(changed, key)
	}
	if len(changed) == 0 {
		return nil
	}
	return changed
}
