package decision

import (
	"cmp"
	"slices"
	"time"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

const (
	// historyAge is how long a run stays after its last change, once it is no longer active.
	historyAge = 30 * 24 * time.Hour
	// historyLength is counted for each policy and namespace, so that one tenant cannot erase the history of another.
	historyLength = 200
	// activeVersions bounds the active runs that differ only in their versions, which a Cluster's author can choose freely.
	activeVersions = 5
)

// Surplus returns the runs that should be deleted. It never returns one that has a slot. A run that has passed stays
// while another policy blocks its operation, because its approvals and Job results are still in use.
func Surplus(runs []policyv1.HookRun, now time.Time) []*policyv1.HookRun {
	changed := func(run *policyv1.HookRun) time.Time {
		return cmp.Or(run.Status.LastUpdateTime.Time, run.CreationTimestamp.Time)
	}
	newestFirst, blocked := make([]*policyv1.HookRun, len(runs)), map[policyv1.Operation]bool{}
	for i := range runs {
		if newestFirst[i] = &runs[i]; IsBlocking(&runs[i]) {
			blocked[runs[i].Spec.Operation] = true
		}
	}
	slices.SortFunc(newestFirst, func(a, b *policyv1.HookRun) int {
		return cmp.Or(changed(b).Compare(changed(a)), cmp.Compare(a.Name, b.Name))
	})

	type group struct {
		policy, namespace string
		operation         policyv1.Operation
	}
	seen := map[group]int{}
	var surplus []*policyv1.HookRun
	for _, run := range newestFirst {
		if !IsActive(run) && blocked[run.Spec.Operation] {
			continue
		}
		key, kept := group{policy: run.Spec.Policy, namespace: run.Spec.Cluster.Namespace}, historyLength
		if IsActive(run) {
			key.operation, kept = policyv1.Operation{Hook: run.Spec.Hook, Cluster: run.Spec.Cluster, Machine: run.Spec.Machine}, activeVersions
		}
		seen[key]++
		if seen[key] > kept && !HasSlot(run) || !IsActive(run) && now.Sub(changed(run)) > historyAge {
			surplus = append(surplus, run)
		}
	}
	return surplus
}
