package decision

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/jobtemplate"
)

const (
	defaultJobValidity = 24 * time.Hour
	// startTime is how long after its call a Job may still start.
	startTime = 15 * time.Minute
	// attemptsKept is how many attempts of each step a run records.
	attemptsKept = 5
)

type jobRule struct {
	template *jobtemplate.Template
	validFor time.Duration
}

func (c *compiler) job(source *policyv1.JobStep, path *field.Path) *jobRule {
	c.dnsLabel(source.Namespace, path.Child("namespace"))
	template, errs := jobtemplate.Parse(source, path.Child("template"))
	c.fail(errs...)
	return &jobRule{template, c.duration(source.ValidFor, defaultJobValidity, minValidity, path.Child("validFor"))}
}

// JobTemplate returns the template for an attempt, or nil if the policy no longer asks for that Job.
func (p *Policy) JobTemplate(attempt *policyv1.JobAttempt) *jobtemplate.Template {
	step := p.Step(attempt.Step)
	if step == nil || step.Hash != attempt.StepHash || p.Audit || len(p.Errors) > 0 {
		return nil
	}
	if rule, ok := step.rule.(*jobRule); ok {
		return rule.template
	}
	return nil
}

func (r *jobRule) evaluate(_ context.Context, e *evaluation, step *Step) outcome {
	if e.assumes(step) {
		return assumed
	}
	if e.policy.Audit {
		return waiting("would run a Job in namespace %s", r.template.Namespace)
	}
	attempt := LatestAttempt(e.run, step.Name)
	if attempt == nil || r.hasLapsed(attempt, e, step) {
		attempt = requestAttempt(e, step)
	}
	return describeAttempt(e.run, attempt)
}

// hasLapsed is never true for an unfinished attempt, so a step has one Job at a time.
func (r *jobRule) hasLapsed(attempt *policyv1.JobAttempt, e *evaluation, step *Step) bool {
	edited := attempt.StepHash != step.Hash
	switch attempt.State {
	case policyv1.JobComplete:
		return edited || !e.Now.Before(attempt.FinishTime.Add(r.validFor))
	case policyv1.JobFailed:
		return edited || IsRetried(e.run, attempt)
	default:
		return attempt.State == policyv1.JobCanceled
	}
}

func requestAttempt(e *evaluation, step *Step) *policyv1.JobAttempt {
	status := &e.run.Status
	attempts := []policyv1.JobAttempt{{Step: step.Name, StepHash: step.Hash, Attempt: 1, State: policyv1.JobRequested, RequestTime: metav1.NewTime(e.Now)}}
	if len(status.Jobs) > 0 {
		attempts[0].Attempt = status.Jobs[0].Attempt + 1
	}
	kept := map[string]int{step.Name: 1}
	for _, older := range status.Jobs {
		kept[older.Step]++
		if !IsFinished(&older) || kept[older.Step] <= attemptsKept && e.policy.Step(older.Step) != nil {
			attempts = append(attempts, older)
		}
	}
	status.Jobs = attempts
	return &attempts[0]
}

func describeAttempt(run *policyv1.HookRun, attempt *policyv1.JobAttempt) outcome {
	job := "the Job"
	if attempt.Job.Name != "" {
		job = fmt.Sprintf("Job %s/%s", attempt.Job.Namespace, attempt.Job.Name)
	}
	switch {
	case attempt.State == policyv1.JobComplete:
		return met("%s is complete", job)
	case attempt.State == policyv1.JobFailed:
		return outcome{state: policyv1.StepFailed, message: fmt.Sprintf("%s failed: %s. To try again, run `%s`", job, attempt.Message, command("retry", run))}
	case attempt.Message != "":
		return waiting("%s cannot start: %s", job, attempt.Message)
	default:
		return waiting("waiting for %s to complete", job)
	}
}

// LatestAttempt returns the newest attempt of a step, or nil.
func LatestAttempt(run *policyv1.HookRun, step string) *policyv1.JobAttempt {
	if i := slices.IndexFunc(run.Status.Jobs, func(a policyv1.JobAttempt) bool { return a.Step == step }); i >= 0 {
		return &run.Status.Jobs[i]
	}
	return nil
}

// IsFinished reports whether an attempt has its final state.
func IsFinished(attempt *policyv1.JobAttempt) bool {
	return attempt.State == policyv1.JobComplete || attempt.State == policyv1.JobFailed || attempt.State == policyv1.JobCanceled
}

// MayStart is false once an earlier step is no longer met, such as a window that has closed. Calls can also just stop,
// as after a skip. So an attempt that could not start for long is canceled, and the next call, if there is one, asks again.
func MayStart(run *policyv1.HookRun, attempt *policyv1.JobAttempt, now time.Time) bool {
	return IsBlocking(run) && run.Status.Step == attempt.Step && now.Sub(attempt.RequestTime.Time) < startTime
}

// IsRetried reports whether a user has allowed another attempt after this one.
func IsRetried(run *policyv1.HookRun, attempt *policyv1.JobAttempt) bool {
	return slices.ContainsFunc(run.Spec.Retries, func(r policyv1.Retry) bool { return r.Attempt == attempt.Attempt })
}

// ShowAttempt puts an attempt's progress into the run's summary, if the run is waiting at its step.
// That way a failure is visible before the next call, which in reject mode may be far away.
func ShowAttempt(run *policyv1.HookRun, attempt *policyv1.JobAttempt, now time.Time) {
	status := &run.Status
	i := slices.IndexFunc(status.Steps, func(s policyv1.StepStatus) bool { return s.Name == attempt.Step && s.Hash == attempt.StepHash })
	if i < 0 || status.Phase != policyv1.RunWaiting || status.Step != attempt.Step {
		return
	}
	record(&status.Steps[i], describeAttempt(run, attempt), now)
	status.Message = status.Steps[i].Message
	if attempt.State == policyv1.JobFailed {
		status.Phase = policyv1.RunFailed
	}
}
