package controller

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// observation is a Cluster with what surrounds it. The objects are updated in place as they are written.
type observation struct {
	key client.ObjectKey
	// cluster is nil if there is none.
	cluster   *clusterv1.Cluster
	namespace *metav1.PartialObjectMetadata
	// members is empty unless a part may have our marks, or the Cluster may have been restored.
	members objects.Members
	// live is false if the objects come from caches.
	live bool
}

// observe reads a Cluster and its namespace.
func observe(ctx context.Context, reader client.Reader, key client.ObjectKey) (*observation, error) {
	o := &observation{key: key, cluster: &clusterv1.Cluster{}, namespace: objects.NewNamespace()}
	if err := reader.Get(ctx, key, o.cluster); err != nil {
		o.cluster = nil
		return o, client.IgnoreNotFound(err)
	}
	if err := reader.Get(ctx, client.ObjectKey{Name: key.Namespace}, o.namespace); err != nil {
		return nil, fmt.Errorf("reading the namespace: %w", err)
	}
	return o, nil
}

// objects returns what was read from the API server.
func (o *observation) objects() []metav1.Object {
	all := []metav1.Object{o.cluster, o.namespace}
	for _, object := range o.members.Objects {
		all = append(all, object)
	}
	return all
}

// world returns what package plan decides on, and any damage to the stored state that keeps it from deciding.
func (r *clusterReconciler) world(o *observation) (plan.World, error) {
	cluster, damage := objects.ReadCluster(o.cluster)
	w := plan.World{
		Scope: r.Filter.Scope(o.cluster, objects.OptedIn(o.namespace)), Cluster: cluster, Parts: o.members.Parts, Machines: o.members.Machines,
	}
	if w.Scope != plan.Managed {
		return w, nil
	}
	if len(w.Parts) > 0 || cluster.Deleting {
		w.Handled, _ = calls.Handled(r.Hooks.Registry(), plan.ClusterHooks, o.cluster, o.namespace)
		w.Audited = r.Auditor.Hooks(plan.ClusterHooks, o.cluster, o.namespace)
	}
	return w, errors.Join(damage, o.members.Damage)
}
