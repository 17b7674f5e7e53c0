package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

var upgrade = plan.Operation{Hook: plan.BeforeClusterUpgrade, From: "v1.32.0", To: "v1.33.0"}

func TestAnswers(t *testing.T) {
	const start = "BeforeClusterUpgrade (v1.32.0 to v1.33.0) "
	blocks := gate.Answer{Handler: "a.x", RetryAfterSeconds: 1, Reason: "Freeze", Message: "until Monday"}
	fails := gate.Answer{Handler: "b.x", Err: &runtimeclient.FailureError{Reason: "not one word", Message: "broken"}}
	ignored := gate.Answer{Handler: "c.x", Err: &runtimeclient.CallError{Err: errors.New("HTTP 500")}, Ignored: true}
	for name, tc := range map[string]struct {
		answers         []gate.Answer
		err             error
		reason, message string
	}{
		"a pass names who was ignored": {[]gate.Answer{{Handler: "d.x"}, ignored}, nil, "HookPassed", "passed, without an answer from c.x (failurePolicy Ignore)"},
		"a block has its own reason":   {[]gate.Answer{blocks}, nil, "Freeze", "is waiting: a.x blocks (Freeze): until Monday."},
		"a failure comes before it":    {[]gate.Answer{blocks, fails}, fails.Err, "HookFailed", "is waiting: a.x blocks (Freeze): until Monday; b.x failed (not one word): broken."},
		"it cannot be one of ours":     {[]gate.Answer{{Handler: "a.x", RetryAfterSeconds: 1, Reason: "RepairBlocked"}}, nil, "HookBlocked", "is waiting: a.x blocks (RepairBlocked)."},
		"nobody could be asked":        {nil, runtimeclient.ErrNotReady, "ExtensionNotDiscovered", "is waiting: " + runtimeclient.ErrNotReady.Error() + "."},
	} {
		r := Answers(upgrade, tc.answers, tc.err)
		NewWithT(t).Expect([]string{r.Reason, r.Message}).To(Equal([]string{tc.reason, start + tc.message}), name)
		NewWithT(t).Expect(r.Passed).To(Equal(tc.reason == "HookPassed"), name)
		NewWithT(t).Expect(r.Warning).To(Equal(tc.err != nil || r.Passed), name)
	}
}

func TestAdviceNamesOnlyWhatCanBeUndone(t *testing.T) {
	g := NewWithT(t)
	plane := plan.Part{PartID: plan.PartID{Kind: "Plane", Name: "p"}}
	advice := func(op plan.Operation, machines ...plan.Machine) string {
		return Held(plan.World{Parts: []plan.Part{plane}, Machines: machines}, Report{Operation: op, Message: "Waiting"}).Message
	}
	g.Expect(advice(plan.Operation{Hook: plan.AfterClusterUpgrade})).To(Equal("Waiting. To go on without the hook, annotate the Cluster with sdk.runtime.cluster.x-k8s.io/skip-hook=AfterClusterUpgrade."))

	plane.State.Held = upgrade
	g.Expect(advice(upgrade)).To(ContainSubstring("set Plane p back to v1.32.0, and undo any change of template in the same write. Some providers, such as EKS"))
	g.Expect(advice(upgrade, plan.Machine{Part: &plane.PartID})).NotTo(ContainSubstring("EKS"))
	g.Expect(advice(plan.Operation{Hook: plan.BeforeClusterDelete})).NotTo(ContainSubstring("call the upgrade off"))
}

func TestAnOrdinaryRolloutGetsNoAdvice(t *testing.T) {
	w := plan.World{Parts: []plan.Part{{Version: "v1.33.0"}, {PartID: plan.PartID{Role: plan.Deployment}, Version: "v1.32.0", Replicas: 1}}}
	waiting := func(hook plan.Hook) string {
		return Held(w, Waiting(w, plan.Step{Action: plan.Wait, Operation: plan.Operation{Hook: hook, To: "v1.33.0"}, WaitingFor: []string{"it"}})).Message
	}
	NewWithT(t).Expect(waiting(plan.AfterControlPlaneUpgrade)).To(Equal("AfterControlPlaneUpgrade (v1.33.0) is waiting for it to run v1.33.0."))
	NewWithT(t).Expect(waiting(plan.AfterClusterUpgrade)).To(ContainSubstring("skip-hook"), "nobody has changed the workers")
}

func TestTheLongestMessageFitsInACondition(t *testing.T) {
	var w plan.World
	var answers []gate.Answer
	for i := range 50 {
		name := fmt.Sprint(strings.Repeat("n", 250), i)
		answers = append(answers, gate.Answer{Handler: name, RetryAfterSeconds: 1, Message: strings.Repeat("\n", 1024)})
		w.Machines = append(w.Machines, plan.Machine{Name: name, Failed: true, Part: &plan.PartID{}})
		w.Parts = append(w.Parts, plan.Part{PartID: plan.PartID{Name: name}, Marks: plan.Marks{Pause: plan.Us, State: plan.UpgradeState{Held: upgrade}}})
	}
	r := Held(w, Answers(upgrade, answers, nil))
	NewWithT(t).Expect(r.Reason).To(Equal("RepairBlocked"))
	NewWithT(t).Expect(len(r.Message)).To(BeNumerically("<", 30<<10))
	NewWithT(t).Expect(r.Message).To(And(HaveSuffix("skip-hook=BeforeClusterUpgrade."), Not(ContainSubstring("\n"))))
}
