package lifecycle

import (
	"os/exec"
	"regexp"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

func moveAndRestore(t *testing.T, r *rig, awaitTurn func()) {
	everyHook := map[string]string{optInLabel: "enabled", machineHooksLabel: "enabled"}
	idle, held := newSiteLabelled(t, r, everyHook), newSite(t, r)
	idle.createCluster(workersManifest(oldVersion, oldTemplate))
	held.createCluster(workersManifest(oldVersion, oldTemplate))
	target := startRig(t, r)
	for _, s := range []*site{idle, held} {
		s.awaitPassed(afterInitialized)
		s.awaitProvisioned()
	}
	moved, heldThere, backup := idle.on(target, everyHook), held.on(target, optedIn), held.backUp()

	t.Run("through a management cluster that has not opted in", func(t *testing.T) { moveThereAndBack(newManagedSite(t, r), target) })
	t.Run("moves that must fail", func(t *testing.T) {
		s, there := held.within(t), heldThere.within(t)
		s.step("during an upgrade hold", func(s *site) { moveDuringUpgradeHold(s, there.within(s.t)) })
		s.step("without the verb move", func(s *site) { moveWithoutPermission(s, there.within(s.t)) })
		s.step("during a Machine's deletion", func(s *site) { moveDuringMachineHold(s, there.within(s.t)) })
		s.step("during a delete hold", func(s *site) { moveDuringDeleteHold(s, there.within(s.t)) })
	})
	awaitTurn()

	before := idle.machines()
	idle.block(wholeLife...)
	for _, m := range slices.Concat(before.Plane, before.Workers) {
		idle.neighbour(m.Name).block(beforeMachineCreate)
	}
	idle.moveTo(moved)
	target.takeInMemoryProviderFrom(t, r)
	t.Run("idle", func(t *testing.T) {
		t.Parallel()
		gatesWorkAfterMove(moved.within(t), before)
	})
	t.Run("restored running Cluster", func(t *testing.T) {
		t.Parallel()
		deleteRestoredCluster(newSite(t, target), backup)
	})
}

// startMove runs clusterctl move for the site's namespace.
func (s *site) startMove(from, to user) *kit.Process {
	cmd := exec.Command(programs.Clusterctl.Binary, "move", "--namespace", s.Namespace, "--kubeconfig", from.kubeconfig, "--to-kubeconfig", to.kubeconfig, "--v=5")
	cmd.Env = []string{"HOME=" + s.t.TempDir(), "CLUSTERCTL_DISABLE_VERSIONCHECK=true"}
	return kit.Run(s.t, cmd)
}

func (s *site) moveTo(there *site) {
	s.t.Helper()
	clusterctl := s.startMove(s.rig.operator, there.rig.operator)
	s.Eventually(clusterctl.Done()).Should(BeClosed())
	s.Expect(clusterctl.ExitCode()).To(BeZero(), "the exit code of clusterctl")
	s.Expect(names(s.list(s, append(partKinds, clusterKind)...))).To(BeEmpty())
}

// expectMoveStuck checks that clusterctl gets no further than the message, and takes nothing from the source.
// clusterctl would try again for minutes before it gives up, so it is interrupted.
func (s *site) expectMoveStuck(from, to user, message string) {
	s.t.Helper()
	parts := s.list(s, partKinds...)
	clusterctl := s.startMove(from, to)
	s.Eventually(func() bool {
		return !clusterctl.Running() || regexp.MustCompile(message).MatchString(clusterctl.Output())
	}).Should(BeTrue())
	s.Expect(clusterctl.Running()).To(BeTrue(), "clusterctl has ended, and never printed %q", message)
	s.expectIntact(parts)
	clusterctl.Kill()
	s.Expect(clusterctl.ExitCode()).NotTo(BeZero())
	s.expectIntact(parts)
	// clusterctl leaves the source paused.
	s.Expect(s.patchAs(s.rig.operator, clusterKind, `{"spec":{"paused":null}}`)).To(Succeed())
}

func (s *site) expectMoveBlocked(there *site) {
	s.t.Helper()
	everything := func() []string { return names(there.list(s, append(partKinds, clusterKind)...)) }
	before := everything()
	s.expectMoveStuck(s.rig.operator, there.rig.operator, "Move blocked by "+blockMoveAnnotation)
	s.Expect(everything()).To(Equal(before))
}

func moveDuringUpgradeHold(s, there *site) {
	before := s.machines()
	s.block(beforeUpgrade)
	s.setVersion(newVersion)
	s.awaitBlocked(beforeUpgrade)
	s.expectMoveBlocked(there)
	s.Expect(s.expectHeldAt(beforeUpgrade)).To(Equal(before))
	s.setVersion(oldVersion)
	s.awaitPassed(afterInitialized)
	s.awaitAtRest()
}

func moveWithoutPermission(s, there *site) {
	s.expectMoveStuck(s.rig.editor, there.rig.editor, needsMove)
	s.awaitAtRest()
}

func moveDuringMachineHold(s, there *site) {
	worker := s.neighbour(s.machines().Workers[0].Name)
	s.optInMachines()
	worker.block(beforeMachineDrain)
	s.Expect(s.remove(worker.object(machineKind))).To(Succeed())
	worker.awaitMachineBlocked(beforeMachineDrain)
	clusterctl := s.startMove(s.rig.operator, there.rig.operator)
	s.Eventually(clusterctl.Output).Should(ContainSubstring("Move blocked by " + blockMoveAnnotation))
	clusterctl.Kill()
	s.Expect(names(there.list(s, append(partKinds, clusterKind)...))).To(BeEmpty())
	s.Expect(s.patchAs(s.rig.operator, clusterKind, `{"spec":{"paused":null}}`)).To(Succeed())
	worker.unblock(beforeMachineDrain)
	s.awaitDeleted(worker.object(machineKind))
	s.awaitAtRest()
}

func moveDuringDeleteHold(s, there *site) {
	parts := s.guardedParts()
	s.block(beforeDelete)
	deletePlainly(s)
	s.awaitBlocked(beforeDelete)
	s.expectMoveBlocked(there)
	s.awaitRetries(beforeDelete)
	s.expectIntact(parts)
	s.unblock(beforeDelete)
	s.awaitGone()
}

// The way back is like a move from a bootstrap cluster, which has never run our manager.
func moveThereAndBack(s *site, target *rig) {
	there := s.on(target, nil)
	s.provision()
	s.block(wholeLife...)
	s.moveTo(there)
	there.awaitProvisioned()
	there.Eventually(there.hasNothingOfOurs).Should(Succeed())
	there.moveTo(s)
	s.awaitProvisioned()

	s.Expect(s.cluster(s).Finalizers).To(ContainElement(ourFinalizer))
	s.Consistently(s.calls).Should(HaveEach(HaveField("Blocked", false)))
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized}))
	deletePlainly(s)
	s.awaitBlocked(beforeDelete)
}

