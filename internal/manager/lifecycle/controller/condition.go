package controller

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/report"
)

// rejectionLifetime is longer than the intervals at which GitOps tools try again.
const rejectionLifetime = time.Hour

func (r *clusterReconciler) askAbout(ctx context.Context, o *observation, w plan.World, op plan.Operation) gate.Verdict {
	cluster := o.cluster.DeepCopy() // the call runs later, and a write changes o.cluster
	return r.ask(ctx, o.cluster, gate.Question[plan.Operation]{
		Namespace: o.namespace, Live: o.live, Operation: op,
		Call: func(ctx context.Context) ([]gate.Answer, error) { return calls.Call(ctx, r.Hooks, cluster, w, op) },
	})
}

// showVerdict reports a verdict that is not a pass, and returns when to look again.
func (r *clusterReconciler) showVerdict(ctx context.Context, o *observation, w plan.World, op plan.Operation, verdict gate.Verdict) (time.Duration, error) {
	if verdict.State != gate.Held {
		return verdict.RetryAfter, nil
	}
	delay, err := r.showHold(ctx, o, w, report.Answers(op, verdict.Answers, verdict.Err), false)
	return sooner(delay, verdict.RetryAfter), err
}

// showWait reports a hook that cannot be called yet.
func (r *clusterReconciler) showWait(ctx context.Context, o *observation, w plan.World, step plan.Step) (time.Duration, error) {
	r.gate.Forget(o.key)
	return r.showHold(ctx, o, w, report.Waiting(w, step), step.Action == plan.Blocked)
}

func (r *clusterReconciler) showHold(ctx context.Context, o *observation, w plan.World, rep report.Report, byAnnotation bool) (time.Duration, error) {
	rep = report.Held(w, rep).With(r.Filter.Groups.Unheld(o.cluster)...)
	r.holds.set(o.key, hold{
		byAnnotation: byAnnotation, blocksRepair: rep.Reason == runtimev1.RepairBlockedReason,
		since: transitionTime(objects.Condition(o.cluster), rep).Time,
	})
	return r.show(ctx, o.cluster, rep)
}

// rest brings the conditions up to date when nothing is due. passed is the last hook that passed just now, if any.
func (r *clusterReconciler) rest(ctx context.Context, o *observation, w plan.World, passed *report.Report) (time.Duration, error) {
	r.gate.Forget(o.key)
	r.holds.forget(o.key)
	if w.Scope == plan.Unmanaged {
		// Damaged state reads as none, so no step has removed it.
		if err := objects.StoreCluster(ctx, r.Client, o.cluster, w.Cluster); err != nil {
			return 0, client.IgnoreNotFound(err)
		}
		return 0, client.IgnoreNotFound(objects.RemoveConditions(ctx, r.Client, o.cluster, objects.ConditionTypes...))
	}
	if rep, changed := r.restingReport(o, w, passed); changed {
		return r.show(ctx, o.cluster, rep)
	}
	return 0, nil
}

// needsWriteAtRest reports whether rest would write anything.
func (r *clusterReconciler) needsWriteAtRest(o *observation, w plan.World) bool {
	if w.Scope == plan.Unmanaged {
		_, damage := objects.ReadCluster(o.cluster)
		return damage != nil || objects.Condition(o.cluster) != nil || objects.Rejection(o.cluster) != nil
	}
	_, changed := r.restingReport(o, w, nil)
	return changed
}

// restingReport returns the last pass with the notes that apply now, and whether the condition has to be written.
func (r *clusterReconciler) restingReport(o *observation, w plan.World, passed *report.Report) (rep report.Report, changed bool) {
	existing, notes := objects.Condition(o.cluster), r.Filter.Groups.Unheld(o.cluster)
	staysPaused := fmt.Sprintf(`The Cluster stays paused, because a manifest or a patch had spec.paused set to true. `+
		`To unpause it, run: kubectl patch cluster %s -n %s --type merge -p '{"spec":{"paused":false}}'`, o.key.Name, o.key.Namespace)
	var saysPaused bool
	switch {
	case w.Scope != plan.Managed, w.Cluster.State.CreateHeld:
		return rep, false
	case passed != nil:
		rep, saysPaused = *passed, passed.Operation.Hook == plan.BeforeClusterCreate
	case existing == nil:
		return report.NothingPending().With(notes...), len(notes) > 0
	case existing.Status == metav1.ConditionTrue:
		rep, saysPaused = report.Report{Passed: true, Reason: existing.Reason}, strings.HasSuffix(existing.Message, staysPaused)
		rep.Message, _, _ = strings.Cut(existing.Message, ". ")
	default:
		rep = report.NothingPending()
	}
	if saysPaused && w.Cluster.Paused == plan.PausedTrue {
		notes = append(notes, staysPaused)
	}
	rep = rep.With(notes...)
	return rep, passed != nil || existing.Message != rep.Message
}

// expireRejection removes the condition UpgradeRejected once nobody tries any more. It takes and returns a reconcile's result.
func (r *clusterReconciler) expireRejection(ctx context.Context, o *observation, again time.Duration, err error) (time.Duration, error) {
	rejection := objects.Rejection(o.cluster)
	if err != nil || rejection == nil {
		return again, err
	}
	if left := rejectionLifetime - time.Since(rejection.LastTransitionTime.Time); left > 0 {
		return sooner(again, left), nil
	}
	return again, client.IgnoreNotFound(objects.RemoveConditions(ctx, r.Client, o.cluster, runtimev1.UpgradeRejectedCondition))
}
