package objects

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// workerFinalizers are those that Cluster API adds even while the Cluster is paused.
var workerFinalizers = []struct{ kind, finalizer string }{
	{"MachineDeployment", clusterv1.MachineDeploymentFinalizer},
	{"MachinePool", clusterv1.MachinePoolFinalizer},
	{"MachineSet", clusterv1.MachineSetFinalizer},
	{"Machine", clusterv1.MachineFinalizer},
}

// discardWorkers deletes the workers of a Cluster that was never provisioned. Cluster API removes its finalizer
// from none whose Cluster is paused or gone, so they could not be deleted later, and nor could their namespace.
func discardWorkers(ctx context.Context, c client.Client, cluster *clusterv1.Cluster) error {
	for _, w := range workerFinalizers {
		if err := discard(ctx, c, cluster, w.kind, w.finalizer); err != nil {
			return fmt.Errorf("discarding the %ss of the refused Cluster %s: %w", w.kind, cluster.Name, err)
		}
	}
	return nil
}

func discard(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, kind, finalizer string) error {
	workers, err := unstartedWorkers(ctx, c, cluster, kind)
	if err != nil || len(workers) == 0 {
		return err
	}
	// The deletion comes first, because after it the finalizer cannot be put back.
	for i := range workers {
		if err := c.Delete(ctx, &workers[i]); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if workers, err = unstartedWorkers(ctx, c, cluster, kind); err != nil {
		return err
	}
	for i := range workers {
		worker := &workers[i]
		if err := store(ctx, c, worker, func() { setFinalizer(worker, finalizer, false) }); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// unstartedWorkers leaves out any with a sign of having run, as after a restore: its finalizer may be all that tracks a server.
func unstartedWorkers(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, kind string) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind))
	err := c.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil, nil
	}
	return slices.DeleteFunc(list.Items, func(worker unstructured.Unstructured) bool {
		spec, _ := worker.Object["spec"].(map[string]any)
		return spec["clusterName"] != cluster.Name || len(worker.GetOwnerReferences()) > 0 || spec["providerID"] != nil || spec["providerIDList"] != nil
	}), err
}
