package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/report"
)

// holder is what the reconcilers of Clusters and of Machines share: it asks the gate, and reports why an object waits.
type holder struct {
	Options
	cache          client.Reader
	members        *memberCache
	gate           *gate.Gate[plan.Operation]
	liveVersions   gate.LiveVersions
	conditionLimit gate.ConditionLimit
}

func newHolder(options Options, cache client.Reader, members *memberCache) *holder {
	return &holder{
		Options: options, cache: cache, members: members, conditionLimit: gate.NewConditionLimit(),
		gate: gate.New[plan.Operation](gate.Options{Registry: options.Hooks.Registry(), Check: options.RegistryCheck, Scheduler: options.Scheduler}),
	}
}

// ask completes a question about object, returns the gate's verdict, and records the warnings that are new in it.
func (h *holder) ask(ctx context.Context, object objects.Hooked, q gate.Question[plan.Operation]) gate.Verdict {
	op := q.Operation
	q.Object, q.Group, q.Hook = object, calls.Group(op.Hook), string(op.Hook)
	q.HeldSince = transitionTime(objects.Condition(object), report.Report{Operation: op}).Time
	verdict := h.gate.Ask(ctx, q)
	if verdict.IsNew {
		known := report.Notices(op, verdict.Previous)
		for _, notice := range report.Notices(op, verdict.Answers) {
			if !slices.Contains(known, notice) {
				h.Events.Record(object, notice)
			}
		}
	}
	return verdict
}

// transitionTime answers "since when": it stays while the condition speaks of the same wait.
func transitionTime(existing *metav1.Condition, r report.Report) metav1.Time {
	const waiting = runtimev1.WaitingForUpgradeReason
	if existing != nil && (existing.Status == metav1.ConditionTrue) == r.Passed && (existing.Reason == waiting) == (r.Reason == waiting) &&
		strings.HasPrefix(existing.Message, r.Operation.String()) {
		return existing.LastTransitionTime
	}
	return metav1.Now()
}

// show writes the condition if it changed, with an Event unless it is a pass, which had its own.
// Rewrites during one hold are limited: if show returns a delay, it wrote nothing and must be called again by then.
func (h *holder) show(ctx context.Context, object objects.Hooked, rep report.Report) (time.Duration, error) {
	existing := objects.Condition(object)
	isNews := existing == nil || existing.Reason != rep.Reason || existing.Message != rep.Message
	condition := metav1.Condition{
		Type: runtimev1.LifecycleHooksPassedCondition, Status: metav1.ConditionFalse, Reason: rep.Reason, Message: rep.Message,
		ObservedGeneration: object.GetGeneration(), LastTransitionTime: transitionTime(existing, rep),
	}
	if rep.Passed {
		condition.Status = metav1.ConditionTrue
	}
	if existing != nil && *existing == condition && objects.ReadWait(object.GetConditions(), condition.Type) == rep.Wait() {
		return 0, nil
	}
	if isSameHold := !rep.Passed && existing != nil && existing.LastTransitionTime == condition.LastTransitionTime; isSameHold {
		if delay := h.conditionLimit.Delay(object.GetUID()); delay > 0 {
			return delay, nil
		}
	}
	if err := objects.StoreCondition(ctx, h.Client, object, condition, rep.Wait()); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	h.liveVersions.Remember(client.ObjectKeyFromObject(object), object)
	if isNews && !rep.Passed {
		report.Record(h.Events, object, rep)
	}
	return 0, nil
}

// recordBypass leaves a trace if an operation has gone on although a handler that held it never agreed.
func (h *holder) recordBypass(object objects.Hooked, op plan.Operation, answers []gate.Answer) {
	if rep, isBypassed := report.Bypassed(op, objects.Holders(object, op.Hook), answers); isBypassed {
		report.Record(h.Events, object, rep)
	}
}

// showFailedWrite puts the error of a write into the condition, and returns it so that the write is tried again.
func (h *holder) showFailedWrite(ctx context.Context, object objects.Hooked, err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return err
	}
	_, showErr := h.show(ctx, object, report.WriteFailed(err))
	return errors.Join(err, showErr)
}

// sooner returns the shorter of two waits, of which zero means never.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
