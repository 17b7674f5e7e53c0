package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

// slotReconciler hands out the slots of one policy. It is the only writer that reserves a slot, and it counts from
// a consistent list. Other writers only free slots, so the count can be too high but never too low.
type slotReconciler struct{ Options }

func (r *slotReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if due, err := r.isDue(ctx, request.Name); err != nil || !due {
		return reconcile.Result{}, err
	}
	policy, err := r.Policies.Get(ctx, r.Client, request.Name)
	if err != nil || policy == nil || policy.Audit {
		return reconcile.Result{}, err
	}
	runs := &policyv1.HookRunList{}
	if err := r.Client.List(ctx, runs, client.MatchingFieldsSelector{Selector: fields.AndSelectors(
		fields.OneTermEqualSelector("spec.policy", policy.Name), fields.OneTermNotEqualSelector("status.slot.state", string(policyv1.SlotReleased)),
	)}); err != nil {
		return reconcile.Result{}, err
	}
	for _, run := range decision.NextInQueue(runs.Items, policy.Limit()) {
		decision.ReserveSlot(run, time.Now())
		if err := r.Client.Status().Update(ctx, run); err != nil {
			return reconcile.Result{}, ignoreRace(err)
		}
	}
	return reconcile.Result{}, nil
}

// isDue reports whether the watches show a slot to hand out.
func (r *slotReconciler) isDue(ctx context.Context, name string) (bool, error) {
	policy, err := r.Policies.Get(ctx, r.Cache, name)
	if err != nil || policy == nil || policy.Limit() == 0 {
		return false, err
	}
	runs := &policyv1.HookRunList{}
	if err := r.Cache.List(ctx, runs, client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	own := slices.DeleteFunc(runs.Items, func(run policyv1.HookRun) bool { return run.Spec.Policy != name })
	return len(decision.NextInQueue(own, policy.Limit())) > 0, nil
}
