package handler

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

const (
	// slotWait is how long a call that has just queued waits for the leader, so that a free slot does not cost another call.
	slotWait = time.Second
	slotPoll = 20 * time.Millisecond
)

func hasChanges(results decision.Results) bool {
	return slices.ContainsFunc(results, func(r decision.Result) bool { return r.Changed })
}

// store writes the runs that have changed. Each write fails if the run is no longer the one that the decision saw.
func (h *Handler) store(ctx context.Context, results decision.Results) error {
	for _, result := range results {
		if !result.Changed {
			continue
		}
		switch err := h.write(ctx, result.Run); {
		case err == nil:
		case result.Policy.Audit:
			klog.FromContext(ctx).Error(err, "Failed to record the run of a policy in Audit mode", "HookRun", result.Run.Name)
		default:
			return fmt.Errorf("writing HookRun %s: %w", result.Run.Name, err)
		}
	}
	return nil
}

func (h *Handler) write(ctx context.Context, run *policyv1.HookRun) error {
	if run.ResourceVersion == "" {
		created := &policyv1.HookRun{ObjectMeta: run.ObjectMeta, Spec: run.Spec}
		if err := h.Client.Create(ctx, created); err != nil {
			return err
		}
		run.ObjectMeta = created.ObjectMeta
	}
	return h.Client.Status().Update(ctx, run)
}

// awaitSlot reports whether this call has queued a run, and the leader has given it a slot right away.
func (h *Handler) awaitSlot(ctx context.Context, results decision.Results) bool {
	i := slices.IndexFunc(results, func(r decision.Result) bool { return r.Changed && r.Run.Status.Slot.State == policyv1.SlotQueued })
	return i >= 0 && wait.PollUntilContextTimeout(ctx, slotPoll, slotWait, false, func(ctx context.Context) (bool, error) {
		run := &policyv1.HookRun{}
		return h.Cache.Get(ctx, client.ObjectKeyFromObject(results[i].Run), run) == nil && decision.HasSlot(run), nil
	}) == nil
}

// endUpgrades ends the runs of a Cluster whose upgrade is over, and so frees its slots, under every policy.
func (h *Handler) endUpgrades(ctx context.Context, call *hookcall.Call) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		runs := &policyv1.HookRunList{}
		if err := h.Client.List(ctx, runs, client.MatchingFields{"spec.cluster.namespace": call.Cluster.Namespace, "spec.cluster.name": call.Cluster.Name}); err != nil {
			return fmt.Errorf("listing HookRuns: %w", err)
		}
		for _, stored := range runs.Items {
			if stored.Spec.Cluster != call.Cluster || !decision.IsEndedBy(&stored, call.ToVersion) {
				continue
			}
			run := stored.DeepCopy()
			if decision.End(run, "the Cluster was upgraded without this run"); equality.Semantic.DeepEqual(run.Status, stored.Status) {
				continue
			}
			if err := h.Client.Status().Update(ctx, run); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("writing HookRun %s: %w", run.Name, err)
			}
		}
		return nil
	})
}
