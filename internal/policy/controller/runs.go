package controller

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

// A run with a slot is looked at more often, because other Clusters wait for it.
const (
	runInterval  = time.Minute
	slotInterval = 10 * time.Second
)

const clusterDeleted = "the Cluster was deleted"

// runReconciler notices what no call reports: that an operation is over, or that a check with `for` was false in between.
type runReconciler struct{ Options }

// subjects are the objects that a run is about. One that is gone is nil.
type subjects struct{ cluster, machine *unstructured.Unstructured }

func (r *runReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	stored := &policyv1.HookRun{}
	if err := r.Cache.Get(ctx, request.NamespacedName, stored); err != nil || !decision.IsActive(stored) && !decision.MayBeAskedAgain(stored) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	run, result := stored.DeepCopy(), reconcile.Result{RequeueAfter: runInterval}
	if decision.HasSlot(run) {
		result.RequeueAfter = slotInterval
	}
	if err := r.update(ctx, run); err != nil {
		return reconcile.Result{}, err
	}
	if equality.Semantic.DeepEqual(stored.Status, run.Status) {
		return result, nil
	}
	return reconcile.Result{}, ignoreRace(r.Client.Status().Update(ctx, run))
}

func (r *runReconciler) update(ctx context.Context, run *policyv1.HookRun) error {
	about, err := r.subjectsOf(ctx, run)
	if err != nil {
		return err
	}
	if missing := about.missing(run); missing != "" {
		decision.End(run, missing)
		return nil
	}
	if decision.FollowsUpgrade(run) {
		if about.cluster.GetDeletionTimestamp() != nil {
			decision.End(run, clusterDeleted)
			return nil
		}
		upgrade, err := r.readUpgrade(ctx, about.cluster)
		if err != nil {
			return err
		}
		decision.FollowUpgrade(run, upgrade, time.Now())
	}
	call, err := hookcall.Restore(run, about.cluster, about.machine)
	if err != nil {
		return err
	}
	in := decision.Input{Call: call, Cluster: about.cluster.Object, Read: r.Objects.Reader(run.Spec.Cluster), Now: time.Now()}
	policy, err := r.policyThatApplies(ctx, r.Cache, run, in)
	if err != nil || policy == nil {
		policy, err = r.policyThatApplies(ctx, r.Client, run, in)
	}
	switch {
	case err != nil:
		return err
	// An upgrading Cluster keeps its slot, so that the limit is still exact if the policy is created again.
	case policy == nil && run.Status.Slot.State != policyv1.SlotUpgrading:
		decision.End(run, "the policy was deleted, or no longer applies")
	case policy != nil && decision.MayBeAskedAgain(run):
		policy.Recheck(ctx, run, in)
	}
	return nil
}

// policyThatApplies returns the run's policy, or nil if the next call would leave it out.
func (r *runReconciler) policyThatApplies(ctx context.Context, from client.Reader, run *policyv1.HookRun, in decision.Input) (*decision.Policy, error) {
	policy, err := r.Policies.Get(ctx, from, run.Spec.Policy)
	if err != nil || policy == nil || !slices.Contains(policy.Hooks, run.Spec.Hook) {
		return nil, err
	}
	namespace := &corev1.Namespace{}
	if err := from.Get(ctx, client.ObjectKey{Name: run.Spec.Cluster.Namespace}, namespace); err != nil {
		return nil, err
	}
	if !policy.Selects(namespace.Labels, in.Call.Object("cluster").GetLabels()) || !policy.Applies(ctx, in) {
		return nil, nil
	}
	return policy, nil
}

func (o Options) subjectsOf(ctx context.Context, run *policyv1.HookRun) (about subjects, err error) {
	if about.cluster, err = o.Objects.Get(ctx, "Cluster", run.Spec.Cluster); err == nil && run.Spec.Machine.Name != "" {
		about.machine, err = o.Objects.Get(ctx, "Machine", run.Spec.Machine)
	}
	return about, err
}

// missing says which subject of a run is gone, or returns "".
func (s subjects) missing(run *policyv1.HookRun) string {
	switch {
	case s.cluster == nil:
		return clusterDeleted
	case s.machine == nil && run.Spec.Machine.Name != "":
		return "the Machine was deleted"
	}
	return ""
}
