package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/report"
)

// maxSteps is more than any chain of steps. It ends a fight with a webhook that undoes our writes.
const maxSteps = 64

var errUnsettled = fmt.Errorf("the object did not settle in %d steps: is something undoing this manager's writes?", maxSteps)

type clusterReconciler struct {
	*holder
	holds *holdMetrics
}

// reconcileLive reads everything from the API server: on a stale namespace or Cluster, a release would skip a gate.
func (r *clusterReconciler) reconcileLive(ctx context.Context, key client.ObjectKey) (time.Duration, error) {
	o, err := observe(ctx, r.Client, key)
	if err != nil {
		return 0, err
	}
	o.live = true
	parts, orphans := r.members.partsOf(key, o.cluster)
	for _, orphan := range orphans {
		if err := r.releaseOrphan(ctx, o, orphan); err != nil {
			return 0, err
		}
	}
	if o.cluster == nil {
		r.gate.Forget(key)
		r.holds.forget(key)
		return 0, nil
	}
	if needsMembers(o.cluster, parts) || r.showsUpgrade(o) {
		if o.members, err = r.Filter.Groups.LoadMembers(ctx, r.Client, o.cluster); err != nil {
			return 0, err
		}
	}
	again, err := r.advance(ctx, o)
	again, err = r.expireRejection(ctx, o, again, err)
	r.liveVersions.Remember(key, o.objects()...)
	return again, err
}

// showsUpgrade reports whether the Cluster itself has signs of an upgrade, which the cache of its parts may not have yet.
func (r *clusterReconciler) showsUpgrade(o *observation) bool {
	world, _ := r.world(o)
	condition := objects.Condition(o.cluster)
	return world.Cluster.State.Skipping.Exists() || condition != nil && condition.Status == metav1.ConditionFalse && plan.Next(world).Action == plan.Rest
}

// advance takes steps until there is something to wait for, and returns when to look again.
func (r *clusterReconciler) advance(ctx context.Context, o *observation) (time.Duration, error) {
	var passed *report.Report
	registryChecked := false
	for range maxSteps {
		world, damage := r.world(o)
		if damage != nil {
			r.gate.Forget(o.key)
			r.holds.forget(o.key)
			return r.show(ctx, o.cluster, report.Damaged(damage))
		}

		step := plan.Next(world)
		op, isCalled := step.Operation, step.Action == plan.Call
		var outcome *report.Report
		var answers []gate.Answer
		switch {
		case step.Action == plan.Rest:
			return r.rest(ctx, o, world, passed)
		case step.Action == plan.Wait, step.Action == plan.Blocked:
			return r.showWait(ctx, o, world, step)
		case isCalled:
			verdict := r.askAbout(ctx, o, world, step.Operation)
			if verdict.State != gate.Passed {
				return r.showVerdict(ctx, o, world, step.Operation, verdict)
			}
			step, answers = plan.Pass(world, op), verdict.Answers
			outcome = new(report.Answers(op, answers, nil))
		case step.Skipped != 0:
			outcome = new(report.Skipped(o.cluster, op, step.Skipped))
		case step.Unasked && !registryChecked:
			// That a hook has no handler counts only if the registry is current.
			if err := r.RegistryCheck.Wait(ctx); err != nil {
				delay, err := r.showHold(ctx, o, world, report.Answers(step.Operation, nil, err), false)
				return sooner(delay, registryRetry), err
			}
			registryChecked = true
			continue
		}

		if err := r.write(ctx, o, world, step); err != nil {
			return 0, r.showFailedWrite(ctx, o.cluster, err)
		}
		if step.Skipped == 0 && op.Exists() {
			r.Auditor.AuditCluster(ctx, o.cluster, o.namespace, world, op)
		}
		// Workers also go on unasked after another group's pass, while the condition may still name the handlers.
		if step.Unasked && !world.Handled.Has(op.Hook) || isCalled {
			r.recordBypass(o.cluster, op, answers)
		}
		if outcome != nil {
			r.gate.Forget(o.key)
			r.holds.forget(o.key)
			report.Record(r.Events, o.cluster, *outcome)
			passed = outcome
		}
	}
	return 0, r.showFailedWrite(ctx, o.cluster, errUnsettled)
}

func (r *clusterReconciler) write(ctx context.Context, o *observation, before plan.World, step plan.Step) error {
	if step.Action == plan.WriteCluster {
		if err := objects.StoreCluster(ctx, r.Client, o.cluster, step.Cluster); err != nil {
			return err
		}
	}
	for _, part := range step.Parts {
		if err := o.members.Store(ctx, r.Client, part); err != nil {
			return err
		}
		if lost, isLost := plan.Overtaken(before, before.Part(part.PartID), part); isLost {
			r.Events.Record(o.cluster, report.Overtaken(part, lost))
		}
	}
	held := plan.Operation{Hook: plan.HeldBy(before.Cluster)}
	if i := slices.IndexFunc(before.Parts, plan.Part.IsHeld); i >= 0 {
		held = before.Parts[i].State.Held
	} else if step.Action != plan.WriteCluster {
		return nil
	}
	if before.Scope == plan.Unmanaged && held.Exists() {
		report.Record(r.Events, o.cluster, report.Released(held, objects.Holders(o.cluster, held.Hook), "This Cluster gets no lifecycle hooks any more, so its hold was released without one"))
	}
	return nil
}