// gatesWorkAfterMove starts with every hook blocking.
func gatesWorkAfterMove(s *site, before machines) {
	s.awaitProvisioned()
	s.Expect(s.machines()).To(Equal(before))
	s.Expect(s.calls()).To(HaveEach(HaveField("Blocked", false)), "the move calls no hook")
	s.Expect(s.hooksCalled()).NotTo(ContainElement(afterDelete))
	for _, m := range slices.Concat(before.Plane, before.Workers) {
		s.Expect(s.neighbour(m.Name).calls()).To(HaveEach(And(HaveField("Hook", beforeMachineCreate), HaveField("Blocked", false))), "%s is not new", m.Name)
	}

	s.upgradeHookByHook(func(s *site) {
		s.setVersion(newVersion)
		s.patch(deploymentKind, workersVersionPatch(newVersion))
	})
	s.awaitPassed(afterUpgrade)
	s.Expect(s.neighbour(before.Workers[0].Name).hooksCalled()).To(Equal(machineHooks))
	parts := s.guardedParts()
	deletePlainly(s)
	s.awaitRetries(beforeDelete)
	s.expectIntact(parts)
	s.Expect(sequence(s.calls())).To(Equal(lifeSequence()))
}

func moveNeedsPermission(t *testing.T, r *rig) {
	s := newManagedSite(t, r)
	s.block(beforeUpgrade)
	// No webhook of ours sees this one being marked.
	plane := s.object(mockPlaneKind)
	plane.SetAnnotations(map[string]string{moveAnnotation: ""})
	s.Expect(unstructured.SetNestedField(plane.Object, oldVersion, "spec", "version")).To(Succeed())
	s.Expect(r.editor.Create(t.Context(), plane)).To(Succeed())
	s.create(clusterManifest, mockInfraManifest)
	s.awaitPassed(afterInitialized)
	s.awaitProvisioned()

	denied := beDenied(needsMove)
	s.Expect(s.patchAs(r.editor, mockPlaneKind, versionPatch(newVersion))).To(denied)
	s.Expect(s.remove(plane)).To(denied)
	s.patch(mockPlaneKind, `{"metadata":{"annotations":null}}`)
	s.Expect(s.patchAs(r.editor, mockPlaneKind, annotation(moveAnnotation, ""))).To(denied)
	s.Expect(s.patchAs(r.editor, clusterKind, annotation(moveAnnotation, ""))).To(denied)
	s.patch(mockInfraKind, annotation(moveAnnotation, ""))
	s.Expect(s.remove(s.object(mockInfraKind))).To(denied)

	// A copy that looks moved is a new Cluster to someone who may not move.
	twin := newManagedSite(t, r)
	twin.block(beforeCreate)
	copied := s.get(s, clusterKind)
	copied.SetNamespace(twin.Namespace)
	copied.SetResourceVersion("")
	s.Expect(unstructured.SetNestedField(copied.Object, true, "spec", "paused")).To(Succeed())
	s.Expect(r.editor.Create(t.Context(), copied)).To(Succeed())
	twin.awaitBlocked(beforeCreate)
}
