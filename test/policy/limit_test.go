package policy

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
	"github.com/capi-runtime/runtime-sdk/internal/testing/policyrig"
)

// twentyClusters counts a Cluster as upgrading from the pass of its Before hook until just before it calls its After hook.
// An upgrade ends only once a second one runs, so that a limit that is too strict fails as well.
func twentyClusters(t *testing.T, s *policyrig.Site) {
	const clusters = 20
	s.CreatePolicy(`hooks: [BeforeClusterUpgrade], steps: [{name: two, limit: {max: 2}}]`)
	var upgrading, started, finished, leadersKilled atomic.Int32
	var fleet sync.WaitGroup
	for i := range clusters {
		cluster := s.CreateCluster(fmt.Sprintf("c%d", i))
		fleet.Go(func() {
			s.Eventually(s.Ask(beforeUpgrade, cluster, oldVersion, newVersion), 3*harness.Patience, slowPoll/2).Should(Equal(passed))
			s.Expect(upgrading.Add(1)).To(BeNumerically("<=", 2), "Clusters that are upgrading")
			turn := started.Add(1)
			if turn%5 == 0 && turn < clusters && s.Rig.Kill(t, int(turn/5%2)) {
				leadersKilled.Add(1)
			}
			s.Eventually(started.Load, 2*harness.Patience, 20*time.Millisecond).Should(BeNumerically(">=", min(turn+1, clusters)))
			upgrading.Add(-1)
			s.Eventually(s.Ask(afterUpgrade, cluster, newVersion)).Should(Equal(passed))
			finished.Add(1)
		})
	}
	fleet.Wait()
	s.Expect(finished.Load()).To(BeEquivalentTo(clusters))
	s.Expect(leadersKilled.Load()).NotTo(BeZero())
	s.Expect(s.Runs()).To(And(HaveLen(clusters), HaveEach(HaveField("Status.Slot.State", policyv1.SlotReleased))))
}

func slotsAreFreed(t *testing.T, s *policyrig.Site) {
	s.CreatePolicy(`hooks: [BeforeClusterUpgrade], steps: [{name: one, limit: {max: 1}}]`)
	first := s.NewCluster("first")
	plane := mockplane.For(first, newVersion)
	s.Create(plane)
	s.Create(first)
	second, third := s.CreateCluster("second"), s.CreateCluster("third")
	ask := func(cluster *clusterv1.Cluster) func() (string, error) {
		return s.Ask(beforeUpgrade, cluster, oldVersion, newVersion)
	}
	waits := HavePrefix("WaitingForSlot")
	s.Eventually(ask(first)).Should(Equal(passed))
	s.Expect(ask(second)()).To(waits)
	s.Expect(ask(third)()).To(waits)
	age(t, s, first)
	s.Consistently(ask(second)).Should(waits, "an upgrade can take any time")

	s.Expect(s.Env.Client.Patch(t.Context(), plane, mockplane.Want(oldVersion))).To(Succeed())
	age(t, s, first)
	s.Eventually(ask(second)).Should(Equal(passed), "the first upgrade was called off")
	s.Expect(ask(third)()).To(waits)

	s.Delete(second)
	age(t, s, second)
	s.Eventually(ask(third)).Should(Equal(passed), "the second Cluster was deleted")
}

// age makes a Cluster's runs an hour older, because the leader leaves a recent run alone. That also has the leader look at them.
func age(t *testing.T, s *policyrig.Site, cluster *clusterv1.Cluster) {
	runs, err := s.Runs()
	s.Expect(err).NotTo(HaveOccurred())
	for _, run := range runs {
		if run.Spec.Cluster.Name == cluster.Name {
			s.Expect(s.Env.Client.Status().Patch(t.Context(), &run, mergePatch(`{"status":{"lastUpdateTime":%q}}`,
				run.Status.LastUpdateTime.Add(-time.Hour).Format(time.RFC3339)))).To(Succeed())
		}
	}
}

