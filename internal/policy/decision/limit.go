package decision

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

type limitRule struct{ max int }

func (c *compiler) limit(source *policyv1.LimitStep, path *field.Path) *limitRule {
	if source.Max < 1 {
		c.fail(field.Invalid(path.Child("max"), source.Max, "must be at least 1"))
	}
	if slices.ContainsFunc(c.hooks, func(h hookcall.Hook) bool { return h.Name != hookcall.BeforeClusterUpgrade }) {
		c.fail(field.Forbidden(path, "a policy with a limit can have only the hook "+hookcall.BeforeClusterUpgrade))
	}
	return &limitRule{int(source.Max)}
}

func (r *limitRule) evaluate(_ context.Context, e *evaluation, step *Step) outcome {
	slot := &e.run.Status.Slot
	switch {
	case e.assumes(step):
		return assumed
	case e.policy.Audit:
		return waiting("would wait for an upgrade slot")
	case e.othersBlock && slot.State != policyv1.SlotUpgrading:
		return waiting("waiting for the other policies, and then for an upgrade slot")
	}
	e.needsSlot = true
	if HasSlot(e.run) {
		return met("has an upgrade slot")
	}
	if slot.State != policyv1.SlotQueued {
		*slot = policyv1.Slot{State: policyv1.SlotQueued, QueueTime: metav1.NewMicroTime(e.Now)}
	}
	return waiting("waiting for an upgrade slot (at most %d at a time)", r.max)
}

// HasSlot reports whether a run counts against its policy's limit.
func HasSlot(run *policyv1.HookRun) bool {
	return run.Status.Slot.State == policyv1.SlotReserved || run.Status.Slot.State == policyv1.SlotUpgrading
}

// ReserveSlot gives a queued run its slot. Its Cluster's next call claims it.
func ReserveSlot(run *policyv1.HookRun, now time.Time) {
	run.Status.Slot.State, run.Status.LastUpdateTime = policyv1.SlotReserved, metav1.NewTime(now)
}

// isSlotUnclaimed reports whether no call has come since the run got its slot.
func isSlotUnclaimed(run *policyv1.HookRun) bool {
	step := CurrentStep(run)
	return run.Status.Slot.State == policyv1.SlotReserved && step != nil && step.Type == TypeLimit
}

func releaseSlot(run *policyv1.HookRun) {
	if run.Status.Slot.State != "" {
		run.Status.Slot.State = policyv1.SlotReleased
	}
}

// NextInQueue returns those of a policy's runs that get a slot now, in the order in which they came.
func NextInQueue(runs []policyv1.HookRun, limit int) []*policyv1.HookRun {
	holders := sets.New[types.UID]()
	var queue, next []*policyv1.HookRun
	for i := range runs {
		if run := &runs[i]; HasSlot(run) {
			holders.Insert(run.Spec.Cluster.UID)
		} else if run.Status.Slot.State == policyv1.SlotQueued {
			queue = append(queue, run)
		}
	}
	slices.SortFunc(queue, func(a, b *policyv1.HookRun) int {
		return cmp.Or(a.Status.Slot.QueueTime.Compare(b.Status.Slot.QueueTime.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, run := range queue {
		// A Cluster whose target has changed must not wait for its own slot.
		if holders.Len() < limit || holders.Has(run.Spec.Cluster.UID) {
			holders.Insert(run.Spec.Cluster.UID)
			next = append(next, run)
		}
	}
	return next
}
