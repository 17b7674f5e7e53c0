package policy

import (
	"net/http"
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

// afterRequest acts when the API server has answered a matching request, before the replica gets the response.
func afterRequest(t *testing.T, s *policyrig.Site, method, path string, act func() error) {
	for _, proxy := range s.Rig.Proxies {
		t.Cleanup(func() { proxy.Observe(nil) })
		proxy.Observe(func(response *http.Response) {
			if response.Request.Method != method || !strings.Contains(response.Request.URL.Path, path) {
				return
			}
			if err := act(); err != nil && t.Context().Err() == nil {
				t.Errorf("After %s %s: %v", method, path, err)
			}
		})
	}
}

// changeRunAfterJobDeletion makes the leader's next write of the run conflict, as a call at that moment would.
func changeRunAfterJobDeletion(t *testing.T, s *policyrig.Site) {
	run := s.Run()
	afterRequest(t, s, http.MethodDelete, "/namespaces/"+s.Namespace+"/jobs/", func() error {
		return s.Env.Client.Status().Patch(t.Context(), run, client.RawPatch(types.MergePatchType, []byte(`{"status":{"message":"changed"}}`)))
	})
}

// startUnschedulableJob returns the Pod of a started Job. The test makes it, because no Job controller runs here.
func startUnschedulableJob(t *testing.T, s *policyrig.Site) *corev1.Pod {
	s.Bind("jobs")
	s.CreatePolicy(`hooks: [BeforeClusterDelete], steps: [` + jobStep + `]`)
	ask := s.Ask(beforeDelete, s.CreateCluster("prod"))
	s.Eventually(ask).Should(HavePrefix("WaitingForJob"))
	s.Eventually(latestAttempt(s)).Should(HaveField("State", policyv1.JobStarted))

	job := latestAttempt(s)().Job
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: job.Name, Labels: map[string]string{batchv1.ControllerUidLabel: string(job.UID)}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "backup"}}},
	}
	s.Create(pod)
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	s.Expect(s.Env.Client.Status().Update(t.Context(), pod)).To(Succeed())
	s.Eventually(ask).Should(HaveSuffix("its Pod cannot be scheduled"))
	return pod
}

func editJobStep(s *policyrig.Site) {
	s.Kubectl("", "patch", "hookpolicy", s.Namespace, "--type=json", "-p",
		`[{"op":"replace","path":"/spec/steps/0/job/template/spec/template/spec/containers/0/image","value":"other"}]`)
}

func expectCanceledJob(t *testing.T, s *policyrig.Site) {
	s.Eventually(latestAttempt(s)).Should(HaveField("FinishTime", Not(BeZero())))
	s.Expect(latestAttempt(s)()).To(HaveField("State", policyv1.JobCanceled))
	s.Expect(jobsOf(t, s)()).To(BeEmpty())
}

// suspendedJobIsCanceledDuringAConflict must not end as a failure, which would block the hook until a user retries.
func suspendedJobIsCanceledDuringAConflict(t *testing.T, s *policyrig.Site) {
	s.Bind("jobs")
	s.CreatePolicy(`hooks: [BeforeClusterDelete], steps: [` + strings.Replace(jobStep, "template:", "kubeconfig: true, template:", 1) + `]`)
	ask := s.Ask(beforeDelete, s.CreateCluster("prod"))
	s.Eventually(ask).Should(ContainSubstring("cannot start"))
	s.Eventually(latestAttempt(s)).Should(HaveField("State", policyv1.JobCreated))

	changeRunAfterJobDeletion(t, s)
	ageAttempt(t, s)
	expectCanceledJob(t, s)
	s.Eventually(ask).Should(HavePrefix("WaitingForJob"))
	s.Eventually(jobsOf(t, s)).Should(HaveLen(1))
}

func startedJobIsCanceledDuringAConflict(t *testing.T, s *policyrig.Site) {
	startUnschedulableJob(t, s)
	changeRunAfterJobDeletion(t, s)
	editJobStep(s)
	expectCanceledJob(t, s)
}

