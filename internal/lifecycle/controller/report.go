package controller

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
)

// Reasons of the condition and of Events. A handler's own reason takes the place of Blocked or Failed.
const (
	reasonPassed   = "HookPassed"
	reasonSkipped  = "HookSkipped"
	reasonBlocked  = "HookBlocked"
	reasonFailed   = "HookFailed"
	reasonNotReady = "ExtensionNotDiscovered"
	reasonWaiting  = "WaitingForUpgrade"
	reasonDamaged  = "StateDamaged"
	reasonIgnored  = "HandlerIgnored"
	reasonWarning  = "HookWarning"
)

const (
	// maxDetailBytes leaves room for the advice within the 32 KiB of a condition.
	maxDetailBytes = 30 << 10
	// maxNotices bounds the Events of one call.
	maxNotices = 32
	maxNamed   = 5
)

// camelCase is what a handler's reason must be: the API server refuses a whole status over an invalid one.
var camelCase = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)

// report is what the condition and its Event say.
type report struct {
	// operation is described at the start of message.
	operation       machine.Operation
	passed, trouble bool
	reason, message string
}

func (r report) event() kubeevents.Event {
	return kubeevents.Event{Warning: r.trouble, Action: cmp.Or(string(r.operation.Hook), "Reconcile"), Reason: r.reason, Note: r.message}
}

func describe(op machine.Operation) string {
	switch {
	case op.From != "":
		return fmt.Sprintf("%s (%s to %s)", op.Hook, op.From, op.To)
	case op.To != "":
		return fmt.Sprintf("%s (%s)", op.Hook, op.To)
	}
	return string(op.Hook)
}

func advice(op machine.Operation) string {
	skip := fmt.Sprintf("annotate the Cluster with %s=%s", objects.SkipAnnotation, op.Hook)
	if op.From != "" {
		return fmt.Sprintf("To call the upgrade off, set the control plane's version back to %s. To go on without the hook, %s.", op.From, skip)
	}
	return "To go on without the hook, " + skip + "."
}

func answersReport(op machine.Operation, answers []answer, err error) report {
	var holding, ignored []string
	// The condition's reason is that of the first handler that fails, or if none does, that blocks.
	var reasons []string
	for _, a := range answers {
		if a.ignored {
			ignored = append(ignored, a.handler)
		}
		if !a.holds() {
			continue
		}
		line, reason := a.explain()
		holding = append(holding, line)
		if a.err != nil || err == nil {
			reasons = append(reasons, reason)
		}
	}
	var ownReason string
	if len(reasons) > 0 && camelCase.MatchString(reasons[0]) {
		ownReason = reasons[0]
	}

	r := report{operation: op, trouble: err != nil, reason: cmp.Or(ownReason, reasonFailed)}
	switch {
	case err == nil && len(holding) == 0:
		r.passed, r.reason, r.message = true, reasonPassed, describe(op)+" passed"
		if len(ignored) > 0 {
			r.message += ", without an answer from " + safetext.Cut(strings.Join(ignored, ", "), maxDetailBytes) + " (failurePolicy Ignore)"
		}
		return r
	case err == nil:
		r.reason = cmp.Or(ownReason, reasonBlocked)
	case len(holding) == 0:
		holding = []string{strings.TrimPrefix(err.Error(), string(op.Hook)+": ")}
		if errors.Is(err, runtimeclient.ErrNotReady) {
			r.reason = reasonNotReady
		}
	}
	r.message = fmt.Sprintf("%s is waiting: %s. %s", describe(op), safetext.Clean(strings.TrimSuffix(strings.Join(holding, "; "), "."), maxDetailBytes), advice(op))
	return r
}

// explain says how a handler holds a hook, in the same words whether or not it is in backoff.
func (a answer) explain() (line, reason string) {
	verb, message, reason := "blocks", a.message, a.Reason
	if failure, ok := errors.AsType[*runtimeclient.FailureError](a.err); ok {
		verb, message, reason = "failed", failure.Message, failure.Reason
	} else if unusable, ok := errors.AsType[*runtimeclient.CallError](a.err); ok {
		verb, message = "gave no usable answer", unusable.Err.Error()
	} else if a.err != nil {
		verb, message = "could not be called", a.err.Error()
	}
	line = a.handler + " " + verb
	if reason != "" {
		line += " (" + reason + ")"
	}
	if message != "" {
		line += ": " + message
	}
	return line, reason
}

// notices returns the Events for what answers say besides their verdict.
func notices(op machine.Operation, answers []answer) []kubeevents.Event {
	var all []kubeevents.Event
	add := func(reason, note string) {
		if len(all) < maxNotices {
			// Numbered, or the recorder would count them as repeats of the first.
			all = append(all, kubeevents.Event{Warning: true, Action: fmt.Sprintf("%s/%d", op.Hook, len(all)+1), Reason: reason, Note: note})
		}
	}
	for _, a := range answers {
		if line, _ := a.explain(); a.ignored {
			add(reasonIgnored, fmt.Sprintf("%s goes on under failurePolicy Ignore, although %s", op.Hook, line))
		}
	}
	for _, a := range answers {
		warnings := a.Warnings
		if failure, ok := errors.AsType[*runtimeclient.FailureError](a.err); ok {
			warnings = failure.Warnings
		}
		for _, warning := range warnings {
			add(reasonWarning, a.handler+": "+warning)
		}
	}
	return all
}

func waitingReport(step machine.Step) report {
	names := strings.Join(step.WaitingFor[:min(len(step.WaitingFor), maxNamed)], ", ")
	if len(step.WaitingFor) > maxNamed {
		names += " and more"
	}
	return report{operation: step.Operation, reason: reasonWaiting,
		message: fmt.Sprintf("%s is waiting for %s to run %s. %s", describe(step.Operation), names, step.Operation.To, advice(step.Operation))}
}

func skippedReport(op machine.Operation) report {
	return report{operation: op, passed: true, reason: reasonSkipped, message: describe(op) + " was passed without a call, as " + objects.SkipAnnotation + " asked"}
}

func damagedReport(damage error) report {
	return report{trouble: true, reason: reasonDamaged, message: safetext.Clean(damage.Error(), maxDetailBytes)}
}
