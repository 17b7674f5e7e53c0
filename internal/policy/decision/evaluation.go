package decision

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/expression"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// maxMessageBytes leaves room for the names of the policy and the step in the 1 KiB that callers keep.
const maxMessageBytes = 800

// evaluation is one policy's walk through its steps, for one call.
type evaluation struct {
	Input
	policy *Policy
	// run starts as a copy of the stored run, and ends as the run to store.
	run *policyv1.HookRun
	// othersBlock says that a policy that was evaluated earlier blocks this call.
	othersBlock bool
	// needsSlot is set when the walk has queued at its limit step or passed it.
	needsSlot bool
}

// evaluate updates the run. It returns false if the policy does not apply.
func (e *evaluation) evaluate(ctx context.Context) bool {
	applies, problem := e.applies(ctx)
	if !applies {
		return false
	}
	status := &e.run.Status
	status.Phase, status.Step, status.Message, status.Request = policyv1.RunPassed, "", "", e.Call.Stored()
	if problem != "" {
		status.Phase, status.Message, status.Steps = policyv1.RunWaiting, safetext.Clean(problem, maxMessageBytes), nil
	} else {
		e.walk(ctx)
	}
	if e.policy.Audit && status.Phase != policyv1.RunPassed {
		status.Phase = policyv1.RunWouldBlock
	}
	// Once the hook has passed, the Cluster may be upgrading, so only the end of the upgrade frees its slot.
	if slot := &status.Slot; !e.needsSlot && (slot.State == policyv1.SlotQueued || slot.State == policyv1.SlotReserved) {
		slot.State = policyv1.SlotReleased
	}
	return true
}

// applies also returns true if it cannot tell, with the problem.
func (e *evaluation) applies(ctx context.Context) (applies bool, problem string) {
	if len(e.policy.Errors) > 0 {
		return true, "the policy is invalid: " + e.policy.Errors[0].Error()
	}
	if e.policy.when == nil {
		return true, ""
	}
	applies, err := e.policy.when[e.Call.Hook].Evaluate(ctx, e.variables())
	if err != nil {
		return true, "spec.when failed: " + err.Error()
	}
	return applies, ""
}

func (e *evaluation) walk(ctx context.Context) {
	status := &e.run.Status
	steps := make([]policyv1.StepStatus, len(e.policy.Steps))
	for i, step := range e.policy.Steps {
		steps[i] = e.previous(step)
		if status.Phase != policyv1.RunPassed {
			record(&steps[i], outcome{state: policyv1.StepNotReached}, e.Now)
			continue
		}
		record(&steps[i], step.rule.evaluate(ctx, e, step), e.Now)
		if steps[i].State != policyv1.StepMet {
			status.Phase, status.Step, status.Message = policyv1.RunWaiting, step.Name, steps[i].Message
		}
		if steps[i].State == policyv1.StepFailed {
			status.Phase = policyv1.RunFailed
		}
	}
	status.Steps = steps
}

// previous returns the stored status of a step, or a blank one if the step is new or was edited.
func (e *evaluation) previous(step *Step) policyv1.StepStatus {
	for _, stored := range e.run.Status.Steps {
		if stored.Name == step.Name && stored.Hash == step.Hash {
			return stored
		}
	}
	return policyv1.StepStatus{Name: step.Name, Type: step.Type, Hash: step.Hash}
}

func (e *evaluation) assumes(step *Step) bool { return slices.Contains(e.Assume, step.Name) }

func (e *evaluation) variables() expression.Variables {
	return expression.Variables{Request: e.Call.Request, Cluster: e.Cluster}
}

func record(status *policyv1.StepStatus, result outcome, now time.Time) {
	if status.State != result.state {
		status.LastTransitionTime = metav1.NewTime(now)
	}
	status.State, status.TrueSince = result.state, metav1.NewMicroTime(result.trueSince)
	status.Message = safetext.Clean(result.message, maxMessageBytes)
}
