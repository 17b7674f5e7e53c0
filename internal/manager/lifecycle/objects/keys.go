// Package objects reads what package plan decides on from Kubernetes objects, and writes its decisions back.
package objects

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// Group starts our keys, and is the API group of the permissions that we check.
const Group = "sdk.runtime.cluster.x-k8s.io"

// These are stored on users' objects. The keys that users set themselves are in api/v1beta2.
const (
	// StateAnnotation holds our state as JSON, on Clusters and their parts.
	StateAnnotation = Group + "/lifecycle-state"
	// RestoredAnnotation is on a Cluster that had been running before it was created and held.
	RestoredAnnotation = Group + "/restored"
	// SkippedAnnotation is on a part whose version change used the Cluster's skip-hook annotation.
	SkippedAnnotation = Group + "/skipped-hooks"
	// ArrivedAnnotation is on a part whose pending After hook has become due. It names that hook and its version.
	ArrivedAnnotation = Group + "/upgrade-arrived"
	// These are on a Machine until BeforeMachineCreate, BeforeMachineDrain and BeforeMachineTerminate have passed.
	CreateAnnotation    = Group + "/before-machine-create"
	DrainAnnotation     = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/runtime-sdk"
	TerminateAnnotation = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/runtime-sdk"
	// UpgradeLabel is on parts that have state.
	UpgradeLabel = Group + "/upgrading"
	// These are the values of other people's annotations when we set them.
	createHold  = Group + "/create-hold"
	upgradeHold = Group + "/upgrade-hold"
	deleteHold  = Group + "/delete-hold"

	// MoveAnnotation is how clusterctl marks the original of an object that it has moved.
	MoveAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"
	// BlockMoveAnnotation makes clusterctl move wait, and give up after about two minutes.
	BlockMoveAnnotation = "clusterctl.cluster.x-k8s.io/block-move"
)

// FieldManager marks our writes. They bypass the webhooks if the writer has the verb manage on lifecyclehooks.
const FieldManager = "runtime-sdk-lifecycle"

// IsMoving reports whether clusterctl has marked object.
func IsMoving(object metav1.Object) bool {
	_, marked := object.GetAnnotations()[MoveAnnotation]
	return marked
}

// readOwner tells by its value who set an annotation.
func readOwner(object metav1.Object, key, ours string) plan.Owner {
	switch value, set := object.GetAnnotations()[key]; {
	case value == ours:
		return plan.Us
	case set:
		return plan.SomeoneElse
	}
	return plan.Nobody
}

func writeOwner(object metav1.Object, key, ours string, owner plan.Owner) {
	if owner != plan.SomeoneElse {
		setAnnotation(object, key, valueIf(owner == plan.Us, ours))
	}
}

func valueIf(present bool, value string) string {
	if present {
		return value
	}
	return ""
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
