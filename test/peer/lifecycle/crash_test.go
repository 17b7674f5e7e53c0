package lifecycle

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

// At each hook the manager is killed twice: before it has asked, and when the extension has agreed but the answer is still on its way.
func killedAtEachStep(t *testing.T, r *rig) {
	s := newSite(t, r)
	defer r.ours.start()
	s.block(wholeLife...)
	kill := func() { r.ours.process().Kill() }
	passes := func(name hook) int {
		return len(slices.DeleteFunc(s.calls(), func(c call) bool { return c.Hook != name || c.Blocked }))
	}
	// pass starts with the manager down, and ends with it up.
	pass := func(name hook, expectHeld func()) {
		t.Helper()
		s.Expect(r.ours.isRunning()).To(BeFalse())
		s.unblock(name)
		r.extension.interrupt(gate{s.ObjectKey, name}, kill)
		r.ours.launch()
		s.Eventually(func() int { return passes(name) }).WithPolling(pollQuickly).Should(Equal(1), "%s after a restart", name)
		s.Expect(r.ours.isRunning()).To(BeFalse())
		expectHeld()
		r.ours.start()
		s.Eventually(func() int { return passes(name) }).WithPolling(pollQuickly).Should(BeNumerically(">", 1), "%s after its answer was lost", name)
	}
	nothingIsHeld := func() {}
	upgradeIsHeld := func() { s.expectUpgradeHeld(newVersion) }

	r.providers.stalled.Store(s.Namespace, true)
	s.createCluster()
	s.expectUnprovisioned()
	kill()
	pass(beforeCreate, s.expectUnprovisioned)

	s.Eventually(func(g Gomega) bool { return s.cluster(g).Spec.ControlPlaneEndpoint.IsValid() }).Should(BeTrue())
	kill()
	r.providers.stalled.Delete(s.Namespace)
	s.awaitProvisioned()
	pass(afterInitialized, nothingIsHeld)
	s.awaitPassed(afterInitialized)

	r.providers.stalled.Store(s.Namespace, true)
	s.setVersion(newVersion)
	kill()
	pass(beforeUpgrade, upgradeIsHeld)
	s.awaitBlocked(beforePlaneUpgrade)
	kill()
	pass(beforePlaneUpgrade, upgradeIsHeld)

	s.awaitCondition(ourCondition, "False", HavePrefix(string(afterPlaneUpgrade)))
	kill()
	r.providers.stalled.Delete(s.Namespace)
	s.awaitRunning(newVersion)
	pass(afterPlaneUpgrade, nothingIsHeld)
	s.awaitBlocked(afterUpgrade)
	kill()
	pass(afterUpgrade, nothingIsHeld)
	s.awaitPassed(afterUpgrade)

	kill()
	deletePlainly(s)
	s.awaitStockRefused()
	pass(beforeDelete, func() { s.expectIntact(infraKind, planeKind, secretKind) })
	s.awaitGone()
	s.Expect(s.hooksCalled()).To(Equal(wholeLife))
}
