package policy

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/testing/policyrig"
)

func latestAttempt(s *policyrig.Site) func() policyv1.JobAttempt {
	return func() policyv1.JobAttempt { return s.Run().Status.Jobs[0] }
}

// ageAttempt makes the latest attempt too old to start.
func ageAttempt(t *testing.T, s *policyrig.Site) {
	s.Expect(s.Env.Client.Status().Patch(t.Context(), s.Run(), client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op":"replace","path":"/status/jobs/0/requestTime","value":"2020-01-01T00:00:00Z"}]`)))).To(Succeed())
}

// forgedJob has a complete Job take the name of the real one. No Job controller runs here, so the real one never completes.
func forgedJob(t *testing.T, s *policyrig.Site) {
	s.CreatePolicy(`hooks: [BeforeClusterDelete], steps: [` + jobStep + `]`)
	ask := s.Ask(beforeDelete, s.CreateCluster("prod"))
	s.Eventually(ask).Should(ContainSubstring("have a RoleBinding for runtime-sdk-policy-jobs"))
	s.Bind("jobs")
	s.Eventually(latestAttempt(s)).Should(HaveField("State", policyv1.JobStarted))

	jobs, err := jobsOf(t, s)()
	s.Expect(jobs, err).To(HaveLen(1))
	forged := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: jobs[0].Name, OwnerReferences: jobs[0].OwnerReferences}}
	forged.Spec.Template.Spec = jobs[0].Spec.Template.Spec
	s.Expect(s.Env.Client.Delete(t.Context(), &jobs[0], client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
	s.Create(forged)
	forged.Status = batchv1.JobStatus{StartTime: new(metav1.Now()), CompletionTime: new(metav1.Now()), Succeeded: 1, Conditions: []batchv1.JobCondition{
		{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
	}}
	s.Expect(s.Env.Client.Status().Update(t.Context(), forged)).To(Succeed())
	s.Eventually(ask).Should(And(HavePrefix("JobFailed"), ContainSubstring("it was deleted before it finished")))
}

// refuseJobs has admission refuse an operation on the site's Jobs. It returns when the probe, a kubectl command, is refused.
func refuseJobs(t *testing.T, s *policyrig.Site, operation string, reason metav1.StatusReason, probe ...string) {
	s.Kubectl(strings.NewReplacer("NAMESPACE", s.Namespace, "OPERATION", operation, "REASON", string(reason)).Replace(`---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: NAMESPACE}, spec: {
 matchConstraints: {resourceRules: [{apiGroups: [batch], apiVersions: [v1], operations: [OPERATION], resources: [jobs]}]},
 validations: [{expression: "request.namespace != 'NAMESPACE'", message: no Jobs today, reason: REASON}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: NAMESPACE},
 spec: {policyName: NAMESPACE, validationActions: [Deny]}}`), "create", "-f", "-")
	s.Eventually(func() string {
		output, _ := s.Env.Kubectl(t.Context(), "", append(probe, "--dry-run=server", "-n", s.Namespace)...)
		return output
	}).WithPolling(slowPoll).Should(ContainSubstring("no Jobs today"))
}

// refusedJob has admission refuse the Job with a status other than Forbidden, as webhooks do by default.
func refusedJob(t *testing.T, s *policyrig.Site) {
	refuseJobs(t, s, "CREATE", metav1.StatusReasonRequestEntityTooLarge, "create", "job", "probe", "--image=a")
	s.Bind("jobs")
	s.CreatePolicy(`hooks: [BeforeClusterDelete], steps: [` + jobStep + `]`)
	s.Eventually(s.Ask(beforeDelete, s.CreateCluster("prod"))).Should(And(ContainSubstring("the Job cannot start"), HaveSuffix("no Jobs today")))
}

// jobThatCouldNotStartForLong needs another call, because the hook may have been skipped meanwhile, or a window may have closed.
func jobThatCouldNotStartForLong(t *testing.T, s *policyrig.Site) {
	s.CreatePolicy(`hooks: [BeforeClusterCreate], steps: [` + jobStep + `]`)
	ask := s.Ask(beforeCreate, s.CreateCluster("prod"))
	s.Eventually(ask).Should(ContainSubstring("cannot start"))
	ageAttempt(t, s)
	s.Bind("jobs")
	s.Eventually(latestAttempt(s)).Should(HaveField("State", policyv1.JobCanceled))
	s.Expect(jobsOf(t, s)()).To(BeEmpty())

	s.Eventually(ask).Should(ContainSubstring("waiting for Job"))
	s.Expect(jobsOf(t, s)()).To(HaveLen(1))
}

// namespaceOfJobIsDeleted takes with it the permission to see that the Job is gone.
func namespaceOfJobIsDeleted(t *testing.T, s *policyrig.Site) {
	jobs := s.Rig.NewSite(t)
	jobs.Bind("jobs")
	s.CreatePolicy(`hooks: [BeforeClusterDelete], steps: [` + strings.ReplaceAll(jobStep, "NAMESPACE", jobs.Namespace) + `]`)
	ask := s.Ask(beforeDelete, s.CreateCluster("prod"))
	s.Eventually(ask).Should(HavePrefix("WaitingForJob"))
	s.Eventually(latestAttempt(s)).Should(HaveField("State", policyv1.JobStarted))
	jobs.Kubectl("", "delete", "rolebinding", "jobs")
	s.Eventually(ask).Should(ContainSubstring("have a RoleBinding"))

	removeNamespace(t, jobs)
	s.Eventually(ask).Should(And(HavePrefix("JobFailed"), ContainSubstring("its namespace was deleted")))
}

// removeNamespace also removes the finalizer, because no namespace controller runs here.
func removeNamespace(t *testing.T, s *policyrig.Site) {
	namespace := namespaceOf(s)
	s.Delete(namespace)
	s.Expect(s.Env.Client.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace)).To(Succeed())
	namespace.Spec = corev1.NamespaceSpec{}
	s.Expect(s.Env.Client.SubResource("finalize").Update(t.Context(), namespace)).To(Succeed())
}
