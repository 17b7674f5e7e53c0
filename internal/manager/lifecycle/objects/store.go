package objects

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// ConflictBackoff outlasts the burst of status writes that Cluster API makes to a Cluster that was just unpaused.
var ConflictBackoff = wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// Update runs write. After a conflict, it reads object from the API server and runs write again.
func Update[T clusterv1.Cluster | clusterv1.Machine, P interface {
	*T
	client.Object
}](ctx context.Context, c client.Client, object P, write func(P) error) error {
	isStale := false
	return retry.RetryOnConflict(ConflictBackoff, func() error {
		if isStale {
			fresh := P(new(T))
			if err := c.Get(ctx, client.ObjectKeyFromObject(object), fresh); err != nil {
				return err
			}
			*object = *fresh
		}
		isStale = true
		return write(object)
	})
}

// StoreCluster writes view to the API server and to cluster. It fails with a conflict if the Cluster has changed.
// Before it lets go of a Cluster that was never provisioned, it deletes that Cluster's workers.
func StoreCluster(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, view plan.Cluster) error {
	if view.Deleting && view.NeverProvisioned() && !view.Finalizer {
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
	managers := PausedManagers(cluster)
	*cluster = clusterv1.Cluster{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, cluster); err != nil {
		return err
	}
	return handBackPaused(ctx, c, cluster, managers)
}

// StorePart is StoreCluster for a control plane or a group of workers.
func StorePart(ctx context.Context, c client.Client, object *unstructured.Unstructured, view plan.Part) error {
	return store(ctx, c, object, func() { WritePart(object, view) })
}

func store(ctx context.Context, c client.Client, object client.Object, change func()) error {
	before := object.DeepCopyObject().(client.Object)
	if change(); equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	state := func() [4]string {
		annotations := object.GetAnnotations()
		return [4]string{annotations[StateAnnotation], annotations[CreateAnnotation], annotations[DrainAnnotation], annotations[TerminateAnnotation]}
	}
	wanted := state()
	if err := c.Patch(ctx, object, unlessChanged(before), client.FieldOwner(FieldManager)); err != nil {
		return fmt.Errorf("updating %s %s: %w", KindOf(before), client.ObjectKeyFromObject(before), err)
	}
	if state() != wanted {
		return fmt.Errorf("the webhook undid a change to %s %s: this account needs the verb manage on lifecyclehooks.%s",
			KindOf(before), client.ObjectKeyFromObject(before), Group)
	}
	return nil
}

func unlessChanged(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}
