package decision_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

func TestASlotIsHeldOnlyWhileNothingElseBlocks(t *testing.T) {
	f := newFixture(t, healthStep+","+limitStep, approvalStep)
	f.call()
	f.Expect(f.run().Status.Slot).To(BeZero(), "another policy blocks")
	f.approve("b")
	f.call()
	f.Expect(f.run().Status.Slot.State).To(Equal(policyv1.SlotQueued))

	f.run().Status.Slot.State, f.objects = policyv1.SlotReserved, nil
	f.call()
	f.Expect(f.run().Status.Slot.State).To(Equal(policyv1.SlotReleased), "an earlier step is no longer met")

	f.run().Status.Slot.State, f.objects = policyv1.SlotReserved, []map[string]any{{}}
	f.Expect(f.call()).To(Equal("passed"))
	f.objects = nil
	f.call()
	f.Expect(f.run().Status.Slot.State).To(Equal(policyv1.SlotUpgrading), "the Cluster may have started")
}

func TestTheQueueIsFirstComeFirstServed(t *testing.T) {
	run := func(name string, cluster types.UID, state policyv1.SlotState, second int) policyv1.HookRun {
		r := policyv1.HookRun{ObjectMeta: metav1.ObjectMeta{Name: name}}
		r.Spec.Cluster.UID, r.Status.Slot = cluster, policyv1.Slot{State: state, QueueTime: metav1.NewMicroTime(monday.Add(time.Duration(second) * time.Second))}
		return r
	}
	NewWithT(t).Expect(decision.NextInQueue([]policyv1.HookRun{
		run("late", "1", policyv1.SlotQueued, 3), run("early", "2", policyv1.SlotQueued, 2), run("done", "3", policyv1.SlotReleased, 0),
		run("busy", "4", policyv1.SlotUpgrading, 0), run("new target of busy", "4", policyv1.SlotQueued, 9),
	}, 2)).To(HaveExactElements(HaveField("Name", "early"), HaveField("Name", "new target of busy")))
}

// Calls, the leader and the ends of upgrades happen in a random order, under two limits and a check that comes and goes.
func TestLimitsHoldAndNeverDeadlock(t *testing.T) {
	for seed := range uint64(10) {
		g, random := NewWithT(t), rand.New(rand.NewPCG(seed, 0))
		var waiting, upgrading []*fixture
		for i := range 8 {
			f := newFixture(t, `{name: slot, limit: {max: 3}}`, healthStep+","+limitStep)
			f.Call = upgradeOf(fmt.Sprint("c", i))
			waiting = append(waiting, f)
		}
		all := slices.Clone(waiting)
		for round := 0; len(waiting) > 0; round++ {
			g.Expect(round).To(BeNumerically("<", 5000), "seed %d", seed)
			switch random.IntN(4) {
			case 0:
				serveQueue(all, random.IntN(2))
			case 1:
				if len(upgrading) > 0 && random.IntN(5) == 0 {
					decision.End(upgrading[0].Runs["a"], "")
					decision.End(upgrading[0].Runs["b"], "")
					upgrading = upgrading[1:]
				}
			default:
				i := random.IntN(len(waiting))
				f := waiting[i]
				f.Now, f.objects = monday.Add(time.Duration(round)*time.Second), make([]map[string]any, min(1, random.IntN(6)))
				if f.call() == "passed" {
					waiting, upgrading = slices.Delete(waiting, i, i+1), append(upgrading, f)
				}
			}
			g.Expect(len(upgrading)).To(BeNumerically("<=", 2), "seed %d", seed)
		}
	}
}

func serveQueue(fleet []*fixture, index int) {
	policy := fleet[0].policies[index]
	var runs []policyv1.HookRun
	stored := map[string]*policyv1.HookRun{}
	for _, f := range fleet {
		if run := f.Runs[policy.Name]; run != nil {
			runs, stored[run.Name] = append(runs, *run), run
		}
	}
	for _, run := range decision.NextInQueue(runs, policy.Limit()) {
		decision.ReserveSlot(stored[run.Name], fleet[0].Now)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var runs []policyv1.HookRun
	add := func(count int, name, namespace string, age time.Duration, status policyv1.HookRunStatus) {
		for i := range count {
			run := policyv1.HookRun{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(name, i)}, Status: status}
			run.Spec.Cluster.Namespace, run.Status.LastUpdateTime = namespace, metav1.NewTime(monday.Add(-age-time.Duration(i)*time.Second))
			run.Spec.Cluster.Name, _, _ = strings.Cut(name, "/")
			runs = append(runs, run)
		}
	}
	const year = 365 * 24 * time.Hour
	add(201, "busy", "a", 0, policyv1.HookRunStatus{Phase: policyv1.RunPassed})
	add(1, "quiet", "b", 29*24*time.Hour, policyv1.HookRunStatus{Phase: policyv1.RunPassed})
	add(1, "old", "b", 31*24*time.Hour, policyv1.HookRunStatus{Phase: policyv1.RunAbandoned})
	add(1, "failed", "b", year, policyv1.HookRunStatus{Phase: policyv1.RunFailed})
	add(1, "failed/approved under another policy", "b", year, policyv1.HookRunStatus{Phase: policyv1.RunPassed})
	add(6, "version", "c", 0, policyv1.HookRunStatus{Phase: policyv1.RunWaiting})
	add(1, "version/upgrading", "c", year, policyv1.HookRunStatus{Phase: policyv1.RunPassed, Slot: policyv1.Slot{State: policyv1.SlotUpgrading}})
	NewWithT(t).Expect(decision.Surplus(runs, monday)).To(ConsistOf(HaveField("Name", "busy200"), HaveField("Name", "old0"), HaveField("Name", "version5")))
}
