package lifecycle

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// upgradeSequence is what an extension sees of one upgrade. The scenario with a ClusterClass shows that it is upstream's.
func upgradeSequence(from, to string) []string {
	return []string{
		describe(beforeUpgrade, from, to), describe(beforePlaneUpgrade, from, to), describe(afterPlaneUpgrade, "", to),
		describe(beforeWorkersUpgrade, from, to), describe(afterWorkersUpgrade, "", to), describe(afterUpgrade, "", to),
	}
}

func lifeSequence() []string {
	return slices.Concat([]string{string(beforeCreate), string(afterInitialized)}, upgradeSequence(oldVersion, newVersion), []string{string(beforeDelete)})
}

func describe(name hook, from, to string) string {
	return strings.Join(strings.Fields(fmt.Sprintln(name, from, to)), " ")
}

// sequence returns the hooks and versions of the calls, without the repeats of a retry.
func sequence(calls []call) []string {
	var all []string
	for _, c := range calls {
		all = append(all, describe(c.Hook, c.From, c.To))
	}
	return slices.Compact(all)
}

// firstCalls is sequence for hooks that a webhook calls. If the write meets a conflict, the API server asks the webhook again,
// which can repeat all of the Before hooks.
func firstCalls(calls []call) []string {
	var first []string
	for _, described := range sequence(calls) {
		if !slices.Contains(first, described) {
			first = append(first, described)
		}
	}
	return first
}

func controlPlaneFirst(s *site) {
	s.kubectl(s.render(planeManifest(newVersion, newTemplate), workersManifest(newVersion, newTemplate)), "apply", "--as=editor", "--openapi-patch=false")
}

func workersFirst(s *site) {
	s.kubectl(s.render(workersManifest(newVersion, newTemplate), planeManifest(newVersion, newTemplate)), "apply", "--as=editor", "--server-side", "--force-conflicts")
}

func oneApply(apply func(*site)) func(*testing.T, *rig) {
	return func(t *testing.T, r *rig) {
		s := newSite(t, r)
		s.provision(workersManifest(oldVersion, oldTemplate))
		afterPlane, afterWorkers := s.machinesAtNextCall(afterPlaneUpgrade), s.machinesAtNextCall(afterWorkersUpgrade)
		s.upgradeHookByHook(apply)
		s.Expect(afterPlane()).To(HaveField("Plane", run(1, newVersion)), "when %s was first called", afterPlaneUpgrade)
		s.Expect(afterWorkers()).To(HaveField("Workers", run(1, newVersion)), "when %s was first called", afterWorkersUpgrade)
		s.awaitPassed(afterUpgrade)

		deletePlainly(s)
		s.awaitGone()
		s.Expect(sequence(s.calls())).To(Equal(append(lifeSequence(), string(afterDelete))))
		s.Expect(s.calls()).To(HaveEach(HaveField("Caller", byUs)))
	}
}

func oneApplyWithClusterClass(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.create(classManifest)
	s.awaitClass(s.Name)
	s.create(classyManifest)
	s.Eventually(s.hooksCalled).Should(ContainElement(afterInitialized))
	s.awaitWorkers(run(1, oldVersion))
	s.awaitProvisioned()
	s.upgradeHookByHook(func(s *site) { s.patch(clusterKind, `{"spec":{"topology":{"version":"`+newVersion+`"}}}`) })
	s.Eventually(func() int { return s.callCount(afterUpgrade, false) }).ShouldNot(BeZero())

	deletePlainly(s)
	s.awaitGone()
	s.Expect(sequence(s.calls())).To(Equal(lifeSequence()))
	s.Expect(s.calls()).To(HaveEach(HaveField("Caller", byUpstream)))
}

// upgradeHookByHook lets each upgrade hook block in turn, and checks that only the Machines whose turn has come are replaced.
func (s *site) upgradeHookByHook(start func(*site)) {
	s.t.Helper()
	before := s.machines()
	s.block(upgradeHooks...)
	start(s)
	for _, name := range []hook{beforeUpgrade, beforePlaneUpgrade} {
		s.Expect(s.expectHeldAt(name)).To(Equal(before), "while %s blocks", name)
		s.unblock(name)
	}
	s.awaitPlane(run(1, newVersion))
	for _, name := range []hook{afterPlaneUpgrade, beforeWorkersUpgrade} {
		s.Expect(s.expectHeldAt(name).Workers).To(Equal(before.Workers), "while %s blocks", name)
		s.unblock(name)
	}
	s.awaitWorkers(run(1, newVersion))
	for _, name := range []hook{afterWorkersUpgrade, afterUpgrade} {
		s.awaitRetries(name)
		s.unblock(name)
	}
}

