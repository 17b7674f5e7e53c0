package decision_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

func TestStepsAreWalkedFromTheFirstOnEveryCall(t *testing.T) {
	f := newFixture(t, healthStep+","+approvalStep+`, {name: weekend, window: {days: [Saturday], start: "02:00", duration: 4h, timeZone: Europe/Berlin}}`)
	f.Expect(f.call()).To(HavePrefix("policy a, step sign-off: waiting for approval"))
	f.Expect(f.run().Status.Steps).To(HaveExactElements(
		HaveField("State", policyv1.StepMet), HaveField("State", policyv1.StepWaiting), HaveField("State", policyv1.StepNotReached)))
	f.approve("a")
	f.Expect(f.call()).To(Equal("policy a, step weekend: the window opens on Saturday 2027-01-09 at 02:00 (Europe/Berlin)"))
	f.Expect(f.after(48 * time.Hour).call()).To(ContainSubstring("2027-01-09"))
	f.Expect(f.writes).To(Equal(2), "an unchanged block writes nothing")

	f.Expect(f.after(61 * time.Hour).call()).To(Equal("passed"))
	f.objects = nil
	f.Expect(f.call()).To(Equal("policy a, step healthy: found no Node in namespace team-a"))
	f.readErr = errors.New("no\x1b[2J way")
	f.Expect(f.call()).To(HaveSuffix(`cannot read Node in namespace team-a: no\x1b[2J way`))
}

func TestAllPoliciesMustPassInOneCall(t *testing.T) {
	f := newFixture(t, healthStep, approvalStep)
	f.Expect(f.call()).To(HavePrefix("policy b"))
	f.approve("b")
	f.objects = nil
	f.Expect(f.call()).To(HavePrefix("policy a"))
}

func TestApprovalsLapse(t *testing.T) {
	f := newFixture(t, approvalStep)
	f.call()
	f.approve("a")
	f.setSteps(healthStep + "," + approvalStep)
	f.Expect(f.after(7*24*time.Hour-time.Second).call()).To(Equal("passed"), "another step was edited")
	f.Expect(f.after(time.Second).call()).To(ContainSubstring("the approval has expired"))
	f.approve("a")
	f.setSteps(`{name: sign-off, approval: {validFor: 1000h}}`)
	f.Expect(f.call()).To(ContainSubstring("the step was edited"))
}

func TestForStartsOverWheneverTheCheckWasNotSeenTrue(t *testing.T) {
	const soak = `{name: soak, check: {expression: "objects.size() == 1", objects: {apiVersion: v1, kind: Node}, for: 1h}}`
	for name, interrupt := range map[string]func(*fixture){
		"it is false":              func(f *fixture) { f.objects = make([]map[string]any, 2); f.call() },
		"it cannot be read":        func(f *fixture) { f.readErr = errors.New("down"); f.call() },
		"an earlier step is unmet": func(f *fixture) { f.objects = nil; f.call() },
		"it is false between calls": func(f *fixture) {
			f.objects = make([]map[string]any, 2)
			f.policies[0].Recheck(f.t.Context(), f.run(), f.Input)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, healthStep+","+soak)
			f.Expect(f.call()).To(HaveSuffix("must stay true for 1h, until 2027-01-04T13:00:00Z"))
			interrupt(f.after(59 * time.Minute))
			f.objects, f.readErr = []map[string]any{{}}, nil
			f.Expect(f.after(time.Minute).call()).To(HaveSuffix("until 2027-01-04T14:00:00Z"))
			f.Expect(f.after(time.Hour).call()).To(Equal("passed"))
			f.Expect(decision.MayBeAskedAgain(f.run())).To(BeTrue(), "something else may have rejected the upgrade")
			decision.End(f.run(), "")
			f.Expect(decision.MayBeAskedAgain(f.run())).To(BeFalse())
		})
	}
}

func TestEachAttemptHasOneJob(t *testing.T) {
	f := newFixture(t, jobStep)
	expectAttempts := func(n int, why string) {
		f.Expect(f.call()).NotTo(Equal("passed"), why)
		f.Expect(f.run().Status.Jobs[0].Attempt).To(BeEquivalentTo(n), why)
	}
	expectAttempts(1, "the first call")
	expectAttempts(1, "a repeated call")
	f.finishJob(policyv1.JobFailed, "disk full")
	f.Expect(f.after(100 * time.Hour).call()).To(ContainSubstring("failed: disk full. To try again, run `runtime-sdk policy retry prod -n team-a --run"))
	f.run().Spec.Retries = []policyv1.Retry{{Step: "backup", Attempt: 1}}
	expectAttempts(2, "a retry")
	f.finishJob(policyv1.JobFailed, "disk full")
	expectAttempts(2, "a retry counts once")

	f.setSteps(strings.Replace(jobStep, "image: b", "image: c", 1))
	expectAttempts(3, "an edit after a failure")
	f.setSteps(jobStep)
	expectAttempts(3, "an edit while the Job runs")
	f.finishJob(policyv1.JobComplete, "")
	expectAttempts(4, "the result of a step that was edited")
	for attempt := 5; attempt < 10; attempt++ {
		f.finishJob(policyv1.JobComplete, "")
		f.Expect(f.after(23 * time.Hour).call()).To(Equal("passed"))
		f.after(time.Hour)
		expectAttempts(attempt, "a result that has expired")
	}
	f.Expect(f.run().Status.Jobs).To(HaveLen(5))
}

func TestWhatCannotBeEvaluatedBlocksUnlessAudited(t *testing.T) {
	for spec, want := range map[string]string{
		`when: "cluster.spec.paused", steps: [` + healthStep + `]`:                             "policy a: spec.when failed: no such key: spec",
		`when: "false", steps: [{name: a}]`:                                                    "policy a: the policy is invalid: spec.steps[0]: Required value",
		`steps: [{name: a, check: {expression: "1 / 0 == 1"}}]`:                                "the expression failed: division by zero",
		`steps: [{name: a, check: {expression: "false", messageExpression: "string(1 / 0)"}}]`: "this is not true: false (messageExpression failed",
		`steps: [` + jobStep + `]`:                                                             "waiting for the Job",
		`steps: [` + limitStep + `]`:                                                           "waiting for an upgrade slot",
	} {
		f := newFixture(t)
		f.policies = []*decision.Policy{compile(f, "a", "hooks: [BeforeClusterUpgrade], "+spec)}
		f.Expect(f.call()).To(ContainSubstring(want))

		f = newFixture(t)
		f.policies = []*decision.Policy{compile(f, "a", "mode: Audit, hooks: [BeforeClusterUpgrade], "+spec)}
		f.Expect(f.call()).To(Equal("passed"))
		f.Expect(f.run().Status).To(And(HaveField("Phase", policyv1.RunWouldBlock), HaveField("Jobs", BeEmpty()), HaveField("Slot", BeZero())))
	}
}

func TestAFalseWhenLeavesNoRun(t *testing.T) {
	f := newFixture(t)
	f.policies = []*decision.Policy{compile(f, "a", `hooks: [BeforeClusterUpgrade], when: "request.toKubernetesVersion == 'v2'", steps: [`+approvalStep+`]`)}
	f.Expect(f.call()).To(Equal("passed"))
	f.Expect(f.Runs).To(BeEmpty())
}

// These values are in stored HookRuns. With another name a run is lost, and with another hash its approvals and Jobs are.
func TestStoredNamesAndHashesNeverChange(t *testing.T) {
	f := newFixture(t, approvalStep+","+jobStep)
	f.call()
	f.Expect([]string{f.run().Name, f.run().Status.Steps[0].Hash, f.run().Status.Steps[1].Hash}).To(Equal([]string{"a-prod-a8f63afbabe71ae2", "be8cf2222969f501", "ead036716a41636a"}))
}

func TestBadPoliciesNameTheField(t *testing.T) {
	const upgrade = "hooks: [BeforeClusterUpgrade], "
	job := func(spec string) string {
		return upgrade + "steps: [{name: a, job: {namespace: a, template: {spec: {" + spec + "}}}}]"
	}
	objects := func(fields string) string {
		return upgrade + `steps: [{name: a, check: {expression: "true", objects: {kind: Pod, ` + fields + "}}}]"
	}
	for spec, want := range map[string]string{
		"hooks: [GeneratePatches], steps: [" + approvalStep + "]":  `spec.hooks[0]: Unsupported value: "GeneratePatches"`,
		"steps: [" + approvalStep + "]":                            "spec.hooks: Required value",
		"hooks: [BeforeClusterUpgrade]":                            "spec.steps: Required value",
		"hooks: [BeforeClusterDelete], steps: [" + limitStep + "]": "spec.steps[0].limit: Forbidden",
		`hooks: [BeforeClusterUpgrade, BeforeClusterDelete], when: "request.toKubernetesVersion == ''", steps: [` + approvalStep + "]": "spec.when: Invalid value: for BeforeClusterDelete: line 1, column 8",
		upgrade + "mode: audit, steps: [" + approvalStep + "]":                                                                         `spec.mode: Unsupported value: "audit"`,
		upgrade + "clusterSelector: {matchLabels: {a: b c}}, steps: [" + approvalStep + "]":                                            "spec.clusterSelector: Invalid value",
		upgrade + "steps: [" + approvalStep + "," + approvalStep + "]":                                                                 "spec.steps[1].name: Duplicate value",
		upgrade + "steps: [" + limitStep + ", {name: b, limit: {max: 1}}]":                                                             "only one limit step",
		upgrade + "steps: [{name: a, limit: {max: 0}}]":                                                                                "spec.steps[0].limit.max",
		upgrade + "steps: [{name: A B, approval: {}}]":                                                                                 "spec.steps[0].name",
		upgrade + "steps: [{name: a, approval: {validFor: 7d}}]":                                                                       "such as 168h",
		upgrade + "steps: [{name: a, check: {}}]":                                                                                      "spec.steps[0].check.expression: Required value",
		objects("apiVersion: cluster.x-k8s.io"):                                                                                        "objects.apiVersion",
		objects("apiVersion: v1, name: a, selector: {}"):                                                                               "cannot be combined with name",
		objects("apiVersion: v1, namespace: a, allNamespaces: true"):                                                                   "cannot be combined with namespace",
		objects("apiVersion: v1, in: workload"):                                                                                        "objects.in: Unsupported value",
		job(""):                                                                                                                        "job.template.spec.template.spec.containers: Required value",
		job("completions: 0, template: {spec: {containers: [{name: a, image: b}]}}"):                                                   "completes without running",
		job("template: {spec: {containers: [{name: a, image: b, env: [{name: HOOK_NAME}]}]}}"):                                         "containers[0].env[0]: Forbidden",
	} {
		g := NewWithT(t)
		policy := compile(g, "a", spec)
		g.Expect(policy.Errors).To(ConsistOf(MatchError(ContainSubstring(want))), spec)
		g.Expect(policy.Selects(nil, nil)).To(BeTrue(), "a mistake must not open the gate")
	}
}
