package policy

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/testing/policyrig"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const signOff = `hooks: [BeforeClusterUpgrade], steps: [{name: sign-off, approval: {}}]`

func badPoliciesAreRefused(t *testing.T, s *policyrig.Site) {
	for step, want := range map[string]string{
		`check: {expression: "cluster.spec.pased"}`:                     "spec.steps[0].check.expression: Invalid value: line 1, column 13: undefined field 'pased'",
		`window: {start: "02:00", duration: 4h, timeZone: Europe/Bonn}`: `spec.steps[0].window.timeZone: Invalid value: "Europe/Bonn"`,
		`approval: {}, limit: {max: 1}`:                                 "spec.steps[0]: Forbidden: it has approval and limit",
		`job: {namespace: a, template: {spec: {containers: []}}}`:       `unknown field "spec.containers"`,
	} {
		policy := policyrig.Decode(t, policyrig.PolicyManifest("bad", "hooks: [BeforeClusterUpgrade], steps: [{name: a, "+step+"}]"))[0]
		s.Eventually(func() error { return s.Env.Client.Create(t.Context(), policy, client.DryRunAll) }).Should(MatchError(ContainSubstring(want)))
	}
	policy := s.CreatePolicy(signOff)
	s.Expect(s.Env.Client.Patch(t.Context(), policy, mergePatch(`{"spec":{"when":"request.nothing"}}`))).To(MatchError(ContainSubstring("spec.when")))
}

// storedWithoutTheWebhook is also what a policy looks like to a release that is older than the policy.
func storedWithoutTheWebhook(t *testing.T, s *policyrig.Site) {
	s.Kubectl("", "patch", "validatingwebhookconfiguration", "runtime-sdk-policy", "--type=json", "-p",
		`[{"op":"add","path":"/webhooks/0/matchConditions","value":[{"name":"a","expression":"object.metadata.name != '`+s.Namespace+`'"}]}]`)
	policy := s.CreatePolicy(`hooks: [BeforeClusterCreate], when: "false", steps: [{name: a}]`)
	s.Expect(s.Ask(beforeCreate, s.CreateCluster("prod"))()).To(And(HavePrefix("PolicyError"), ContainSubstring("the policy is invalid: spec.steps[0]")))
	s.Eventually(func() ([]metav1.Condition, error) {
		err := s.Env.Client.Get(t.Context(), client.ObjectKeyFromObject(policy), policy)
		return policy.Status.Conditions, err
	}).Should(ContainElement(And(HaveField("Type", policyv1.ValidCondition), HaveField("Status", metav1.ConditionFalse))))
	s.Delete(policy)
	s.Patch(s.Run(), `{"metadata":{"labels":{"touch":"a"}}}`) // the leader would look within a minute
	s.Eventually(s.Run).Should(HaveField("Status.Phase", policyv1.RunAbandoned))
}

