package jobtemplate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

// The keys of a Job's Secret, which has the same name as the Job.
const (
	RequestKey    = "request.json"
	KubeconfigKey = "kubeconfig"
)

const (
	// runLabel is on Jobs and their Pods. Its value is the name of the HookRun.
	runLabel   = "sdk.runtime.cluster.x-k8s.io/hook-run"
	volumeName = "runtime-sdk-hook"
	mountPath  = "/var/run/hook"
)

// NewJob returns the Job of an attempt. It is suspended and has no TTL, so that it can neither run before
// the HookRun names it, nor be removed before the HookRun has its result.
func (t *Template) NewJob(run *policyv1.HookRun, attempt *policyv1.JobAttempt, operationID string) *batchv1.Job {
	template := t.job.DeepCopy()
	job := &batchv1.Job{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: t.Namespace, Name: jobName(run, attempt), Labels: template.Labels, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: policyv1.GroupVersion.String(), Kind: "HookRun", Name: run.Name, UID: run.UID}},
	}}
	job.Spec.Suspend, job.Spec.TTLSecondsAfterFinished = new(true), nil
	metav1.SetMetaDataLabel(&job.ObjectMeta, runLabel, run.Name)
	metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, runLabel, run.Name)

	pod, variables := &job.Spec.Template.Spec, t.variables(run, attempt, operationID)
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volumeName, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: job.Name}}})
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			c := &containers[i]
			c.Env = slices.Concat(variables, c.Env)
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: volumeName, MountPath: mountPath, ReadOnly: true})
			c.TerminationMessagePolicy = cmp.Or(c.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError)
		}
	}
	return job
}

// jobName has at most 63 characters, because it becomes the value of a label.
func jobName(run *policyv1.HookRun, attempt *policyv1.JobAttempt) string {
	return fmt.Sprintf("%.20s-%.16s-%.13s-%d", attempt.Step, strings.ReplaceAll(run.Spec.Cluster.Name, ".", "-"), strings.ReplaceAll(string(run.UID), "-", ""), attempt.Attempt)
}

func (t *Template) variables(run *policyv1.HookRun, attempt *policyv1.JobAttempt, operationID string) []corev1.EnvVar {
	variables := []corev1.EnvVar{
		{Name: "HOOK_NAME", Value: run.Spec.Hook},
		{Name: "HOOK_POLICY", Value: run.Spec.Policy},
		{Name: "HOOK_STEP", Value: attempt.Step},
		{Name: "HOOK_RUN", Value: run.Name},
		{Name: "HOOK_ATTEMPT", Value: strconv.Itoa(int(attempt.Attempt))},
		{Name: "HOOK_OPERATION_ID", Value: operationID},
		{Name: "HOOK_CLUSTER_NAMESPACE", Value: run.Spec.Cluster.Namespace},
		{Name: "HOOK_CLUSTER_NAME", Value: run.Spec.Cluster.Name},
		{Name: "HOOK_MACHINE_NAME", Value: run.Spec.Machine.Name},
		{Name: "HOOK_FROM_VERSION", Value: run.Spec.FromVersion},
		{Name: "HOOK_TO_VERSION", Value: run.Spec.ToVersion},
		{Name: "HOOK_REQUEST_FILE", Value: mountPath + "/" + RequestKey},
	}
	if t.Kubeconfig {
		variables = append(variables, corev1.EnvVar{Name: "KUBECONFIG", Value: mountPath + "/" + KubeconfigKey})
	}
	// The kubelet expands $(NAME) in a value, and turns $$ into $.
	for i := range variables {
		variables[i].Value = strings.ReplaceAll(variables[i].Value, "$", "$$")
	}
	return variables
}
