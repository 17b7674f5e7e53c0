package decision

import (
	"slices"
	"strings"
	"time"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

const (
	// settleTime covers a version change that has passed in a webhook and is not stored yet.
	// It is longer than passRefresh and the 34 s that the API server allows for a write.
	settleTime = time.Minute
	// slotClaimTime is how long a slot waits for its Cluster's next call, which normally comes within 10 s.
	slotClaimTime = 5 * time.Minute
)

// Upgrade is what a Cluster's objects say about its upgrade. A version is empty if it is not known.
type Upgrade struct {
	// Version is the one that the topology or the control plane asks for.
	Version string
	// Rejected says that a version change was denied recently, so its writer may try again.
	Rejected bool
	// ControlPlaneVersion is in the control plane's spec, and RunningVersions are in its status.
	ControlPlaneVersion string
	RunningVersions     []string
	// HooksPending says that a manager has yet to call a hook of an upgrade of the control plane.
	HooksPending bool
}

// followedHooks leaves out the workers' hooks, whose progress the control plane does not show.
var followedHooks = []string{hookcall.BeforeClusterUpgrade, "BeforeControlPlaneUpgrade", "AfterControlPlaneUpgrade", hookcall.AfterClusterUpgrade}

// FollowsUpgrade reports whether FollowUpgrade applies to a run.
func FollowsUpgrade(run *policyv1.HookRun) bool { return slices.Contains(followedHooks, run.Spec.Hook) }

// FollowUpgrade ends a run, or frees its slot, if no call is going to do that. If in doubt, it does neither.
func FollowUpgrade(run *policyv1.HookRun, u Upgrade, now time.Time) {
	status, idle := &run.Status, now.Sub(run.Status.LastUpdateTime.Time)
	// The later hooks can be about one step of a longer upgrade, so their versions say nothing about what is wanted.
	isFirst := run.Spec.Hook == hookcall.BeforeClusterUpgrade
	if isFirst && u.Version != "" {
		status.Rejected = (status.Rejected || u.Rejected) && sameVersion(u.Version, run.Spec.FromVersion)
	}
	switch {
	case idle < settleTime:
	case u.isOver(run):
		End(run, "the Cluster was upgraded without this run")
	case !isFirst || u.Rejected:
	case u.isWanted(run):
		if idle > slotClaimTime && isSlotUnclaimed(run) {
			releaseSlot(run)
		}
	case status.Rejected && idle < historyAge:
		// The writer is waiting for an approval or a `for`, which can take days. Other Clusters must not wait with it.
		releaseSlot(run)
	default:
		End(run, "the upgrade was called off")
	}
}

// isOver reports whether the control plane has left the run's first version, and the managers have no more hooks to call.
// That is what remains of an upgrade whose hooks were skipped or released.
func (u Upgrade) isOver(run *policyv1.HookRun) bool {
	isBehind := func(version string) bool { return version == "" || sameVersion(version, run.Spec.FromVersion) }
	return !u.HooksPending && !isBehind(u.ControlPlaneVersion) && len(u.RunningVersions) > 0 && !slices.ContainsFunc(u.RunningVersions, isBehind)
}

func (u Upgrade) isWanted(run *policyv1.HookRun) bool {
	if run.Status.Slot.State == policyv1.SlotUpgrading {
		// With any other version the Cluster is upgrading, and AfterClusterUpgrade will follow.
		return u.Version == "" || !sameVersion(u.Version, run.Spec.FromVersion)
	}
	return u.Version == "" || sameVersion(u.Version, run.Spec.ToVersion)
}

// IsEndedBy reports whether AfterClusterUpgrade for a version ends a run of the same Cluster.
func IsEndedBy(run *policyv1.HookRun, reached string) bool {
	if run.Spec.Hook == hookcall.BeforeClusterUpgrade {
		// It ends all but the next upgrade, because one that was overtaken gets no After hook of its own.
		return !sameVersion(run.Spec.FromVersion, reached)
	}
	return run.Spec.Hook != hookcall.AfterClusterUpgrade && run.Spec.ToVersion != "" && sameVersion(run.Spec.ToVersion, reached)
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }
