// Package report words what lifecycle hooks did, for conditions, Events and denials.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/kube/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

const (
	// maxDetailBytes leaves room for notes and advice within the 32 KiB of a condition.
	maxDetailBytes = 24 << 10
	// maxNamed objects are named in one message.
	maxNamed = 5
	// maxHandlers keeps their names within a condition.
	maxHandlers = 64

	releasedReason = "HoldReleased"
)

// Report is what a condition and its Event say.
type Report struct {
	// Operation is named at the start of Message.
	Operation       plan.Operation
	Passed, Warning bool
	Reason, Message string
	// Handlers names those that agreed to a pass, or else those that hold the object, or did until a skip or a release.
	Handlers []string
	// Skipped has the hooks that skip-hook has passed, and User is who set it.
	Skipped plan.HookSet
	User    string
}

// Event returns the Event that goes with the condition.
func (r Report) Event() kubeevents.Event {
	if r.Reason == runtimev1.HookPassedReason && len(r.Handlers) > 0 {
		r = r.With("Agreed to by " + strings.Join(r.Handlers, ", ") + ".")
	}
	return kubeevents.Event{Warning: r.Warning, Action: cmp.Or(string(r.Operation.Hook), "Reconcile"), Reason: r.Reason, Note: r.Message, QuotesExtension: !r.Passed}
}

// With returns the report with more sentences.
func (r Report) With(sentences ...string) Report {
	if len(sentences) > 0 {
		r.Message = strings.TrimSuffix(r.Message, ".") + ". " + strings.Join(sentences, " ")
	}
	return r
}

// NothingPending is the report on an object that waits for no hook.
func NothingPending() Report {
	return Report{Passed: true, Reason: runtimev1.HookPassedReason, Message: "No hook is pending"}
}

// Waiting reports a step that waits for an upgrade or is blocked by annotations.
func Waiting(w plan.World, step plan.Step) Report {
	op := step.Operation
	if step.Action == plan.Blocked {
		return Report{Operation: op, Reason: runtimev1.HookBlockedReason,
			Message: fmt.Sprintf("%s is waiting for these annotations to be removed from the Cluster: %s.", op, safetext.Cut(w.Cluster.UpgradeBlockedBy, maxDetailBytes))}
	}
	return Report{Operation: op, Reason: runtimev1.WaitingForUpgradeReason, Message: fmt.Sprintf("%s is waiting for %s to run %s.", op, list(step.WaitingFor), op.To)}
}

// Skipped reports hooks that the skip-hook annotation passed. op may be the zero value. object must still have the annotation.
func Skipped(object objects.Hooked, op plan.Operation, hooks plan.HookSet) Report {
	asker, user := runtimev1.SkipHookAnnotation, objects.Skipper(object)
	if user != "" {
		asker = fmt.Sprintf("user %q, with %s,", user, asker)
	}
	return Report{Operation: op, Passed: true, Warning: true, Reason: runtimev1.HookSkippedReason,
		Handlers: objects.Holders(object, op.Hook), Skipped: hooks, User: user,
		Message: fmt.Sprintf("%s was passed without a call, as %s asked", cmp.Or(op.String(), hooks.String()), asker)}
}

// Released reports a hold that was lifted although its hook has not passed.
func Released(op plan.Operation, holders []string, why string) Report {
	return Report{Operation: op, Passed: true, Warning: true, Reason: releasedReason, Message: why, Handlers: holders}
}

// Bypassed reports the handlers that held an operation, and that have no answer among those with which it goes on.
// It returns false if there are none.
func Bypassed(op plan.Operation, holders []string, answers []gate.Answer) (Report, bool) {
	gone := slices.DeleteFunc(slices.Clone(holders), func(handler string) bool {
		return slices.ContainsFunc(answers, func(a gate.Answer) bool { return a.Handler == handler })
	})
	why := fmt.Sprintf("%s goes on without %s, which held it and is now removed, in audit mode or no longer selected", op, list(gone))
	return Released(op, gone, why), len(gone) > 0
}

// CalledOff reports a held part whose version was set back.
func CalledOff(cluster objects.Hooked, held plan.Part, version string) Report {
	op := held.State.Held
	why := fmt.Sprintf("The upgrade of %s to %s was called off by setting its version to %q", held, op.To, version)
	return Released(op, objects.Holders(cluster, op.Hook), safetext.Clean(why, maxDetailBytes))
}

