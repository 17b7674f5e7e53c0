package lifecycle

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// holds is a namespace with a Cluster in each state that we can leave one in.
type holds struct {
	idle, creating, pausedByUser, upgrading, deleting *site
}

func newHolds(t *testing.T, r *rig) holds {
	s := newManagedSite(t, r)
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

// awaitMoving returns once upstream and the providers have done what each hold kept them from.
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
	s := newSiteLabelled(t, r, nil).managed()
	s.block(wholeLife...)
	r.mocks.stalled.Store(s.Namespace, true)
	s.createCluster()
	s.setOptIn(true)
	s.Eventually(func(g Gomega) []string { return s.cluster(g).Finalizers }).Should(ContainElement(ourFinalizer))
	r.mocks.stalled.Delete(s.Namespace)
	s.awaitProvisioned()

	s.setVersion(newVersion)
	s.awaitBlocked(beforeUpgrade)
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeUpgrade}))
}

func (s *site) release(args ...string) string {
	s.t.Helper()
	return s.runtimeSDK(append([]string{"release"}, args...)...)
}

// runtimeSDK returns the output of a command, with single spaces between its words.
func (s *site) runtimeSDK(args ...string) string {
	s.t.Helper()
	printed, err := exec.CommandContext(s.t.Context(), s.rig.ours.Options.Binary, append(args, "--kubeconfig", s.rig.Kubeconfig)...).CombinedOutput()
	s.Expect(err).NotTo(HaveOccurred(), "%s", printed)
	return strings.Join(strings.Fields(string(printed)), " ")
}

func releaseWhileRunning(t *testing.T, r *rig) {
	h := newHolds(t, r)
	h.idle.release("--namespace", h.idle.Namespace)
	h.awaitMoving()
}
