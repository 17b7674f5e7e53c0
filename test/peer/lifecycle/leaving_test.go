package lifecycle

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// holds is a namespace with a Cluster in each state that we can leave one in.
type holds struct {
	idle, creating, pausedByUser, upgrading, deleting *site
}

func newHolds(t *testing.T, r *rig) holds {
	s := newSite(t, r)
	h := holds{s, s.neighbour("creating"), s.neighbour("paused"), s.neighbour("upgrading"), s.neighbour("deleting")}
	h.creating.block(beforeCreate)
	h.pausedByUser.block(beforeCreate)
	h.upgrading.block(beforeUpgrade)
	h.deleting.block(beforeDelete)
	h.pausedByUser.create(clusterManifest + "  paused: true\n")
	for _, s := range []*site{h.idle, h.creating, h.upgrading, h.deleting} {
		s.createCluster()
	}
	for _, s := range []*site{h.idle, h.upgrading, h.deleting} {
		s.awaitPassed(afterInitialized)
		s.awaitProvisioned()
	}
	h.upgrading.setVersion(newVersion)
	deletePlainly(h.deleting)
	h.creating.awaitBlocked(beforeCreate)
	h.pausedByUser.awaitBlocked(beforeCreate)
	h.upgrading.awaitBlocked(beforeUpgrade)
	h.deleting.awaitBlocked(beforeDelete)
	return h
}

func (h holds) areClean(g Gomega) {
	for _, s := range []*site{h.idle, h.creating, h.upgrading} {
		s.hasNothingOfOurs(g)
	}
	paused := h.pausedByUser.cluster(g)
	g.Expect(paused.Spec.Paused).To(HaveValue(BeTrue()), "this pause is not ours")
	g.Expect(paused.Finalizers).NotTo(ContainElement(ourFinalizer))
	g.Expect(paused.Annotations).NotTo(HaveKey(HavePrefix(ourPrefix)))
}

// awaitMoving returns once stock and the providers have done what each hold kept them from.
func (h holds) awaitMoving() {
	h.idle.t.Helper()
	h.creating.awaitProvisioned()
	h.upgrading.awaitRunning(newVersion)
	h.deleting.awaitGone()
}

func optingOut(t *testing.T, r *rig) {
	h := newHolds(t, r)
	h.idle.setOptIn(false)
	h.idle.Eventually(h.areClean).Should(Succeed())
	h.awaitMoving()
	h.idle.Expect(h.creating.hooksCalled()).To(Equal([]hook{beforeCreate}))
	h.idle.Expect(h.upgrading.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized, beforeUpgrade}))
}

func optingInLate(t *testing.T, r *rig) {
	s := newSiteLabelled(t, r, nil)
	s.block(wholeLife...)
	r.providers.stalled.Store(s.Namespace, true)
	s.createCluster()
	s.setOptIn(true)
	s.Eventually(func(g Gomega) []string { return s.cluster(g).Finalizers }).Should(ContainElement(ourFinalizer))
	r.providers.stalled.Delete(s.Namespace)
	s.awaitProvisioned()

	s.setVersion(newVersion)
	s.awaitBlocked(beforeUpgrade)
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeUpgrade}))
}

func (s *site) release(args ...string) string {
	s.t.Helper()
	output, err := exec.CommandContext(s.t.Context(), s.rig.ours.binary, append([]string{"release", "--kubeconfig", s.rig.Kubeconfig}, args...)...).CombinedOutput()
	s.Expect(err).NotTo(HaveOccurred(), "%s", output)
	return strings.Join(strings.Fields(string(output)), " ")
}

func releaseWhileRunning(t *testing.T, r *rig) {
	h := newHolds(t, r)
	h.idle.release("--namespace", h.idle.Namespace)
	h.awaitMoving()
}

func ourManagerIsDown(t *testing.T, r *rig) {
	h := newHolds(t, r)
	s, elsewhere, bystander := h.idle, newSite(t, r), newSiteLabelled(t, r, nil)
	refused := newRefusedSite(t, r)
	elsewhere.block(beforeCreate)
	elsewhere.create(clusterManifest)
	s.create(restoredMachineManifest)
	defer r.ours.start()
	r.ours.process().Kill()
	bystander.createCluster(deploymentManifest)
	deletePlainly(refused)
	refused.setOptIn(false) // or the guard, which cannot answer, would keep its workers

	// Where we were invited, the gates stay shut.
	unreachable := MatchError(ContainSubstring("failed calling webhook"))
	s.Expect(r.editor.Create(t.Context(), s.neighbour("new").object(clusterKind))).To(unreachable)
	s.Expect(h.creating.patchAs(r.editor, clusterKind, `{"spec":{"paused":false}}`)).To(unreachable)
	s.Expect(s.patchAs(r.editor, planeKind, versionPatch(newVersion))).To(unreachable)
	s.Expect(s.remove(h.deleting.object(infraKind))).To(unreachable)
	s.Expect(s.remove(s.neighbour("restored").object(machineKind))).To(unreachable, "so remediation waits")
	s.patch(planeKind, `{"spec":{"zone":"any other edit goes through"}}`)

	s.Expect(s.release("--namespace", s.Namespace, "--dry-run")).To(And(
		ContainSubstring("Cluster/creating BeforeClusterCreate would be released"),
		ContainSubstring("MockControlPlane/upgrading BeforeClusterUpgrade would be released"),
		ContainSubstring("Cluster/deleting BeforeClusterDelete would be released"),
	))
	s.Expect(h.creating.cluster(s).Spec.Paused).To(HaveValue(BeTrue()))
	s.Expect(h.upgrading.get(s, planeKind).GetAnnotations()).To(HaveKey(clusterv1.PausedAnnotation))

	s.Expect(s.release("--namespace", s.Namespace)).To(ContainSubstring("kubectl label namespace " + s.Namespace + " " + optInLabel + "-"))
	h.areClean(s)
	s.Expect(h.deleting.cluster(s).Finalizers).NotTo(ContainElement(ourFinalizer))
	s.setOptIn(false)
	s.Expect(s.release("--namespace", s.Namespace)).To(Equal("Nothing to release."))

	s.Expect(elsewhere.cluster(s).Spec.Paused).To(HaveValue(BeTrue()))
	s.Expect(s.release("--all-namespaces")).To(ContainSubstring(elsewhere.Namespace + " Cluster/plain BeforeClusterCreate released"))
	elsewhere.hasNothingOfOurs(s)
	s.Expect(names(refused.list(s, clusterKind, deploymentKind, poolKind))).To(BeEmpty())
	refused.expectNeverAdopted()
	var clusters clusterv1.ClusterList
	s.Expect(r.Client.List(t.Context(), &clusters)).To(Succeed())
	s.Expect(clusters.Items).To(HaveEach(HaveField("Finalizers", Not(ContainElement(ourFinalizer)))))

	bystander.awaitProvisioned()
	bystander.awaitParts(secretKind, machineKind, infraMachineKind)
	bystander.setVersion(newVersion)
	bystander.awaitRunning(newVersion)
	bystander.hasNothingOfOurs(bystander)
	deletePlainly(bystander)
	bystander.awaitGone()
	bystander.Expect(bystander.calls()).To(BeEmpty())

	h.awaitMoving()
}
