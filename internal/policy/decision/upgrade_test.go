package decision_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

const (
	from, to, other = "v1.33.4", "v1.34.1", "v1.34.2"
	soakStep        = `{name: soak, check: {expression: "true", for: 24h}}`
)

func TestASlotIsFreedOnlyIfNoCallWillDoThat(t *testing.T) {
	rollout := func(spec string, hooksPending bool, running ...string) decision.Upgrade {
		return decision.Upgrade{Version: to, ControlPlaneVersion: spec, RunningVersions: running, HooksPending: hooksPending}
	}
	for name, tc := range map[string]struct {
		slot    policyv1.SlotState
		upgrade decision.Upgrade
		idle    time.Duration
		freed   bool
	}{
		"still wanted":                   {policyv1.SlotQueued, decision.Upgrade{Version: "1.34.1"}, time.Hour, false},
		"another target":                 {policyv1.SlotReserved, decision.Upgrade{Version: other}, 2 * time.Minute, true},
		"another target after the start": {policyv1.SlotUpgrading, decision.Upgrade{Version: other}, time.Hour, false},
		"set back":                       {policyv1.SlotUpgrading, decision.Upgrade{Version: from}, time.Hour, true},
		"passed, and not stored yet":     {policyv1.SlotUpgrading, decision.Upgrade{Version: from}, 50 * time.Second, false},
		"rejected, and may come again":   {policyv1.SlotReserved, decision.Upgrade{Version: from, Rejected: true}, time.Hour, false},
		"unknown":                        {policyv1.SlotUpgrading, decision.Upgrade{}, time.Hour, false},

		"not claimed yet":      {policyv1.SlotReserved, decision.Upgrade{Version: to}, 4 * time.Minute, false},
		"not claimed for long": {policyv1.SlotReserved, decision.Upgrade{Version: to}, 6 * time.Minute, true},

		"another extension blocks":       {policyv1.SlotUpgrading, rollout(from, false, "1.33"), time.Hour, false},
		"the After hook is to come":      {policyv1.SlotUpgrading, rollout(to, true, to), time.Hour, false},
		"the After hook was skipped":     {policyv1.SlotUpgrading, rollout(to, false, to), time.Hour, true},
		"both hooks were skipped":        {policyv1.SlotQueued, rollout(to, false, to), time.Hour, true},
		"released during the rollout":    {policyv1.SlotUpgrading, rollout(to, false, to, from), time.Hour, false},
		"released, and no version shown": {policyv1.SlotUpgrading, rollout(to, false), time.Hour, false},
	} {
		f := newFixture(t, limitStep)
		f.call()
		f.run().Status.Slot.State = tc.slot
		decision.FollowUpgrade(f.run(), tc.upgrade, f.after(tc.idle).Now)
		freed := f.run().Status.Slot.State == policyv1.SlotReleased
		f.Expect(freed).To(Equal(tc.freed), name)
	}
}

func TestCallsKeepASlot(t *testing.T) {
	f := newFixture(t, limitStep+","+approvalStep)
	f.call()
	decision.ReserveSlot(f.run(), f.Now)
	f.call()
	decision.FollowUpgrade(f.run(), decision.Upgrade{Version: to}, f.after(time.Hour).Now)
	f.Expect(decision.HasSlot(f.run())).To(BeTrue(), "it waits at a later step")

	f.approve("a")
	f.call()
	f.Expect(f.after(55 * time.Second).call()).To(Equal("passed"))
	decision.FollowUpgrade(f.run(), decision.Upgrade{Version: from}, f.after(34*time.Second).Now)
	f.Expect(decision.HasSlot(f.run())).To(BeTrue(), "a repeated pass")
}

func TestARejectedUpgradeGoesOnWaitingBetweenAttempts(t *testing.T) {
	rejected := func() *fixture {
		f := newFixture(t, soakStep)
		f.call()
		decision.FollowUpgrade(f.run(), decision.Upgrade{Version: from, Rejected: true}, f.after(time.Minute).Now)
		decision.FollowUpgrade(f.run(), decision.Upgrade{Version: from}, f.after(time.Hour).Now)
		return f
	}
	f := rejected()
	f.Expect(f.after(23*time.Hour).call()).To(Equal("passed"), "the second attempt comes a day later")

	f = rejected()
	decision.FollowUpgrade(f.run(), decision.Upgrade{Version: from}, f.after(30*24*time.Hour).Now)
	f.Expect(f.run().Status.Phase).To(Equal(policyv1.RunAbandoned), "no attempt for a month")

	f = rejected()
	decision.FollowUpgrade(f.run(), decision.Upgrade{Version: to}, f.Now)
	decision.FollowUpgrade(f.run(), decision.Upgrade{Version: from}, f.Now)
	f.Expect(f.run().Status.Phase).To(Equal(policyv1.RunAbandoned), "accepted with a pause, and then set back")
}

// The check could be false between two attempts that another policy rejects.
func TestForIsWatchedUntilTheUpgradeIsOver(t *testing.T) {
	for _, hook := range []string{"BeforeClusterUpgrade", "BeforeControlPlaneUpgrade", "BeforeWorkersUpgrade"} {
		for _, mode := range []string{"Enforce", "Audit"} {
			f := newFixture(t)
			f.Call.Hook, f.policies = hook, []*decision.Policy{compile(f, "a", "mode: "+mode+", hooks: ["+hook+"], steps: ["+soakStep+"]")}
			f.call()
			f.Expect(decision.MayBeAskedAgain(f.run())).To(BeTrue(), "%s in %s mode", hook, mode)
			f.Expect(f.after(24 * time.Hour).call()).To(Equal("passed"))
			f.Expect(decision.MayBeAskedAgain(f.run())).To(BeTrue(), "%s in %s mode", hook, mode)
			f.Expect(decision.IsEndedBy(f.run(), to)).To(BeTrue(), hook)
			f.Expect(decision.IsEndedBy(f.run(), from)).To(BeFalse(), hook)
		}
	}
}
