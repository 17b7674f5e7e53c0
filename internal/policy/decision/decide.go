package decision

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

// passRefresh is how old lastUpdateTime may be when a run with a slot passes. See settleTime.
const passRefresh = 15 * time.Second

// Input is everything that a decision depends on, apart from the policies.
type Input struct {
	Call *hookcall.Call
	// Cluster is the stored Cluster, with its status.
	Cluster map[string]any
	// Runs has the stored runs of this call's operation, by the name of their policy.
	Runs map[string]*policyv1.HookRun
	// Read returns the objects of a check. It is called only for checks that are reached.
	Read func(context.Context, Query) ([]map[string]any, error)
	Now  time.Time
	// Assume names steps whose approval, slot, Job or `for` counts as done.
	Assume []string
}

// Result is the decision of one policy.
type Result struct {
	Policy *Policy
	// Run is the run as it should be stored. It has no resource version if it is new.
	Run *policyv1.HookRun
	// Changed says that Run differs from the stored run. A pass counts only after it has been stored.
	Changed bool
}

// Message names the policy and the step that is not met, and says what to do.
func (r Result) Message() string {
	if step := r.Run.Status.Step; step != "" {
		return fmt.Sprintf("policy %s, step %s: %s", r.Policy.Name, step, r.Run.Status.Message)
	}
	return fmt.Sprintf("policy %s: %s", r.Policy.Name, r.Run.Status.Message)
}

// Results has one entry for each policy that applies.
type Results []Result

// Blocks reports whether the hook has to wait.
func (r Results) Blocks() bool {
	return slices.ContainsFunc(r, func(result Result) bool { return IsBlocking(result.Run) })
}

// Decide evaluates policies that name the call's hook and select its Cluster. It leaves out those whose `when` is false.
func Decide(ctx context.Context, policies []*Policy, in Input) Results {
	in.Now = in.Now.Truncate(time.Microsecond) // as it is stored
	policies = slices.SortedFunc(slices.Values(policies), func(a, b *Policy) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Name, b.Name))
	})
	var results Results
	for _, policy := range policies {
		e := &evaluation{Input: in, policy: policy, run: in.Runs[policy.Name].DeepCopy(), othersBlock: results.Blocks()}
		if e.run == nil {
			e.run = newRun(policy.Name, in.Call.Operation)
		}
		if e.evaluate(ctx) {
			results = append(results, Result{Policy: policy, Run: e.run})
		}
	}

	passes := !results.Blocks()
	for i := range results {
		r := &results[i]
		status, stored := &r.Run.Status, in.Runs[r.Policy.Name]
		if passes && HasSlot(r.Run) {
			status.Slot.State = policyv1.SlotUpgrading
			r.Changed = in.Now.Sub(status.LastUpdateTime.Time) > passRefresh
		}
		if r.Changed = r.Changed || stored == nil || !equality.Semantic.DeepEqual(&stored.Status, status); r.Changed {
			status.LastUpdateTime = metav1.NewTime(in.Now)
		}
	}
	return results
}

// rank orders the policies of a call. Those with a limit queue only if all before them pass. So a Cluster does not hold
// a slot while it waits for something else, and all Clusters take their slots in the same order, which rules out a deadlock.
// Audit mode comes last, so that its checks cannot use up the time of the others.
func (p *Policy) rank() int {
	switch {
	case p.Audit:
		return 2
	case p.Limit() > 0:
		return 1
	}
	return 0
}
