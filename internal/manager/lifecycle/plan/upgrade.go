package plan

import "slices"

// dueInUpgrade returns the next operation of an upgrade, in upstream's order, and what it waits for.
//
// An upgrade that has arrived gets its After hooks before the next one starts. One that has not arrived holds
// up no other: it may have failed, or its workers may be meant to skip a version.
func dueInUpgrade(w World) (Operation, []string) {
	plane, _ := w.ControlPlane()
	pending := w.pendingAfterHooks()
	for _, operation := range pending {
		if len(w.behind(operation)) == 0 {
			return operation, nil
		}
	}
	if plane.IsHeld() {
		return plane.State.Held, nil
	}
	holdsWorkers := plane.State.Running.Hook == AfterControlPlaneUpgrade && w.Handled.Has(AfterControlPlaneUpgrade)
	if held := w.heldWorkers(); held.Exists() && !holdsWorkers {
		return held, w.behind(held)
	}
	for _, operation := range pending {
		if w.Handled.Has(operation.Hook) {
			return operation, w.behind(operation)
		}
	}
	return Operation{}, nil
}

// pendingAfterHooks returns the After hooks that the parts have recorded, in the order in which they are called.
func (w World) pendingAfterHooks() []Operation {
	var pending []Operation
	for _, p := range w.Parts {
		if running := p.State.Running; running.Exists() && !slices.Contains(pending, running) {
			pending = append(pending, running)
		}
	}
	slices.SortStableFunc(pending, func(a, b Operation) int {
		if a.Hook == b.Hook {
			return compareVersions(a.To, b.To)
		}
		return slices.Index(Hooks, a.Hook) - slices.Index(Hooks, b.Hook)
	})
	return pending
}

// heldWorkers returns BeforeWorkersUpgrade for the lowest version that workers wait for. It starts from the lowest that they leave.
func (w World) heldWorkers() Operation {
	var next Operation
	for _, p := range filter(w.workers(), Part.IsHeld) {
		switch held := p.State.Held; {
		case !next.Exists(), !reaches(held.To, next.To):
			next = held
		case isSameTarget(held, next) && !reaches(held.From, next.From):
			next.From = held.From
		}
	}
	return next
}

func isSameTarget(a, b Operation) bool { return a.Exists() && b.Exists() && sameSpec(a.To, b.To, nil) }

// behind names what has to run an operation's version before the operation is due. Nothing is awaited for a hook with no handler.
func (w World) behind(operation Operation) []string {
	handled, version := w.handled()|w.Audited&^SetOf(BeforeWorkersUpgrade), operation.To
	switch hook := operation.Hook; {
	case slices.ContainsFunc(w.Parts, func(p Part) bool { return p.Arrived && p.State.Running == operation }):
		return nil
	case hook == BeforeWorkersUpgrade:
		return w.behindForWorkers(operation)
	// The pending After hook is also what tells the next group that BeforeWorkersUpgrade has passed.
	case hook == AfterWorkersUpgrade && (handled.Has(hook) || handled.Has(BeforeWorkersUpgrade)):
		return w.workersBehind(version)
	case hook == AfterControlPlaneUpgrade && handled.Has(hook):
		return w.controlPlaneBehind(version)
	case hook == AfterClusterUpgrade && handled.Has(hook):
		return append(w.controlPlaneBehind(version), w.workersBehind(version)...)
	}
	return nil
}

// behindForWorkers names the control plane if held workers have to wait for it.
func (w World) behindForWorkers(operation Operation) []string {
	plane, exists := w.ControlPlane()
	if !exists || w.handled()&hooksBeforeWorkers == 0 || w.workersHavePassed(operation) {
		return nil
	}
	// One apply may write the workers first. The control plane's hooks are then still to come.
	running := w.running(plane)
	areAhead := !reaches(plane.Version, operation.To) && (len(running) == 0 || !allReach(running, operation.To))
	// A control plane that reports no version is not awaited, for it may never do so.
	isRollingOut := len(running) > 0 && len(w.controlPlaneBehind(operation.To)) > 0
	if areAhead || isRollingOut && w.handled().Has(BeforeWorkersUpgrade) {
		return []string{"the control plane"}
	}
	return nil
}

