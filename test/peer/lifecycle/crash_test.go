package lifecycle

import (
	"testing"

	. "github.com/onsi/gomega"
)

// At each hook the manager is killed twice: before the hook has passed, and when the extension has agreed but the answer is still on its way.
// Where upstream can make progress without our webhooks, the hook becomes due while the manager is down.
func killedAtEachStep(t *testing.T, r *rig, awaitTurn func()) {
	awaitTurn()
	s := newSite(t, r)
	defer r.ours.Start(t)
	s.block(append(wholeLife, afterDelete)...)
	pass := s.passWhileKilling
	nothingIsHeld := func() {}

	s.createCluster(workersManifest(oldVersion, oldTemplate))
	pass(beforeCreate, s.expectUnprovisioned)
	// Upstream has made its last write to the Cluster's spec by the time there is a Machine.
	s.awaitPlane(HaveLen(1))
	r.ours.Kill()
	s.awaitPlane(run(1, oldVersion))
	pass(afterInitialized, nothingIsHeld)
	s.awaitPassed(afterInitialized)
	s.awaitProvisioned()

	before := s.machines()
	allAreHeld := func() { s.Consistently(s.readMachines).Should(Equal(before)) }
	workersAreHeld := func() { s.Consistently(s.readMachines).Should(HaveField("Workers", before.Workers)) }
	controlPlaneFirst(s)
	pass(beforeUpgrade, allAreHeld)
	s.awaitBlocked(beforePlaneUpgrade)
	pass(beforePlaneUpgrade, allAreHeld)

	// The old Machine cannot be deleted while the delete guard is down, so this one is killed in the middle of the rollout.
	s.awaitPlane(ContainElement(HaveField("Version", newVersion)))
	r.ours.Kill()
	s.awaitPlane(ContainElement(And(HaveField("Version", newVersion), HaveField("HasNode", true))))
	r.ours.Start(t)
	s.awaitBlocked(afterPlaneUpgrade)
	s.Expect(s.machines().Plane).To(run(1, newVersion))
	pass(afterPlaneUpgrade, workersAreHeld)
	s.awaitBlocked(beforeWorkersUpgrade)
	pass(beforeWorkersUpgrade, workersAreHeld)

	s.awaitWorkers(ConsistOf(HaveField("Version", newVersion)))
	r.ours.Kill()
	s.awaitWorkers(run(1, newVersion))
	pass(afterWorkersUpgrade, nothingIsHeld)
	s.awaitBlocked(afterUpgrade)
	pass(afterUpgrade, nothingIsHeld)
	s.awaitPassed(afterUpgrade)
	s.awaitAtRest()

	machinesKilledAtEachStep(s)

	parts := s.guardedParts()
	r.ours.Kill()
	deletePlainly(s)
	s.awaitUpstreamRefused()
	pass(beforeDelete, func() { s.expectIntact(parts) })
	s.awaitBlocked(afterDelete)
	pass(afterDelete, func() { s.cluster(s) })
	s.awaitGone()
	s.Expect(sequence(s.calls())).To(Equal(append(lifeSequence(), string(afterDelete))))
}

func machinesKilledAtEachStep(s *site) {
	old := s.neighbour(s.machines().Workers[0].Name)
	s.optInMachines()
	s.neighbour("").block(machineHooks...)
	s.Expect(s.remove(old.object(machineKind))).To(Succeed())
	old.passWhileKilling(beforeMachineDrain, func() { old.expectWaitingFor(beforeMachineDrain) })
	old.awaitMachineBlocked(beforeMachineTerminate)
	old.passWhileKilling(beforeMachineTerminate, func() { old.expectWaitingFor(beforeMachineTerminate) })

	s.awaitWorkers(ConsistOf(HaveField("Name", Not(Equal(old.Name)))))
	next := s.neighbour(s.machines().Workers[0].Name)
	next.passWhileKilling(beforeMachineCreate, next.expectNoInfrastructure)
	s.awaitAtRest()

	s.rig.ours.Kill()
	s.Expect(s.release("--namespace", s.Namespace)).To(ContainSubstring("Machine/" + next.Name))
	s.machinesHaveNothingOfOurs(s)
	s.labelNamespace(machineHooksLabel, "null")
	s.rig.ours.Start(s.t)
	s.Eventually(func(g Gomega) []string { return s.cluster(g).Finalizers }).Should(ContainElement(ourFinalizer))
}

// passWhileKilling lets a hook pass. It kills the manager before that, and again while the first answer is on its way.
func (s *site) passWhileKilling(name hook, expectHeld func()) {
	s.t.Helper()
	r := s.rig
	r.ours.Kill()
	s.unblock(name)
	r.extension.interrupt(gate{s.ObjectKey, name}, r.ours.Kill)
	r.ours.Launch()
	s.Eventually(func() int { return s.callCount(name, false) }).WithPolling(pollQuickly).Should(Equal(1), "%s after a restart", name)
	s.Expect(r.ours.Running()).To(BeFalse())
	expectHeld()
	r.ours.Start(s.t)
	s.Eventually(func() int { return s.callCount(name, false) }).WithPolling(pollQuickly).Should(BeNumerically(">", 1), "%s after its answer was lost", name)
}
