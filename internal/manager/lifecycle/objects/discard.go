package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
			return fmt.Errorf("discarding the %ss of Cluster %s, which was never provisioned: %w", w.kind, cluster.Name, err)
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
	for _, worker := range workers {
		if err := c.Delete(ctx, worker); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if workers, err = unstartedWorkers(ctx, c, cluster, kind); err != nil {
		return err
	}
	for _, worker := range workers {
		if err := store(ctx, c, worker, func() { setFinalizer(worker, finalizer, false) }); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// unstartedWorkers leaves out any with a sign of having run, as after a restore: its finalizer may be all that tracks a server.
func unstartedWorkers(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, kind string) ([]*unstructured.Unstructured, error) {
	workers, err := listMembers(ctx, c, cluster, clusterv1.GroupVersion.WithKind(kind))
	return slices.DeleteFunc(workers, func(worker *unstructured.Unstructured) bool {
		content := fields(worker.Object)
		return len(worker.GetOwnerReferences()) > 0 || content.text("spec", "providerID") != "" || len(content.list("spec", "providerIDList")) > 0
	}), err
}

// discardInfrastructure deletes the infrastructure of a Machine that was never started. Upstream would start it while
// the unpaused Machine waits for another controller's deletion hook, such as a KubeadmControlPlane's.
//
// A Machine's author chooses the reference. So it must be to a kind of machine in the Machine's own Cluster, with no sign of having run.
func discardInfrastructure(ctx context.Context, c client.Client, machine *clusterv1.Machine) error {
	reference := machine.Spec.InfrastructureRef
	if reference.APIGroup != InfrastructureGroup || !strings.HasSuffix(reference.Kind, "Machine") {
		return nil
	}
	server, err := getReferred(ctx, c, machine.Namespace, reference)
	if err != nil || server == nil || server.GetLabels()[clusterv1.ClusterNameLabel] != machine.Spec.ClusterName ||
		slices.ContainsFunc(server.GetOwnerReferences(), IsMachine) || fields(server.Object).text("spec", "providerID") != "" {
		return err
	}
	if err := c.Delete(ctx, server, client.Preconditions{ResourceVersion: new(server.GetResourceVersion())}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s %s, which was never provisioned: %w", reference.Kind, reference.Name, err)
	}
	return nil
}
