package lifecycle

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func unusualVersionEdits(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision()
	s.step("second minor during a hold", secondMinorDuringHold)
	s.step("rollback of a failed upgrade", rollbackOfFailedUpgrade)
	s.step("edit during a rollout", editDuringRollout)
}

// The control plane's own webhook compares an edit with the held version, and would let this one through.
func secondMinorDuringHold(s *site) {
	before := s.machines()
	s.block(beforeUpgrade)
	s.setVersion(newVersion)
	s.awaitBlocked(beforeUpgrade)
	s.Expect(s.patchAs(s.rig.editor, s.plane, versionPatch("v1.35.0"))).To(beDenied(`1\.33`))
	s.Expect(s.expectHeldAt(beforeUpgrade)).To(Equal(before))

	s.setVersion(oldVersion)
	s.awaitPassed(afterInitialized)
	s.awaitAtRest()
	s.unblock(beforeUpgrade)
	s.Expect(s.machines()).To(Equal(before))
	s.Expect(sequence(s.calls())[2:]).To(Equal([]string{describe(beforeUpgrade, oldVersion, newVersion)}))
}

func rollbackOfFailedUpgrade(s *site) {
	before := s.machines()
	s.patch(s.plane, s.planePatch(newVersion, brokenTemplate))
	s.awaitPlane(ContainElement(And(HaveField("Version", newVersion), HaveField("HasNode", false))))

	s.block(upgradeHooks...)
	callsBefore := len(s.calls())
	s.patch(s.plane, s.planePatch(oldVersion, oldTemplate))
	s.Expect(s.get(s, s.plane).GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	s.awaitPlane(Equal(before.Plane))
	s.awaitWarning(MatchRegexp(`(?i)roll(ed|ing)? ?back`))
	s.awaitPassed(afterInitialized)
	s.awaitAtRest()
	s.Expect(s.calls()[callsBefore:]).To(BeEmpty())
	s.unblock(upgradeHooks...)
}

// A pause would freeze the rollout, so the edit is rejected while a hook blocks, and accepted as it is once all pass.
func editDuringRollout(s *site) {
	old := s.machines().Plane[0]
	finishRollout := s.holdDeletion(old)
	s.patch(s.plane, s.planePatch(oldVersion, newTemplate))
	s.awaitPlane(ContainElement(beDeleting(old)))

	s.block(beforeUpgrade)
	s.Expect(s.patchAs(s.rig.editor, s.plane, versionPatch(newVersion))).To(beDeniedBy(beforeUpgrade))
	s.unblock(beforeUpgrade)
	callsBefore, afterPlane := len(s.calls()), s.machinesAtNextCall(afterPlaneUpgrade)
	s.setVersion(newVersion)
	s.Expect(s.get(s, s.plane).GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))

	finishRollout()
	s.Expect(afterPlane()).To(HaveField("Plane", run(1, newVersion)))
	s.awaitPassed(afterUpgrade)
	s.Expect(firstCalls(s.calls()[callsBefore:])).To(Equal([]string{
		describe(beforeUpgrade, oldVersion, newVersion), describe(beforePlaneUpgrade, oldVersion, newVersion),
		describe(afterPlaneUpgrade, "", newVersion), describe(afterUpgrade, "", newVersion),
	}))
}

// The gate stands for one that waits for a healthy Cluster. It never opens here, and the control plane must not depend on it.
func versionEditsDuringRepairs(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision(healthCheckManifest)
	s.block(beforeUpgrade)
	s.step("reject mode leaves scaling, remediation and status alone", longRejection)
	s.step("pause mode never freezes a repair", editDuringRepair)
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized, beforeUpgrade}))
}

func editDuringRepair(s *site) {
	failed := s.machines().Plane[0]
	finishRepair := s.holdDeletion(failed)
	// At rest the edit is accepted with a pause, and the user is told when that gets in the way.
	s.setVersion(newVersion)
	s.expectHeldAt(beforeUpgrade)
	s.fail(failed)
	s.awaitCondition(ourCondition, metav1.ConditionFalse, MatchRegexp(`(?i)repair|remediat`))
	s.awaitWarning(MatchRegexp(`(?i)repair|remediat`))
	s.setVersion(oldVersion)

	s.awaitPlane(ContainElement(beDeleting(failed)))
	s.Expect(s.patchAs(s.rig.editor, s.plane, versionPatch(newVersion))).To(beDeniedBy(beforeUpgrade))
	finishRepair()
	s.awaitPlane(haveReplaced(failed, 3))
}

func correctedVersionThenDeletion(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.step("version corrected before the first boot", func(s *site) {
		s.block(upgradeHooks...)
		s.create(clusterManifest, infraManifest, planeManifest(newVersion, brokenTemplate), workersManifest(newVersion, oldTemplate), poolManifest(newVersion))
		s.awaitPlane(HaveLen(1))
		stuck := s.machines().Plane[0]

		s.patch(s.plane, s.planePatch(newestVersion, oldTemplate))
		s.patch(deploymentKind, workersVersionPatch(newestVersion))
		s.patch(poolKind, workersVersionPatch(newestVersion))
		s.Expect(s.get(s, s.plane).GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
		s.Expect(s.remove(s.neighbour(stuck.Name).object(machineKind))).To(Succeed())
		s.awaitPlane(run(1, newestVersion))
		s.awaitWorkers(run(1, newestVersion))
		s.awaitPassed(afterInitialized)
		s.awaitProvisioned()
		s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized}))
	})
	s.step("backup before foreground deletion", backupBefore(deleteInForeground))
}