// upgradeWithoutItsAfterHook has each manager in turn give up on AfterClusterUpgrade, as it does for a skip or a release.
func upgradeWithoutItsAfterHook(t *testing.T, s *policyrig.Site) {
	s.CreatePolicy(`hooks: [BeforeClusterUpgrade], steps: [{name: one, limit: {max: 1}}]`)
	first := s.NewCluster("first")
	plane := mockplane.For(first, newVersion)
	plane.SetLabels(map[string]string{objects.UpgradeLabel: "true"})
	s.Create(plane)
	s.Create(first)
	s.Eventually(s.Ask(beforeUpgrade, first, oldVersion, newVersion)).Should(Equal(passed))
	s.Expect(s.Env.Client.Status().Patch(t.Context(), plane, mockplane.Runs(newVersion))).To(Succeed())
	askSecond := s.Ask(beforeUpgrade, s.CreateCluster("second"), oldVersion, newVersion)
	age(t, s, first)
	s.Consistently(askSecond).Should(HavePrefix("WaitingForSlot"), "our manager has a hook to call")

	s.Patch(first, `{"metadata":{"annotations":{"runtime.cluster.x-k8s.io/pending-hooks":"AfterClusterUpgrade,AfterWorkersUpgrade"}}}`)
	s.Patch(plane, `{"metadata":{"labels":null}}`)
	age(t, s, first)
	s.Consistently(askSecond).Should(HavePrefix("WaitingForSlot"), "upstream's manager has a hook to call")

	s.Patch(first, `{"metadata":{"annotations":null}}`)
	age(t, s, first)
	s.Eventually(askSecond).Should(Equal(passed))
}

// slotThatNoCallTakes has a Cluster that is no longer asked about after it has queued, as when somebody pauses it.
func slotThatNoCallTakes(t *testing.T, s *policyrig.Site) {
	s.CreatePolicy(`hooks: [BeforeClusterUpgrade], steps: [{name: one, limit: {max: 1}}]`)
	first, paused := s.CreateCluster("first"), s.CreateCluster("paused")
	askThird := s.Ask(beforeUpgrade, s.CreateCluster("third"), oldVersion, newVersion)
	s.Eventually(s.Ask(beforeUpgrade, first, oldVersion, newVersion)).Should(Equal(passed))
	s.Expect(s.Ask(beforeUpgrade, paused, oldVersion, newVersion)()).To(HavePrefix("WaitingForSlot"))
	age(t, s, paused)
	s.Eventually(s.Ask(afterUpgrade, first, newVersion)).Should(Equal(passed))
	s.Consistently(askThird).Should(HavePrefix("WaitingForSlot"), "the time in the queue does not count")
	age(t, s, paused)
	s.Eventually(askThird).Should(Equal(passed))
}

// approvalLongAfterARejection has a user who applies a change once, and an approver who comes when the Cluster no longer shows that.
func approvalLongAfterARejection(t *testing.T, s *policyrig.Site) {
	s.CreatePolicy(`hooks: [BeforeClusterUpgrade], steps: [{name: one, limit: {max: 1}}, {name: sign-off, approval: {}}]`)
	cluster := s.NewCluster("prod")
	s.Create(mockplane.For(cluster, oldVersion))
	s.Create(cluster)
	setConditions := func(conditions ...metav1.Condition) {
		cluster.Status = clusterv1.ClusterStatus{Phase: "Provisioned", Conditions: conditions}
		s.Expect(s.Env.Client.Status().Update(t.Context(), cluster)).To(Succeed())
	}
	setConditions(metav1.Condition{Type: runtimev1.UpgradeRejectedCondition, Status: metav1.ConditionTrue, Reason: "HookBlocked", LastTransitionTime: metav1.Now()})
	ask := s.Ask(beforeUpgrade, cluster, oldVersion, newVersion)
	s.Eventually(ask).Should(HavePrefix("WaitingForApproval"))
	s.Eventually(s.Run).Should(HaveField("Status.Rejected", true))

	setConditions()
	age(t, s, cluster)
	s.Eventually(s.Run).Should(HaveField("Status.Slot.State", policyv1.SlotReleased))
	s.Expect(s.Command("approve", "prod")).To(HavePrefix("Approved"))
	s.Eventually(ask).Should(Equal(passed))
}
