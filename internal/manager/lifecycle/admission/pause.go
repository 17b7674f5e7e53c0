package admission

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
)

// asksForPause reports whether a write to a held Cluster wants spec.paused to be true. It is true already,
// and a webhook sees the result of a patch and not the patch, so the wish has to show in some other way.
func asksForPause(req admission.Request, old, cluster *clusterv1.Cluster) bool {
	if applied := cluster.Annotations[corev1.LastAppliedConfigAnnotation]; applied != old.Annotations[corev1.LastAppliedConfigAnnotation] {
		var manifest struct {
			Spec struct{ Paused bool }
		}
		return json.Unmarshal([]byte(applied), &manifest) == nil && manifest.Spec.Paused
	}
	var options metav1.UpdateOptions
	_ = json.Unmarshal(req.Options.Raw, &options) // without options there is no sign
	if options.FieldManager == "kubectl-patch" {
		// The usual way to pause. If it changes nothing, what it set was set already.
		return equality.Semantic.DeepEqual(old.Spec, cluster.Spec) && equality.Semantic.DeepEqual(old.Labels, cluster.Labels) &&
			equality.Semantic.DeepEqual(old.Annotations, cluster.Annotations) && equality.Semantic.DeepEqual(old.Finalizers, cluster.Finalizers)
	}
	return appliesPaused(cluster, options.FieldManager)
}

// appliesPaused reports whether manager writes only by server-side apply, and its manifest has spec.paused.
func appliesPaused(cluster *clusterv1.Cluster, manager string) bool {
	isManager := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager && entry.Subresource == "" }
	updates := func(entry metav1.ManagedFieldsEntry) bool {
		return isManager(entry) && entry.Operation != metav1.ManagedFieldsOperationApply
	}
	return slices.ContainsFunc(objects.PausedManagers(cluster), isManager) && !slices.ContainsFunc(cluster.ManagedFields, updates)
}

// isPausedByClusterctl reports whether clusterctl pauses the Cluster with this write.
func isPausedByClusterctl(old, cluster *clusterv1.Cluster) bool {
	return !ptr.Deref(old.Spec.Paused, false) && ptr.Deref(cluster.Spec.Paused, false) &&
		slices.ContainsFunc(objects.PausedManagers(cluster), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "clusterctl" })
}