// jobStartsWhileItIsCanceled is left to finish, like any Job that runs at an edit.
func jobStartsWhileItIsCanceled(t *testing.T, s *policyrig.Site) {
	pod := startUnschedulableJob(t, s)
	afterRequest(t, s, http.MethodPut, "/hookruns/"+s.Run().Name+"/status", func() error {
		runs, err := s.Runs()
		if err != nil || runs[0].Status.Jobs[0].State == policyv1.JobStarted {
			return err
		}
		return s.Env.Client.Status().Patch(t.Context(), pod, client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Running","conditions":null}}`)))
	})
	editJobStep(s)
	s.Eventually(latestAttempt(s)).Should(And(HaveField("State", policyv1.JobStarted), HaveField("Message", "")))
	s.Expect(jobsOf(t, s)()).To(HaveLen(1))
}

// partlyRunJob is left to finish after an edit, although it is stuck and none of its Pods is running.
func partlyRunJob(jobStatus, podStatus string) scenario {
	return func(t *testing.T, s *policyrig.Site) {
		pod := startUnschedulableJob(t, s)
		patchStatus := func(object client.Object, status string) {
			s.Expect(s.Env.Client.Status().Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))).To(Succeed())
		}
		patchStatus(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}, jobStatus)
		patchStatus(pod, podStatus)
		editJobStep(s)

		// The new message shows that the leader has looked at the Job since the edit.
		patchStatus(pod, `{"conditions":null,"containerStatuses":[{"name":"a","image":"backup","state":{"waiting":{"reason":"ErrImagePull"}}}]}`)
		s.Eventually(latestAttempt(s)).Should(HaveField("Message", "the image backup cannot be pulled"))
		s.Expect(latestAttempt(s)()).To(HaveField("State", policyv1.JobStarted))
		s.Expect(jobsOf(t, s)()).To(HaveLen(1))
	}
}

// deletionOfJobIsRefused must keep the attempt open, or a second Job would start beside the first.
func deletionOfJobIsRefused(t *testing.T, s *policyrig.Site) {
	pod := startUnschedulableJob(t, s)
	refuseJobs(t, s, "DELETE", metav1.StatusReasonInvalid, "delete", "job", pod.Name)
	editJobStep(s)
	s.Eventually(latestAttempt(s)).Should(HaveField("Message", HaveSuffix("no Jobs today")))
	s.Expect(latestAttempt(s)()).To(HaveField("State", policyv1.JobCanceling))

	s.Kubectl("", "delete", "validatingadmissionpolicybinding", s.Namespace)
	expectCanceledJob(t, s)
}

// namespaceIsDeletedWhileJobIsCanceled must not end as a failure, because the Job has not run.
func namespaceIsDeletedWhileJobIsCanceled(t *testing.T, s *policyrig.Site) {
	jobs := s.Rig.NewSite(t)
	jobs.Bind("jobs")
	step := strings.NewReplacer("NAMESPACE", jobs.Namespace, "job: {", "job: {kubeconfig: true, ").Replace(jobStep)
	s.CreatePolicy(`hooks: [BeforeClusterDelete], steps: [` + step + `]`)
	s.Eventually(s.Ask(beforeDelete, s.CreateCluster("prod"))).Should(ContainSubstring("cannot start"))
	s.Eventually(latestAttempt(s)).Should(HaveField("State", policyv1.JobCreated))
	refuseJobs(t, jobs, "DELETE", metav1.StatusReasonForbidden, "delete", "job", latestAttempt(s)().Job.Name)
	ageAttempt(t, s)
	s.Eventually(latestAttempt(s)).Should(HaveField("State", policyv1.JobCanceling))

	jobs.Kubectl("", "delete", "rolebinding", "jobs")
	removeNamespace(t, jobs)
	s.Eventually(latestAttempt(s)).Should(HaveField("FinishTime", Not(BeZero())))
	s.Expect(latestAttempt(s)()).To(HaveField("State", policyv1.JobCanceled))
}