func examplesAreAccepted(t *testing.T, s *policyrig.Site) {
	testenv.DependOnFiles(t, "examples/policies")
	output := s.Kubectl("", "apply", "--dry-run=server", "-f", filepath.Join(testenv.Root(), "examples", "policies"))
	s.Expect(strings.Split(output, "\n")).To(And(HaveLen(9), HaveEach(HaveSuffix("created (server dry run)"))))
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// clientFor acts as a user. Each rule is an RBAC rule in flow style, and applies in every namespace.
func clientFor(t *testing.T, s *policyrig.Site, user string, rules ...string) client.Client {
	for _, object := range policyrig.Decode(t, fmt.Sprintf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [%[2]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, user, strings.Join(rules, ", "))) {
		s.Create(object)
	}
	config := rest.CopyConfig(s.Env.Config)
	config.Impersonate.UserName = user
	c, err := client.New(config, client.Options{Scheme: s.Env.Client.Scheme(), Mapper: s.Env.Client.RESTMapper()})
	s.Expect(err).NotTo(HaveOccurred())
	return c
}

func tenantsAndApprovers(t *testing.T, s *policyrig.Site) {
	policy := s.CreatePolicy(signOff)
	ask := s.Ask(beforeUpgrade, s.CreateCluster("prod"), oldVersion, newVersion)
	s.Eventually(ask).Should(HavePrefix("WaitingForApproval"))
	run, ctx := s.Run(), t.Context()
	approve := mergePatch(`{"metadata":{"annotations":{%q:"sign-off"}}}`, policyv1.ApproveAnnotation)
	forgedApprovals := fmt.Sprintf(`[{"step":"sign-off","stepHash":%q,"user":"boss","time":"2099-01-01T00:00:00Z"}]`, run.Status.Steps[0].Hash)
	forbidden := MatchError(ContainSubstring("is forbidden"))

	// A tenant may do anything in its own namespace.
	s.Kubectl("", "create", "rolebinding", "tenant", "--clusterrole=cluster-admin", "--user=tenant")
	tenant := clientFor(t, s, "tenant")
	s.Eventually(func() error { return tenant.Create(ctx, s.NewCluster("own")) }).Should(Succeed())
	s.Expect(tenant.Create(ctx, policyrig.Decode(t, policyrig.PolicyManifest("mine", signOff))[0])).To(forbidden)
	s.Expect(tenant.Patch(ctx, policy.DeepCopy(), mergePatch(`{"spec":{"mode":"Audit"}}`))).To(forbidden)
	s.Expect(tenant.Delete(ctx, policy)).To(forbidden)
	s.Expect(tenant.Patch(ctx, run.DeepCopy(), approve)).To(forbidden)
	s.Expect(tenant.Delete(ctx, run)).To(forbidden)

	// Writing HookRuns is not enough, and neither is the verb on another policy.
	writer := clientFor(t, s, "writer", `{apiGroups: [sdk.runtime.cluster.x-k8s.io], resources: [hookruns], verbs: [get, create, patch]}`,
		`{apiGroups: [sdk.runtime.cluster.x-k8s.io], resources: [hookpolicies], resourceNames: [another], verbs: [approve]}`)
	s.Eventually(func() error { return writer.Patch(ctx, run.DeepCopy(), approve) }).Should(MatchError(ContainSubstring(`user "writer" cannot approve hookpolicies "` + policy.Name)))
	for _, patch := range []string{`{"spec":{"approvals":` + forgedApprovals + `}}`, `{"spec":{"policy":"another"}}`, `{"spec":{"toVersion":"v2"}}`} {
		s.Expect(writer.Patch(ctx, run.DeepCopy(), mergePatch("%s", patch))).To(MatchError(ContainSubstring("the spec of a HookRun cannot be written")))
	}
	s.Expect(writer.Patch(ctx, run.DeepCopy(), mergePatch(`{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Node","name":"a","uid":"1"}]}}`))).
		To(MatchError(ContainSubstring("cannot be given owners")))
	copied := &policyv1.HookRun{Spec: *run.Spec.DeepCopy()}
	copied.Name, copied.Spec.Approvals = "copy", []policyv1.Approval{{Step: "sign-off", StepHash: run.Status.Steps[0].Hash, User: "boss", Time: run.CreationTimestamp}}
	s.Expect(writer.Create(ctx, copied)).To(MatchError(ContainSubstring("the spec of a HookRun cannot be written")))
	forgeResult := mergePatch(`{"status":{"jobs":[{"step":"a","stepHash":"a","attempt":1,"state":"Complete","requestTime":"2026-01-01T00:00:00Z"}]}}`)
	s.Expect(writer.Status().Patch(ctx, run.DeepCopy(), forgeResult)).To(forbidden)
	s.Expect(writer.Patch(ctx, run.DeepCopy(), forgeResult)).To(Succeed(), "the API server drops a status that is written this way")
	s.Expect(s.Run().Status.Jobs).To(BeEmpty())
	s.Expect(ask()).To(HavePrefix("WaitingForApproval"))

	// An approver needs only our role and kubectl, and cannot sign with another name.
	s.Kubectl("", "create", "clusterrolebinding", "alice", "--clusterrole=runtime-sdk-policy-approver", "--user=alice")
	s.Eventually(func() (string, error) {
		output, _ := s.Env.Kubectl(ctx, "", "--as=alice", "patch", "hookrun", run.Name, "--type=merge", "-p", `{"spec":{"approvals":`+forgedApprovals+`}}`)
		return output, nil
	}).Should(ContainSubstring("the spec of a HookRun cannot be written"))
	s.Kubectl("", "--as=alice", "annotate", "hookrun", run.Name, policyv1.ApproveAnnotation+"=sign-off")
	s.Eventually(ask).Should(Equal(passed))
	s.Expect(s.Run()).To(And(HaveField("Annotations", BeEmpty()), HaveField("Spec.Approvals", ConsistOf(HaveField("User", "alice")))))
	s.Expect(s.Kubectl("", "get", "hookrun", run.Name)).To(MatchRegexp(`prod +BeforeClusterUpgrade +v1.34.1 +Passed +alice`))
}

func approvalIsForOneOperation(_ *testing.T, s *policyrig.Site) {
	policy, cluster := s.CreatePolicy(signOff), s.CreateCluster("prod")
	ask := s.Ask(beforeUpgrade, cluster, oldVersion, newVersion)
	output, err := s.Command("approve", "prod")
	s.Expect(err).To(HaveOccurred())
	s.Expect(output).To(ContainSubstring("no run of Cluster " + s.Namespace + "/prod is waiting"))

	s.Eventually(ask).Should(HavePrefix("WaitingForApproval"))
	name := s.Run().Name
	s.Expect(ask()).To(HaveSuffix("policy %s, step sign-off: waiting for approval: run `runtime-sdk policy approve prod -n %[1]s --run %s`", s.Namespace, name))
	askOther := s.Ask(beforeUpgrade, cluster, oldVersion, "v1.34.2")
	s.Eventually(askOther).Should(HavePrefix("WaitingForApproval"))
	output, err = s.Command("approve", "prod")
	s.Expect(err).To(MatchError("exit status 2"))
	s.Expect(output).To(And(ContainSubstring("2 runs are waiting"), ContainSubstring("(v1.33.4 to v1.34.2)")))

	s.Expect(s.Command("approve", "prod", "--run", name)).To(ContainSubstring("Approved step sign-off of policy %s for BeforeClusterUpgrade of Cluster %[1]s/prod (v1.33.4 to v1.34.1)", s.Namespace))
	s.Eventually(ask).Should(Equal(passed))
	s.Expect(askOther()).To(HavePrefix("WaitingForApproval"), "another version")

	s.Patch(policy, `{"spec":{"steps":[{"name":"sign-off","approval":{"validFor":"1h"}}]}}`)
	s.Expect(ask()).To(ContainSubstring("the step was edited after it was approved"))
	s.Expect(s.Command("approve", "prod", "--run", name, "-o", "json")).To(ContainSubstring(`"toVersion": "v1.34.1"`))
	s.Eventually(ask).Should(Equal(passed))

	s.Delete(cluster)
	s.Expect(s.Ask(beforeUpgrade, s.CreateCluster("prod"), oldVersion, newVersion)()).To(HavePrefix("WaitingForApproval"), "a new Cluster with the same name")
	s.Expect(ask()).To(ContainSubstring("the Cluster of the request does not exist"))
}
