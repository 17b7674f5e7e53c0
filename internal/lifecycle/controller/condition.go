package controller

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

// transitionTime answers "since when": it stays while the condition speaks of the same wait.
func transitionTime(existing *metav1.Condition, r report) metav1.Time {
	if existing != nil && (existing.Status == metav1.ConditionTrue) == r.passed && (existing.Reason == reasonWaiting) == (r.reason == reasonWaiting) &&
		strings.HasPrefix(existing.Message, describe(r.operation)) {
		return existing.LastTransitionTime
	}
	return metav1.Now()
}

// show writes the condition if it changed, with an Event unless it is a pass, which had its own.
func (r *reconciler) show(ctx context.Context, o *observation, rep report) error {
	existing := objects.Condition(o.cluster)
	isNews := existing == nil || existing.Reason != rep.reason || existing.Message != rep.message
	condition := metav1.Condition{
		Type: objects.ConditionType, Status: metav1.ConditionFalse, Reason: rep.reason, Message: rep.message,
		ObservedGeneration: o.cluster.Generation, LastTransitionTime: transitionTime(existing, rep),
	}
	if rep.passed {
		condition.Status = metav1.ConditionTrue
	}
	if err := objects.StoreCondition(ctx, r.Client, o.cluster, &condition); err != nil {
		return client.IgnoreNotFound(err)
	}
	if isNews && !rep.passed {
		kubeevents.Record(r.recorder, o.cluster, rep.event())
	}
	return nil
}

// rest brings the condition up to date when nothing is due. passed is the last hook that passed just now, if any.
func (r *reconciler) rest(ctx context.Context, o *observation, passed *report) error {
	existing := objects.Condition(o.cluster)
	view, _ := objects.ReadCluster(o.cluster)
	switch {
	case o.scope == machine.Foreign:
		return nil
	case o.scope == machine.Unmanaged:
		// The machine sees damaged state as none, so it is dropped here.
		if err := objects.StoreCluster(ctx, r.Client, o.cluster, view); err != nil {
			return client.IgnoreNotFound(err)
		}
		return client.IgnoreNotFound(objects.StoreCondition(ctx, r.Client, o.cluster, nil))
	case passed != nil:
		return r.show(ctx, o, *passed)
	case existing != nil && existing.Status != metav1.ConditionTrue && !view.State.CreateHeld:
		return r.show(ctx, o, report{passed: true, reason: reasonPassed, message: "No hook is pending"})
	}
	return nil
}
