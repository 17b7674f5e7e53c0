package decision_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

const (
	approvalStep = `{name: sign-off, approval: {}}`
	limitStep    = `{name: slot, limit: {max: 2}}`
	jobStep      = `{name: backup, job: {namespace: hooks, template: {spec: {template: {spec: {containers: [{name: a, image: b}]}}}}}}`
	// healthStep is met while the fixture has an object.
	healthStep = `{name: healthy, check: {expression: "true", objects: {apiVersion: v1, kind: Node}}}`
)

// monday is where the fake clock starts.
var monday = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

func compile(g Gomega, name, spec string) *decision.Policy {
	source := &policyv1.HookPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
	g.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &source.Spec)).To(Succeed())
	return decision.Compile(source)
}

// fixture is one upgrade of one Cluster, with the runs that its calls have stored.
type fixture struct {
	*WithT
	decision.Input
	t        *testing.T
	policies []*decision.Policy
	objects  []map[string]any
	readErr  error
	writes   int
}

// newFixture has a policy for each list of steps, named a, b and so on.
func newFixture(t *testing.T, steps ...string) *fixture {
	f := &fixture{WithT: NewWithT(t), t: t, objects: []map[string]any{{}}}
	f.setSteps(steps...)
	f.Input = decision.Input{Call: upgradeOf("prod"), Runs: map[string]*policyv1.HookRun{}, Now: monday}
	f.Cluster = f.Call.Object("cluster").Object
	f.Read = func(context.Context, decision.Query) ([]map[string]any, error) { return f.objects, f.readErr }
	return f
}

func upgradeOf(cluster string) *hookcall.Call {
	hook, _ := hookcall.Find(hookcall.BeforeClusterUpgrade)
	return hook.NewCall(map[string]any{
		"cluster":               map[string]any{"metadata": map[string]any{"namespace": "team-a", "name": cluster, "uid": "uid-" + cluster}},
		"fromKubernetesVersion": "v1.33.4", "toKubernetesVersion": "v1.34.1",
	})
}

func (f *fixture) setSteps(steps ...string) {
	f.policies = nil
	for i, list := range steps {
		policy := compile(f, string(rune('a'+i)), "hooks: [BeforeClusterUpgrade], steps: ["+list+"]")
		f.Expect(policy.Errors).To(BeEmpty())
		f.policies = append(f.policies, policy)
	}
}

// call stores the runs as JSON, as the API server does. It returns "passed", or the message of the first policy that blocks.
func (f *fixture) call() string {
	answer := "passed"
	for _, result := range decision.Decide(f.t.Context(), f.policies, f.Input) {
		if result.Changed {
			encoded, err := json.Marshal(result.Run)
			stored := &policyv1.HookRun{}
			f.Expect(json.Unmarshal(encoded, stored), err).To(Succeed())
			f.Runs[result.Policy.Name] = stored
			f.writes++
		}
		if decision.IsBlocking(result.Run) && answer == "passed" {
			answer = result.Message()
		}
	}
	return answer
}

func (f *fixture) after(d time.Duration) *fixture {
	f.Now = f.Now.Add(d)
	return f
}

func (f *fixture) run() *policyv1.HookRun { return f.Runs["a"] }

func (f *fixture) approve(policy string) {
	run := f.Runs[policy]
	step := decision.CurrentStep(run)
	run.Spec.Approvals = append([]policyv1.Approval{{Step: step.Name, StepHash: step.Hash, User: "alice", Time: metav1.NewTime(f.Now)}}, run.Spec.Approvals...)
}

func (f *fixture) finishJob(state policyv1.JobState, message string) {
	attempt := &f.run().Status.Jobs[0]
	attempt.State, attempt.Message, attempt.FinishTime = state, message, metav1.NewTime(f.Now)
}
