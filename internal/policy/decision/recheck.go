package decision

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

// MayBeAskedAgain reports whether a run's checks with `for` have to be watched. That includes a hook before an upgrade
// that this run no longer blocks, because another policy or extension may have rejected the upgrade.
func MayBeAskedAgain(run *policyv1.HookRun) bool {
	return IsBlocking(run) || run.Spec.FromVersion != "" &&
		slices.ContainsFunc(run.Status.Steps, func(s policyv1.StepStatus) bool { return !s.TrueSince.IsZero() })
}

// Applies reports whether `when` is true for a call, or cannot be evaluated.
func (p *Policy) Applies(ctx context.Context, in Input) bool {
	applies, _ := (&evaluation{Input: in, policy: p}).applies(ctx)
	return applies
}

// Recheck evaluates the checks with `for` that a run has reached, and restarts their clocks where needed. The leader calls it
// between calls: in reject mode, two calls can be a day apart, and say nothing of the time between them.
func (p *Policy) Recheck(ctx context.Context, run *policyv1.HookRun, in Input) {
	e := &evaluation{Input: in, policy: p, run: run}
	for i := range run.Status.Steps {
		status := &run.Status.Steps[i]
		switch check := p.timedCheck(status); {
		case check == nil:
		case check.evaluateOnce(ctx, e).state != policyv1.StepMet:
			status.TrueSince = metav1.MicroTime{}
		case status.TrueSince.IsZero():
			status.TrueSince = metav1.NewMicroTime(in.Now.Truncate(time.Microsecond))
		}
	}
}

func (p *Policy) timedCheck(status *policyv1.StepStatus) *checkRule {
	step := p.Step(status.Name)
	if step == nil || step.Hash != status.Hash || status.State == policyv1.StepNotReached || len(p.Errors) > 0 {
		return nil
	}
	if check, ok := step.rule.(*checkRule); ok && check.hold > 0 {
		return check
	}
	return nil
}
