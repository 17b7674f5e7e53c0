package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

// observation is a Cluster with what surrounds it. The objects are updated in place as they are written.
type observation struct {
	cluster   *clusterv1.Cluster
	namespace *metav1.PartialObjectMetadata
	scope     machine.Scope
	// plane is nil unless it may carry our state.
	plane *unstructured.Unstructured
}

// observe returns nil if there is no such Cluster.
func (r *reconciler) observe(ctx context.Context, reader client.Reader, key client.ObjectKey) (*observation, error) {
	o := &observation{cluster: &clusterv1.Cluster{}, namespace: objects.NewNamespace()}
	if err := reader.Get(ctx, key, o.cluster); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if err := reader.Get(ctx, client.ObjectKey{Name: key.Namespace}, o.namespace); err != nil {
		return nil, fmt.Errorf("reading the namespace: %w", err)
	}
	o.scope = r.Filter.Scope(o.cluster, objects.OptedIn(o.namespace))
	return o, nil
}

// isAtRest looks only at caches. They may be stale, so all that it can decide is to do nothing until the next event.
func (r *reconciler) isAtRest(ctx context.Context, key client.ObjectKey) bool {
	if len(r.planes.of(key)) > 0 {
		return false
	}
	o, err := r.observe(ctx, r.cache, key)
	if err != nil || o == nil {
		return err == nil
	}
	view, damage := objects.ReadCluster(o.cluster)
	if damage != nil || machine.Next(machine.World{Scope: o.scope, Cluster: view}).Action != machine.Rest {
		return false
	}
	condition := objects.Condition(o.cluster)
	return condition == nil || o.scope == machine.Foreign || o.scope == machine.Managed && condition.Status == metav1.ConditionTrue
}

// findPlane reads the Cluster's control plane if it may carry our state, and releases any other that names the Cluster.
func (r *reconciler) findPlane(ctx context.Context, key client.ObjectKey, o *observation) error {
	for _, tracked := range r.planes.of(key) {
		plane, err := objects.Get(ctx, r.Client, tracked.kind, tracked.ObjectKey)
		switch {
		case err != nil:
			return err
		case plane == nil || ownerOf(plane) != key:
		case o != nil && objects.Refers(o.cluster.Spec.ControlPlaneRef, plane):
			o.plane = plane
		default:
			if err := r.releaseOrphan(ctx, key, plane); err != nil {
				return err
			}
		}
	}
	if o == nil || o.plane != nil {
		return nil
	}
	// Just after a start, the tracker may not know yet of an upgrade that is under way.
	view, _ := objects.ReadCluster(o.cluster)
	if meta.IsStatusConditionFalse(o.cluster.Status.Conditions, objects.ConditionType) && !view.State.CreateHeld || view.State.Skipping.Exists() {
		var err error
		o.plane, err = objects.GetControlPlane(ctx, r.Client, r.Client.RESTMapper(), o.cluster)
		return err
	}
	return nil
}

func (r *reconciler) releaseOrphan(ctx context.Context, owner client.ObjectKey, plane *unstructured.Unstructured) error {
	view, _ := objects.ReadControlPlane(plane)
	if view.Moving {
		return nil // it is on its way out, and its copy must not find it running
	}
	r.warn(plane, "Release", "HoldReleased", fmt.Sprintf("Cluster %s does not refer to this control plane, so its upgrade hooks are dropped", owner.Name))
	return objects.StoreControlPlane(ctx, r.Client, plane, machine.ReleaseControlPlane(view))
}

// damagedError is state that only an operator can mend.
type damagedError struct{ error }

// world returns the machine's view of the observation.
func (r *reconciler) world(ctx context.Context, o *observation) (machine.World, error) {
	w := machine.World{Scope: o.scope}
	var clusterDamage, planeDamage error
	w.Cluster, clusterDamage = objects.ReadCluster(o.cluster)
	if o.plane != nil {
		w.ControlPlane, planeDamage = objects.ReadControlPlane(o.plane)
	}
	if o.scope != machine.Managed {
		return w, nil
	}
	if damage := errors.Join(clusterDamage, planeDamage); damage != nil {
		return w, damagedError{damage}
	}
	var err error
	if running := w.ControlPlane.State.Running; running.Hook == machine.AfterClusterUpgrade && !w.Cluster.Deleting {
		w.WorkersBehind, err = r.workersBehind(ctx, o.cluster, running.To)
	}
	return w, err
}

// workersBehind names the workers that do not run version. Machines are named only if no group explains them.
func (r *reconciler) workersBehind(ctx context.Context, cluster *clusterv1.Cluster, version string) ([]string, error) {
	var (
		deployments clusterv1.MachineDeploymentList
		pools       clusterv1.MachinePoolList
		machines    clusterv1.MachineList
	)
	for _, list := range []client.ObjectList{&deployments, &pools, &machines} {
		err := r.Client.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
		if err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("listing workers: %w", err)
		}
	}
	lags := func(v string) bool { return v != "" && !machine.Satisfies(v, version) }
	groupLags := func(replicas *int32, wanted string, running []clusterv1.StatusVersion) bool {
		return ptr.Deref(replicas, 1) > 0 && lags(wanted) ||
			slices.ContainsFunc(running, func(v clusterv1.StatusVersion) bool { return lags(v.Version) })
	}
	var behind []string
	for _, d := range deployments.Items {
		if groupLags(d.Spec.Replicas, d.Spec.Template.Spec.Version, d.Status.Versions) {
			behind = append(behind, "MachineDeployment "+d.Name)
		}
	}
	for _, p := range pools.Items {
		if groupLags(p.Spec.Replicas, p.Spec.Template.Spec.Version, p.Status.Versions) {
			behind = append(behind, "MachinePool "+p.Name)
		}
	}
	if len(behind) > 0 {
		return behind, nil
	}
	for _, m := range machines.Items {
		if _, inControlPlane := m.Labels[clusterv1.MachineControlPlaneLabel]; !inControlPlane && lags(m.Spec.Version) {
			behind = append(behind, "Machine "+m.Name)
		}
	}
	return behind, nil
}