// WriteFailed reports that the manager cannot store a step.
func WriteFailed(err error) Report {
	return Report{Warning: true, Reason: runtimev1.WriteFailedReason,
		Message: "The manager cannot record the next step, and keeps trying: " + safetext.Clean(err.Error(), maxDetailBytes)}
}

// Damaged reports state that cannot be read.
func Damaged(damage error) Report {
	return Report{Warning: true, Reason: runtimev1.StateDamagedReason, Message: safetext.Clean(damage.Error(), maxDetailBytes)}
}

// Held completes the report on a pending hook with the harm that the hold does, and the ways to end it.
func Held(w plan.World, r Report) Report {
	if broken := plan.BlockedRepairs(w); len(broken) > 0 {
		r = r.With(fmt.Sprintf("Until then, the hold prevents the repair of %s.", list(broken)))
		r.Warning, r.Reason = true, runtimev1.RepairBlockedReason
	}
	if needsNoAction(w, r) {
		return r
	}
	return WithSkipAdvice(w, r.With(howToCallOff(w, r.Operation)...))
}

// needsNoAction is true for the wait of an ordinary rollout.
func needsNoAction(w plan.World, r Report) bool {
	return r.Reason == runtimev1.WaitingForUpgradeReason && plan.IsOnItsWay(w, r.Operation)
}

// WithSkipAdvice adds how to pass the hook without its handlers, if that is possible and may be needed.
func WithSkipAdvice(w plan.World, r Report) Report {
	if needsNoAction(w, r) || !plan.MaySkip(w, r.Operation) {
		return r
	}
	return r.With(howToSkip("Cluster", r.Operation.Hook))
}

// MachineHeld is Held for a Machine.
func MachineHeld(r Report) Report {
	if r.Operation.Hook == plan.BeforeMachineCreate {
		r = r.With("To do without the Machine, scale its owner back, and delete it if it stays.")
	}
	return r.With(howToSkip("Machine", r.Operation.Hook))
}

func howToSkip(kind string, hook plan.Hook) string {
	return fmt.Sprintf("To go on without the hook, annotate the %s with %s=%s.", kind, runtimev1.SkipHookAnnotation, hook)
}

// RolledBack returns the Event for a part that goes back to version.
func RolledBack(p plan.Part, version string) kubeevents.Event {
	return kubeevents.Event{Warning: true, Action: "Rollback", Reason: "UpgradeRolledBack",
		Note: fmt.Sprintf("%s goes back from %s to %s before its upgrade has finished, so no lifecycle hook is called", p, p.Version, version)}
}

// Overtaken returns the Event for an After hook that a part has lost.
func Overtaken(p plan.Part, lost plan.Operation) kubeevents.Event {
	return kubeevents.Event{Warning: true, Action: string(lost.Hook), Reason: "UpgradeOvertaken",
		Note: fmt.Sprintf("%s is not called for %s, whose upgrade to %s started before that one had finished", lost, p, p.Version)}
}

// howToCallOff gives advice only if something is held. Setting back the version alone would roll out a new template.
func howToCallOff(w plan.World, op plan.Operation) []string {
	var held []string
	goal, caveat := "leave the workers as they are", ""
	for _, p := range w.Parts {
		if from := p.State.Held.From; from != "" {
			held = append(held, fmt.Sprintf("%s back to %s", p, from))
		}
	}
	if plane, _ := w.ControlPlane(); plane.IsHeld() {
		if goal = "call the upgrade off"; len(w.MachinesOf(plane)) == 0 {
			caveat = " Some providers, such as EKS, refuse a lower version."
		}
	}
	if len(held) == 0 || op.Hook == plan.BeforeClusterDelete || op.Hook == plan.AfterClusterDelete {
		return nil
	}
	return []string{fmt.Sprintf("To %s, set %s, and undo any change of template in the same write.%s", goal, list(held), caveat)}
}

func list(names []string) string {
	text := safetext.Clean(strings.Join(names[:min(len(names), maxNamed)], ", "), 2<<10)
	if len(names) > maxNamed {
		text += " and more"
	}
	return text
}
