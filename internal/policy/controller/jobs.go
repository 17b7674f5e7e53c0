package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/jobtemplate"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

const (
	// Jobs are polled, because the extension may read them only in some namespaces. A young Job is polled more often.
	minJobPoll, maxJobPoll = time.Second, 10 * time.Second
	// maxJobMessageBytes leaves room in the hook's answer for the command that retries.
	maxJobMessageBytes = 400
)

// jobReconciler takes each attempt from Requested to a result. It stores the run after every change of state:
//
//	Requested: create the Job, suspended. If the leader dies before it has stored the Job's UID, that Job never runs.
//	Created:   create its Secret, and resume it. Both can be repeated.
//	Started:   wait for its result. From Created on, a missing Job is a failure, and is never created again.
//	Canceling: delete a Job that has not run. This state is stored first, so that the missing Job is not taken for a failure.
type jobReconciler struct{ Options }

// attempt is an unfinished attempt, with what is needed to advance it.
type attempt struct {
	Options
	*policyv1.JobAttempt
	run *policyv1.HookRun
	// template is nil if the policy no longer asks for this Job.
	template *jobtemplate.Template
}

func isUnfinished(a policyv1.JobAttempt) bool { return !decision.IsFinished(&a) }

func (r *jobReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached, run := &policyv1.HookRun{}, &policyv1.HookRun{}
	if err := r.Cache.Get(ctx, request.NamespacedName, cached); err != nil || !slices.ContainsFunc(cached.Status.Jobs, isUnfinished) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// A stale run could start an attempt twice.
	if err := r.Client.Get(ctx, request.NamespacedName, run); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	policy, err := r.Policies.Get(ctx, r.Client, run.Spec.Policy)
	if err != nil {
		return reconcile.Result{}, err
	}
	poll := maxJobPoll
	for i, stored := range run.Status.Jobs {
		if !isUnfinished(stored) {
			continue
		}
		a := attempt{Options: r.Options, JobAttempt: &run.Status.Jobs[i], run: run}
		if policy != nil && (a.State == policyv1.JobStarted || decision.MayStart(run, a.JobAttempt, time.Now())) {
			a.template = policy.JobTemplate(a.JobAttempt)
		}
		if err := a.advance(ctx); err != nil {
			return reconcile.Result{}, err
		}
		if !equality.Semantic.DeepEqual(&stored, a.JobAttempt) {
			return reconcile.Result{}, ignoreRace(a.store(ctx))
		}
		poll = min(poll, max(minJobPoll, time.Since(a.RequestTime.Time)/10))
	}
	return reconcile.Result{RequeueAfter: poll}, nil
}

func (a attempt) advance(ctx context.Context) error {
	err := a.takeNextStep(ctx)
	_, isRefusal := errors.AsType[*apierrors.StatusError](err)
	switch {
	// A Job whose deletion is refused may still run, so its attempt stays open.
	case apierrors.IsInvalid(err) && a.State != policyv1.JobCanceling:
		return a.finish(ctx, policyv1.JobFailed, err.Error())
	// The RoleBinding went with the namespace, so nothing in it can be read or deleted any more.
	case apierrors.IsForbidden(err) && a.Job.Name != "" && apierrors.IsNotFound(a.Client.Get(ctx, client.ObjectKey{Name: a.Job.Namespace}, &corev1.Namespace{})):
		state := policyv1.JobFailed
		if a.State == policyv1.JobCanceling {
			state = policyv1.JobCanceled
		}
		a.State, a.FinishTime, a.Message = state, metav1.Now(), "its namespace was deleted"
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err) && a.State == policyv1.JobRequested:
		a.setMessage(fmt.Sprintf("%s (the namespace must exist, and have a RoleBinding for runtime-sdk-policy-jobs)", err))
	case isRefusal && a.State != policyv1.JobStarted:
		a.setMessage(err.Error())
	default:
		return err
	}
	return nil
}

func (a attempt) takeNextStep(ctx context.Context) error {
	if a.State == policyv1.JobRequested {
		return a.create(ctx)
	}
	job := &batchv1.Job{}
	err := a.Client.Get(ctx, client.ObjectKey{Namespace: a.Job.Namespace, Name: a.Job.Name}, job)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return err
	case a.State == policyv1.JobCanceling:
		return a.cancel(ctx, job)
	case job.UID != a.Job.UID:
		return a.finish(ctx, policyv1.JobFailed, deletedMessage)
	case a.State == policyv1.JobCreated:
		return a.start(ctx, job)
	default:
		return a.observe(ctx, job)
	}
}

const deletedMessage = "it was deleted before it finished"

func (a attempt) setMessage(message string) { a.Message = safetext.Clean(message, maxJobMessageBytes) }

// finish sets the final state. The copy of the kubeconfig does not wait for the Job to expire.
func (a attempt) finish(ctx context.Context, state policyv1.JobState, message string) error {
	if a.Job.Name != "" {
		if err := a.deleteSecret(ctx); err != nil {
			return err
		}
	}
	a.State, a.FinishTime = state, metav1.Now()
	a.setMessage(message)
	return nil
}

// store writes the run. Only then may a finished Job expire; if that step is missed, the Job is deleted with its run.
func (a attempt) store(ctx context.Context) error {
	decision.ShowAttempt(a.run, a.JobAttempt, time.Now())
	ref, finished := a.Job, decision.IsFinished(a.JobAttempt)
	if err := a.Client.Status().Update(ctx, a.run); err != nil || !finished || ref.Name == "" {
		return err
	}
	ttl := int32(jobtemplate.DefaultTTLSeconds)
	if a.template != nil {
		ttl = a.template.TTLSeconds
	}
	if err := a.patchJob(ctx, ref, fmt.Sprintf(`{"ttlSecondsAfterFinished":%d}`, ttl)); client.IgnoreNotFound(err) != nil {
		klog.FromContext(ctx).Error(err, "Failed to set the TTL of a finished Job", "Job", klog.KRef(ref.Namespace, ref.Name))
	}
	return nil
}

// patchJob fails if another Job has taken the name.
func (a attempt) patchJob(ctx context.Context, ref policyv1.ObjectReference, spec string) error {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
	return a.Client.Patch(ctx, job, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":%s}`, ref.UID, spec)))
}

func (a attempt) deleteJob(ctx context.Context, job *batchv1.Job) error {
	return client.IgnoreNotFound(a.Client.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

// cancel deletes the Job, unless it has begun to run since the attempt became Canceling.
func (a attempt) cancel(ctx context.Context, job *batchv1.Job) error {
	if job.UID != a.Job.UID || job.DeletionTimestamp != nil {
		return a.finish(ctx, policyv1.JobCanceled, a.Message)
	}
	if !isSuspended(job) {
		pods, err := a.podsOf(ctx, job)
		if err != nil {
			return err
		}
		if hasRun(job, pods) || whyNotStarted(job, pods) == "" {
			a.State = policyv1.JobStarted
			return nil
		}
	}
	if err := a.deleteJob(ctx, job); err != nil {
		return err
	}
	return a.finish(ctx, policyv1.JobCanceled, a.Message)
}

func isSuspended(job *batchv1.Job) bool { return job.Spec.Suspend != nil && *job.Spec.Suspend }
