package decision

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

// maxNamePart leaves room for the hash in a name of 63 characters.
const maxNamePart = 22

// RunName returns the name of the run of a policy for an operation. It must be the same in every release.
func RunName(policy string, op policyv1.Operation) string {
	part := func(name string) string { return strings.ReplaceAll(name[:min(len(name), maxNamePart)], ".", "-") }
	hash := hashOf([]string{policy, op.Hook, string(op.Cluster.UID), string(op.Machine.UID), op.FromVersion, op.ToVersion})
	return part(policy) + "-" + part(op.Cluster.Name) + "-" + hash
}

func newRun(policy string, op policyv1.Operation) *policyv1.HookRun {
	return &policyv1.HookRun{ObjectMeta: metav1.ObjectMeta{Name: RunName(policy, op)}, Spec: policyv1.HookRunSpec{Policy: policy, Operation: op}}
}

// command returns a command line for a message. It holds only names that the API server has validated.
func command(verb string, run *policyv1.HookRun) string {
	return fmt.Sprintf("runtime-sdk policy %s %s -n %s --run %s", verb, run.Spec.Cluster.Name, run.Spec.Cluster.Namespace, run.Name)
}

// IsBlocking reports whether a run's last answer was a block.
func IsBlocking(run *policyv1.HookRun) bool {
	return run.Status.Phase == policyv1.RunWaiting || run.Status.Phase == policyv1.RunFailed
}

// IsActive reports whether a run blocks, has or wants a slot, or has an unfinished Job. Any other run is history.
func IsActive(run *policyv1.HookRun) bool {
	return IsBlocking(run) || HasSlot(run) || run.Status.Slot.State == policyv1.SlotQueued ||
		slices.ContainsFunc(run.Status.Jobs, func(a policyv1.JobAttempt) bool { return !IsFinished(&a) })
}

// CurrentStep returns the step at which a run blocks, or nil.
func CurrentStep(run *policyv1.HookRun) *policyv1.StepStatus {
	i := slices.IndexFunc(run.Status.Steps, func(s policyv1.StepStatus) bool { return s.Name == run.Status.Step })
	if i < 0 || !IsBlocking(run) {
		return nil
	}
	return &run.Status.Steps[i]
}

// End records that a run's operation is over, and frees its slot. Approvals and Job results stay.
func End(run *policyv1.HookRun, reason string) {
	status := &run.Status
	releaseSlot(run)
	status.Rejected = false
	if IsBlocking(run) {
		status.Phase, status.Message = policyv1.RunAbandoned, reason
	}
	for i := range status.Steps {
		status.Steps[i].TrueSince = metav1.MicroTime{}
	}
}