func workerOnlyChangeThenDeletion(t *testing.T, r *rig) {
	s := newSite(t, r)
	// kubeadm joins workers only at the control plane's minor version, so these are a patch version behind.
	groups := func(version string) string {
		return s.render(workersManifest(version, oldTemplate), namedWorkersManifest("NAME-second", version, oldTemplate))
	}
	s.create(clusterManifest, infraManifest, planeManifest(newestVersion, oldTemplate), groups(newVersion), healthCheckManifest)
	s.awaitPassed(afterInitialized)
	s.awaitProvisioned()

	s.step("worker-only change", func(s *site) {
		before, afterWorkers := s.machines(), s.machinesAtNextCall(afterWorkersUpgrade)
		s.block(beforeWorkersUpgrade)
		s.kubectl(groups(newestVersion), "apply", "--as=editor", "--openapi-patch=false")
		s.awaitSpecsSeen()
		s.Consistently(s.readMachines).Should(Equal(before))
		s.Expect(s.expectHeldAt(beforeWorkersUpgrade)).To(Equal(before))
		s.awaitBlocked(beforeWorkersUpgrade)

		s.fail(before.Workers[0])
		s.awaitWorkers(And(haveReplaced(before.Workers[0], 2), ContainElement(before.Workers[1])))

		s.unblock(beforeWorkersUpgrade)
		s.Expect(afterWorkers()).To(HaveField("Workers", run(2, newestVersion)))
		s.awaitPassed(afterWorkersUpgrade)
		s.awaitAtRest()
		s.Expect(s.machines().Plane).To(Equal(before.Plane))
		s.Expect(sequence(s.calls())[2:]).To(Equal([]string{
			describe(beforeWorkersUpgrade, newVersion, newestVersion), describe(afterWorkersUpgrade, "", newestVersion),
		}))
		s.Expect(s.callCount(beforeWorkersUpgrade, false)).To(Equal(1), "two MachineDeployments get one pair of hooks")
		s.Expect(s.callCount(afterWorkersUpgrade, false)).To(Equal(1), "two MachineDeployments get one pair of hooks")
	})
	s.step("deletion during an upgrade hold", deletionDuringUpgradeHold)
}

// A managed control plane is paused like any other. A MachinePool never is, so its change is rejected until its turn.
func managedUpgrade(t *testing.T, r *rig) {
	s := newManagedSite(t, r)
	s.provision(poolManifest(oldVersion))
	s.Eventually(func(g Gomega) []clusterv1.StatusVersion {
		pool := &clusterv1.MachinePool{}
		g.Expect(r.Client.Get(t.Context(), s.ObjectKey, pool)).To(Succeed())
		return pool.Status.Versions
	}).Should(ConsistOf(HaveField("Version", oldVersion)))
	upgradePool := func() error { return s.patchAs(r.editor, poolKind, workersVersionPatch(newVersion)) }
	awaitWaitingFor := func(name hook, what string) {
		t.Helper()
		s.awaitCondition(ourCondition, metav1.ConditionFalse, And(ContainSubstring(string(name)), ContainSubstring(what), ContainSubstring(newVersion)))
		s.Consistently(s.hooksCalled).ShouldNot(ContainElement(name))
	}

	s.block(upgradeHooks...)
	r.mocks.stalled.Store(s.Namespace, true)
	s.setVersion(newVersion)
	for _, name := range []hook{beforeUpgrade, beforePlaneUpgrade} {
		s.awaitBlocked(name)
		s.expectUpgradeHeld(newVersion)
		s.Expect(upgradePool()).To(beDenied(""), "while %s blocks", name)
		s.unblock(name)
	}
	awaitWaitingFor(afterPlaneUpgrade, "control plane")
	s.Expect(s.get(s, s.plane).GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	r.mocks.stalled.Delete(s.Namespace)
	s.awaitBlocked(afterPlaneUpgrade)
	s.Expect(upgradePool()).To(beDenied(""), "while %s blocks", afterPlaneUpgrade)
	s.unblock(afterPlaneUpgrade)

	s.Eventually(upgradePool).Should(beDeniedBy(beforeWorkersUpgrade))
	r.mocks.stalled.Store(s.Namespace, true)
	s.unblock(beforeWorkersUpgrade)
	s.Eventually(upgradePool).Should(Succeed())
	awaitWaitingFor(afterWorkersUpgrade, "MachinePool "+s.Name)
	r.mocks.stalled.Delete(s.Namespace)
	for _, name := range []hook{afterWorkersUpgrade, afterUpgrade} {
		s.awaitBlocked(name)
		s.unblock(name)
	}
	s.awaitPassed(afterUpgrade)
	s.Expect(sequence(s.calls())[2:]).To(Equal(upgradeSequence(oldVersion, newVersion)))
}

func noHandlerApplies(t *testing.T, r *rig) {
	s := newSiteLabelled(t, r, map[string]string{optInLabel: "enabled", ungatedLabel: "true"}).managed()
	s.block(wholeLife...)
	s.createCluster(poolManifest(oldVersion))
	s.awaitProvisioned()
	s.setVersion(newVersion)
	s.Expect(s.get(s, s.plane).GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	s.patch(poolKind, workersVersionPatch(newVersion))
	s.awaitRunning(newVersion)
	s.Expect(s.remove(s.object(s.plane))).To(Succeed())
	deletePlainly(s)
	s.awaitGone()
	s.Expect(s.calls()).To(BeEmpty())
}
