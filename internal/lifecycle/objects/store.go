package objects

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
)

// StoreCluster writes view to the API server and to cluster. It fails with a conflict if the Cluster has changed.
// Before it lets go of a Cluster that was refused at create, it deletes that Cluster's workers.
func StoreCluster(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, view machine.Cluster) error {
	if view.Deleting && view.State.CreateHeld && !view.Finalizer {
		if err := discardWorkers(ctx, c, cluster); err != nil {
			return err
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(cluster)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind))
	if err := store(ctx, c, object, func() { WriteCluster(object, view) }); err != nil {
		return err
	}
	*cluster = clusterv1.Cluster{}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, cluster)
}

// StoreControlPlane is StoreCluster for a control plane.
func StoreControlPlane(ctx context.Context, c client.Client, plane *unstructured.Unstructured, view machine.ControlPlane) error {
	return store(ctx, c, plane, func() { WriteControlPlane(plane, view) })
}

func store(ctx context.Context, c client.Client, object *unstructured.Unstructured, change func()) error {
	before := object.DeepCopy()
	if change(); equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	wanted := object.GetAnnotations()[StateAnnotation]
	if err := c.Patch(ctx, object, unlessChanged(before), client.FieldOwner(FieldManager)); err != nil {
		return fmt.Errorf("updating %s %s: %w", before.GetKind(), client.ObjectKeyFromObject(before), err)
	}
	if object.GetAnnotations()[StateAnnotation] != wanted {
		return fmt.Errorf("the webhook undid a change to %s %s: this account needs the verb manage on lifecyclehooks.%s",
			before.GetKind(), client.ObjectKeyFromObject(before), Group)
	}
	return nil
}

// Condition returns our condition on a Cluster, or nil.
func Condition(cluster *clusterv1.Cluster) *metav1.Condition {
	return meta.FindStatusCondition(cluster.Status.Conditions, ConditionType)
}

// StoreCondition replaces our condition, or with nil removes it. It fails with a conflict if the Cluster has changed.
func StoreCondition(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, condition *metav1.Condition) error {
	before := cluster.DeepCopy()
	switch existing := Condition(cluster); {
	case condition == nil:
		meta.RemoveStatusCondition(&cluster.Status.Conditions, ConditionType)
	case existing == nil:
		cluster.Status.Conditions = append(cluster.Status.Conditions, *condition)
	default:
		*existing = *condition
	}
	if equality.Semantic.DeepEqual(before.Status, cluster.Status) {
		return nil
	}
	if equality.Semantic.DeepEqual(cluster.Status, clusterv1.ClusterStatus{}) {
		cluster.Status = clusterv1.ClusterStatus{} // left out of the patch's result: the CRD refuses an empty status
	}
	return c.Status().Patch(ctx, cluster, unlessChanged(before), client.FieldOwner(FieldManager))
}

func unlessChanged(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}
