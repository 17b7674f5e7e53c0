package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

const (
	// podDelay is how long a Job may be without a Pod before that is reported.
	podDelay = 30 * time.Second
	// maxPods bounds the Pods that are read to explain a Job.
	maxPods = 20
	// terminationTail is how much of a termination message is kept. It may be a log, whose end has the error.
	terminationTail = 300
)

// observe records the result of a started Job, or why it cannot start.
func (a attempt) observe(ctx context.Context, job *batchv1.Job) error {
	if trueCondition(job, batchv1.JobComplete) != nil {
		return a.finish(ctx, policyv1.JobComplete, "")
	}
	if job.DeletionTimestamp != nil {
		return a.finish(ctx, policyv1.JobFailed, deletedMessage)
	}
	pods, err := a.podsOf(ctx, job)
	if err != nil {
		return err
	}
	if failed := trueCondition(job, batchv1.JobFailed); failed != nil {
		message := cmp.Or(failed.Message, failed.Reason)
		if failed.Reason != batchv1.JobReasonDeadlineExceeded {
			message = cmp.Or(terminationMessage(pods), message)
		} else if a.Message != "" {
			message += ": " + a.Message
		}
		return a.finish(ctx, policyv1.JobFailed, message)
	}
	// The Pods of a failing Job are being deleted, and what was known about them explains the failure.
	if trueCondition(job, batchv1.JobFailureTarget) != nil {
		return nil
	}
	a.setMessage(whyNotStarted(job, pods))
	// A Job that has begun is left to finish after an edit of its step, because stopping it halfway could harm the cluster.
	if a.template == nil && a.Message != "" && !hasRun(job, pods) {
		a.State = policyv1.JobCanceling
	}
	return nil
}

// hasRun reports whether any container of the Job may have run, even if the rest of it cannot start.
func hasRun(job *batchv1.Job, pods []corev1.Pod) bool {
	return job.Status.Succeeded+job.Status.Failed > 0 || slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return pod.Status.Phase != corev1.PodPending ||
			slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
				return c.State.Running != nil || c.State.Terminated != nil || c.LastTerminationState.Terminated != nil
			})
	})
}

// podsOf returns the newest Pod first.
func (a attempt) podsOf(ctx context.Context, job *batchv1.Job) ([]corev1.Pod, error) {
	pods := &corev1.PodList{}
	if err := a.Client.List(ctx, pods, client.InNamespace(job.Namespace), client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}, client.Limit(maxPods)); err != nil {
		return nil, err
	}
	slices.SortFunc(pods.Items, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return pods.Items, nil
}

func trueCondition(job *batchv1.Job, conditionType batchv1.JobConditionType) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if condition.Type == conditionType && condition.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

// terminationMessage describes the first container that failed, or returns "".
func terminationMessage(pods []corev1.Pod) string {
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
			if ended == nil || ended.ExitCode == 0 {
				continue
			}
			message := strings.Join(strings.Fields(cmp.Or(ended.Message, ended.Reason)), " ")
			if len(message) > terminationTail {
				message = "..." + strings.ToValidUTF8(message[len(message)-terminationTail:], "")
			}
			return fmt.Sprintf("container %s exited with status %d: %s", container.Name, ended.ExitCode, message)
		}
	}
	return ""
}

// whyNotStarted returns "" if nothing is known to be wrong, or if any Pod runs.
func whyNotStarted(job *batchv1.Job, pods []corev1.Pod) string {
	if len(pods) == 0 && job.Status.Succeeded+job.Status.Failed == 0 && time.Since(job.CreationTimestamp.Time) > podDelay {
		return "it has no Pod; its Events may say why"
	}
	if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }) {
		return ""
	}
	for _, pod := range pods {
		for _, condition := range pod.Status.Conditions {
			if condition.Reason == corev1.PodReasonUnschedulable {
				return "its Pod cannot be scheduled"
			}
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			// The kubelet alternates between reasons while it cannot pull an image, and the message must not.
			switch waiting := container.State.Waiting; {
			case waiting == nil:
			case strings.Contains(waiting.Reason, "Image"):
				return "the image " + container.Image + " cannot be pulled"
			case strings.HasSuffix(waiting.Reason, "Error"):
				return fmt.Sprintf("container %s has a %s: see `kubectl describe pod -n %s %s`", container.Name, waiting.Reason, pod.Namespace, pod.Name)
			}
		}
	}
	return ""
}
