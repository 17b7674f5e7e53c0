package report

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/kube/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// maxNotices bounds the Events of one call.
const maxNotices = 16

// camelCase is what a handler's reason must be, because the API server refuses a whole status over an invalid one.
var camelCase = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)

// managersReasons state what the manager knows, and it reads some of them back. A handler cannot claim one.
var managersReasons = []string{
	runtimev1.HookPassedReason, runtimev1.HookSkippedReason, runtimev1.ExtensionNotDiscoveredReason, runtimev1.WaitingForUpgradeReason, runtimev1.RepairBlockedReason,
	runtimev1.RegistryOutdatedReason, runtimev1.ObjectKeepsChangingReason, runtimev1.WriteFailedReason, runtimev1.StateDamagedReason,
}

// Answers reports what a call gave: the answers of its handlers and its error.
func Answers(op plan.Operation, answers []gate.Answer, err error) Report {
	var holding, holders, agreed, ignored []string
	// The condition's reason is that of the first handler that fails, or if none does, that blocks.
	var reasons []string
	for _, a := range answers {
		if a.Ignored {
			ignored = append(ignored, a.Handler)
		} else if !a.Holds() {
			agreed = append(agreed, a.Handler)
		}
		if !a.Holds() {
			continue
		}
		line, reason := explain(a)
		holding, holders = append(holding, line), append(holders, a.Handler)
		if a.Err != nil || err == nil {
			reasons = append(reasons, reason)
		}
	}
	var ownReason string
	if len(reasons) > 0 && camelCase.MatchString(reasons[0]) && !slices.Contains(managersReasons, reasons[0]) {
		ownReason = reasons[0]
	}

	r := Report{Operation: op, Warning: err != nil, Reason: cmp.Or(ownReason, runtimev1.HookFailedReason), Handlers: holders[:min(len(holders), maxHandlers)]}
	switch {
	case err == nil && len(holding) == 0:
		r.Passed, r.Reason, r.Message = true, runtimev1.HookPassedReason, op.String()+" passed"
		r.Handlers = agreed[:min(len(agreed), maxHandlers)]
		if r.Warning = len(ignored) > 0; r.Warning {
			r.Message += ", without an answer from " + safetext.Cut(strings.Join(ignored, ", "), maxDetailBytes) + " (failurePolicy Ignore)"
		}
		return r
	case err == nil:
		r.Reason = cmp.Or(ownReason, runtimev1.HookBlockedReason)
	case len(holding) == 0:
		holding = []string{strings.TrimPrefix(err.Error(), string(op.Hook)+": ")}
		switch {
		case errors.Is(err, runtimeclient.ErrNotReady):
			r.Reason = runtimev1.ExtensionNotDiscoveredReason
		case errors.Is(err, gate.ErrRegistryOutdated):
			r.Reason = runtimev1.RegistryOutdatedReason
		case errors.Is(err, gate.ErrKeepsChanging):
			r.Reason = runtimev1.ObjectKeepsChangingReason
		}
	}
	r.Message = fmt.Sprintf("%s is waiting: %s.", op, safetext.Clean(strings.TrimSuffix(strings.Join(holding, "; "), "."), maxDetailBytes))
	return r
}

// WouldBlock returns the Event for a handler in audit mode that blocks or fails.
func WouldBlock(op plan.Operation, answer gate.Answer) kubeevents.Event {
	line, _ := explain(answer)
	return kubeevents.Event{Warning: true, Action: string(op.Hook), Reason: "HookWouldBlock", QuotesExtension: true,
		Note: fmt.Sprintf("Without audit mode, %s would be waiting: %s", op, line)}
}

// explain says how a handler holds a hook, in the same words whether or not it is in backoff.
func explain(a gate.Answer) (line, reason string) {
	verb, message, reason := "blocks", a.Message, a.Reason
	if failure, ok := errors.AsType[*runtimeclient.FailureError](a.Err); ok {
		verb, message, reason = "failed", failure.Message, failure.Reason
	} else if unusable, ok := errors.AsType[*runtimeclient.CallError](a.Err); ok {
		verb, message = "gave no usable answer", unusable.Err.Error()
	} else if a.Err != nil {
		verb, message = "could not be called", a.Err.Error()
	}
	line = a.Handler + " " + verb
	if reason != "" {
		line += " (" + reason + ")"
	}
	if message != "" {
		line += ": " + message
	}
	return line, reason
}

// Notices returns the Events for what answers say besides their verdict.
func Notices(op plan.Operation, answers []gate.Answer) []kubeevents.Event {
	var all []kubeevents.Event
	add := func(reason, note string) {
		if len(all) < maxNotices {
			all = append(all, kubeevents.Event{Warning: true, Action: string(op.Hook), Reason: reason, Note: note, QuotesExtension: true})
		}
	}
	for _, a := range answers {
		if line, _ := explain(a); a.Ignored {
			add("HandlerIgnored", fmt.Sprintf("%s goes on under failurePolicy Ignore, although %s", op.Hook, line))
		}
	}
	for _, a := range answers {
		warnings := a.Warnings
		if failure, ok := errors.AsType[*runtimeclient.FailureError](a.Err); ok {
			warnings = failure.Warnings
		}
		for _, warning := range warnings {
			add("HookWarning", a.Handler+": "+warning)
		}
	}
	return all
}