// workersHavePassed reports whether BeforeWorkersUpgrade has passed for this version, on behalf of another group.
func (w World) workersHavePassed(operation Operation) bool {
	return slices.ContainsFunc(w.workers(), func(p Part) bool { return isSameTarget(p.State.Running, operation) })
}

// handled counts an annotation that blocks BeforeClusterUpgrade as a handler.
func (w World) handled() HookSet {
	if w.Cluster.UpgradeBlockedBy != "" {
		return w.Handled | SetOf(BeforeClusterUpgrade)
	}
	return w.Handled
}

// needsAsking is false for an operation of an upgrade, or AfterClusterDelete, that nobody is to be asked about.
// It passes without a trace.
func (w World) needsAsking(operation Operation) bool {
	if operation.Hook == BeforeWorkersUpgrade && w.workersHavePassed(operation) {
		return false
	}
	return w.handled().Has(operation.Hook) || !(upgradeHooks | SetOf(AfterClusterDelete)).Has(operation.Hook)
}

// MaySkip reports whether skip-hook can pass an operation. It cannot let workers get a minor version ahead
// of their control plane: their old Machines would be deleted, and upstream would refuse to create the new ones.
func MaySkip(w World, operation Operation) bool {
	plane, _ := w.ControlPlane()
	return operation.Hook != BeforeWorkersUpgrade || minorsBetween(plane.allowedVersion(), operation.To) <= 0 || w.behindForWorkers(operation) == nil
}

// markArrived returns the parts that have yet to record that an After hook is due.
func markArrived(w World, operation Operation) []Part {
	parts := filter(w.Parts, func(p Part) bool { return p.State.Running == operation && !p.Arrived })
	for i := range parts {
		parts[i].Arrived = true
	}
	return parts
}

// Overtaken returns the After hook with a handler that a part loses by starting its next upgrade, if there is one.
func Overtaken(w World, before, after Part) (Operation, bool) {
	lost, next := before.State.Running, after.State.Running
	if lost.Hook == AfterControlPlaneUpgrade && !w.Handled.Has(lost.Hook) {
		lost.Hook = AfterClusterUpgrade
	}
	return lost, w.Handled.Has(lost.Hook) && next.Exists() && next.To != lost.To
}

// passUpgrade returns the parts that wait for an operation, as they are once it has passed.
func passUpgrade(w World, operation Operation) []Part {
	var passed []Part
	for _, p := range w.Parts {
		state := &p.State
		if !p.WaitsFor(operation) && state.Running != operation {
			continue
		}
		p.Arrived = p.Arrived && operation.Hook == BeforeClusterUpgrade
		switch operation.Hook {
		case BeforeClusterUpgrade:
			state.Held.Hook = BeforeControlPlaneUpgrade
		case BeforeControlPlaneUpgrade:
			state.Held, state.Running = Operation{}, Operation{Hook: AfterControlPlaneUpgrade, To: operation.To}
		case AfterControlPlaneUpgrade:
			state.Running.Hook = AfterClusterUpgrade
		case BeforeWorkersUpgrade:
			state.Held, state.Running = Operation{}, Operation{Hook: AfterWorkersUpgrade, To: operation.To}
		default:
			state.Running = Operation{}
		}
		passed = append(passed, settle(p))
	}
	return passed
}

// WaitsFor reports whether the part is held until this operation passes.
func (p Part) WaitsFor(operation Operation) bool {
	return p.State.Held.Hook == operation.Hook && isSameTarget(p.State.Held, operation)
}

// WorkersFollow reports whether any workers are behind version, so that a request lists a step for them.
func WorkersFollow(w World, version string) bool {
	return slices.ContainsFunc(w.workers(), func(p Part) bool {
		return !reaches(p.allowedVersion(), version) || !allReach(w.running(p), version)
	})
}
