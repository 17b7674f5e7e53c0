package admission

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// getCluster returns nil if there is no such Cluster.
func (w *Webhooks) getCluster(ctx context.Context, namespace, name string) (*clusterv1.Cluster, error) {
	if name == "" {
		return nil, nil
	}
	cluster := &clusterv1.Cluster{}
	if err := w.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, cluster); err != nil {
		if meta.IsNoMatchError(err) {
			return nil, nil
		}
		return nil, client.IgnoreNotFound(err)
	}
	return cluster, nil
}

// clusterOf returns the Cluster that object belongs to, or nil.
//
// The label of a control plane or an infrastructure object can be missing or wrong, and a second Cluster can refer to it.
// What counts is the oldest Cluster that refers to it and whose hooks apply to it, because nobody can forge an age.
func (w *Webhooks) clusterOf(ctx context.Context, object *unstructured.Unstructured) (*clusterv1.Cluster, error) {
	label, reference := object.GetLabels()[clusterv1.ClusterNameLabel], objects.ReferenceTo(object)
	if !w.Filter.Groups.Covers(reference.APIGroup) {
		return w.getCluster(ctx, object.GetNamespace(), cmp.Or(objects.ClusterNameOf(object), label))
	}
	// The index can lack a Cluster that is very new. Upstream labels and owns a part before it provisions anything.
	names, err := w.Clusters.Referring(ctx, object.GetNamespace(), reference)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == clusterv1.ClusterKind {
			names = append(names, owner.Name)
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(append(names, cmp.Or(label, object.GetName())))))

	var labelled, oldest *clusterv1.Cluster
	for _, name := range names {
		cluster, err := w.getCluster(ctx, object.GetNamespace(), name)
		if err != nil {
			return nil, err
		}
		if cluster == nil {
			continue
		}
		if name == label || labelled == nil && objects.Refers(cluster, reference) {
			labelled = cluster
		}
		if w.guardsPart(cluster, reference) && (oldest == nil || cmp.Or(cluster.CreationTimestamp.Compare(oldest.CreationTimestamp.Time), prefer(name == label)) < 0) {
			oldest = cluster
		}
	}
	return cmp.Or(oldest, labelled), nil
}

func prefer(first bool) int {
	if first {
		return -1
	}
	return 0
}

func (w *Webhooks) guardsPart(cluster *clusterv1.Cluster, reference clusterv1.ContractVersionedObjectReference) bool {
	view, _ := objects.ReadCluster(cluster) // damaged state has not passed anything
	return objects.Refers(cluster, reference) && w.Filter.Manages(cluster) && plan.GuardsParts(view)
}

// clusterOfPart returns the Cluster whose upgrade a part takes part in, or nil. If the part is held, that can only be the one that its state names.
func (w *Webhooks) clusterOfPart(ctx context.Context, object *unstructured.Unstructured, part plan.Part) (*clusterv1.Cluster, error) {
	isOwn := func(cluster *clusterv1.Cluster) bool {
		return cluster != nil && (part.Role != plan.ControlPlane || cluster.Spec.ControlPlaneRef == objects.ReferenceTo(object))
	}
	cluster, err := w.getCluster(ctx, object.GetNamespace(), part.State.Cluster)
	if err == nil && !isOwn(cluster) && !part.IsHeld() {
		cluster, err = w.clusterOf(ctx, object)
	}
	if err != nil || !isOwn(cluster) {
		return nil, err
	}
	return cluster, nil
}
