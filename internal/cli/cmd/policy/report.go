package policy

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// maxLineBytes bounds a line that quotes a file or a stored object.
const maxLineBytes = 1 << 10

// The outcomes of a call and of a policy.
const (
	passed      = "Passed"
	blocked     = "Blocked"
	wouldBlock  = "WouldBlock"
	notSelected = "NotSelected"
)

// pending is the state of a step that only a management cluster can complete.
const pending policyv1.StepState = "Pending"

// testReport is the JSON output of `policy test`.
type testReport struct {
	Hook     string         `json:"hook"`
	Time     time.Time      `json:"time"`
	Outcome  string         `json:"outcome"`
	Policies []policyReport `json:"policies"`
	Notes    []string       `json:"notes,omitempty"`
}

type policyReport struct {
	Name    string `json:"name"`
	Outcome string `json:"outcome"`
	// Message is set if the steps were not evaluated.
	Message string       `json:"message,omitempty"`
	Steps   []stepReport `json:"steps,omitempty"`
}

type stepReport struct {
	Name    string             `json:"name"`
	Type    string             `json:"type"`
	State   policyv1.StepState `json:"state"`
	Message string             `json:"message,omitempty"`
}

func (r *testReport) fill(policies []*decision.Policy, results decision.Results, w *world) {
	r.Outcome = passed
	if results.Blocks() {
		r.Outcome = blocked
	}
	for _, policy := range policies {
		if i := slices.IndexFunc(results, func(result decision.Result) bool { return result.Policy == policy }); i >= 0 {
			r.Policies = append(r.Policies, describeRun(results[i].Run))
		} else {
			r.Policies = append(r.Policies, policyReport{Name: policy.Name, Outcome: notSelected, Message: cmp.Or(w.whyNotSelected(policy, r.Hook), "when is false")})
		}
	}
	if slices.ContainsFunc(results, func(result decision.Result) bool { return strings.Contains(result.Run.Status.Message, "no such key") }) {
		w.note("a manifest lacks the fields that the API server and controllers set, such as creationTimestamp and status: add them, or use the output of kubectl get -o yaml")
	}
	if len(results) == 0 {
		w.note("no policy applies to this call")
	}
	r.Notes = w.notes
}

var pendingMessages = map[string]string{
	decision.TypeApproval: "needs an approval", decision.TypeLimit: "needs an upgrade slot", decision.TypeJob: "needs a complete Job",
}

func describeRun(run *policyv1.HookRun) policyReport {
	report := policyReport{Name: run.Spec.Policy, Outcome: passed}
	if decision.IsBlocking(run) {
		report.Outcome = blocked
	} else if run.Status.Phase == policyv1.RunWouldBlock {
		report.Outcome = wouldBlock
	}
	if len(run.Status.Steps) == 0 {
		report.Message = run.Status.Message
	}
	for _, status := range run.Status.Steps {
		step := stepReport{Name: status.Name, Type: status.Type, State: status.State, Message: status.Message}
		if need := pendingMessages[status.Type]; status.State == policyv1.StepWaiting && (need != "" || !status.TrueSince.IsZero()) {
			step.State, step.Message = pending, fmt.Sprintf("%s; to go on, pass --assume %s", cmp.Or(need, status.Message), status.Name)
		}
		report.Steps = append(report.Steps, step)
	}
	return report
}

func (r *testReport) print(w io.Writer, op policyv1.Operation) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "POLICY\tSTEP\tTYPE\tSTATE\tMESSAGE")
	for _, policy := range r.Policies {
		if len(policy.Steps) == 0 {
			fmt.Fprintf(table, "%s\t-\t-\t%s\t%s\n", policy.Name, policy.Outcome, policy.Message)
		}
		for _, step := range policy.Steps {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", policy.Name, step.Name, step.Type, step.State, cmp.Or(step.Message, "-"))
		}
	}
	fmt.Fprintln(table)
	for _, policy := range r.Policies {
		if policy.Outcome == wouldBlock {
			fmt.Fprintf(table, "Note: %s would block, but is in Audit mode\n", policy.Name)
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintln(table, "Note:", safetext.Clean(note, maxLineBytes))
	}
	fmt.Fprintf(table, "%s: %s at %s\n", r.Outcome, describeOperation(op), r.Time.Format(time.RFC3339))
	return table.Flush()
}
