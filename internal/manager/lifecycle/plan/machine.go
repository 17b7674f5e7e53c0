package plan

var (
	createHook    = SetOf(BeforeMachineCreate)
	deletionHooks = SetOf(BeforeMachineDrain, BeforeMachineTerminate)
)

// MachineMarks is the annotations that we write on a Machine.
type MachineMarks struct {
	// Holds has the hooks that have yet to pass. A Machine that is held at create has no other, because waiting
	// for a deletion hook would give it the time to be provisioned. The drain's hold comes with the termination's,
	// even if that has no handler, because that one keeps the server from the garbage collector.
	Holds HookSet
	// BlockMove is set while a deletion is held: a move would forget the deletion, and could not delete the server.
	Pause, BlockMove Owner
	// Skip has the hooks that the user asks to pass without a call.
	Skip HookSet
}

// HookedMachine is what matters of a Machine for its own hooks.
type HookedMachine struct {
	MachineMarks

	// The rest is only observed.

	// Awaited is the deletion hook that upstream has got to. It skips the drain for some Machines.
	Awaited Hook
	// Provisioned is true for a Machine that has a provider ID.
	Provisioned, InPool, HasNode, Deleting bool
}

// MachineWorld is all that a decision about a Machine depends on.
type MachineWorld struct {
	Scope   Scope
	Machine HookedMachine
	// Served has the hooks for which a handler selects the Machine. Handled also has those that may get one when an extension is discovered.
	Served, Handled HookSet
}

// MachineStep is one thing to do about a Machine. At most one of Write and Call is true.
type MachineStep struct {
	// Write means storing Marks, if the Machine has not changed since it was observed.
	Write bool
	Marks MachineMarks
	// Call means asking the extensions about Hook, and going on with PassMachine if they agree.
	Call bool
	// Hook is what is called or skipped.
	Hook Hook
	// Dropped has the holds that the write removes although their hooks have not passed.
	Dropped HookSet
}

// Due returns the hook that the Machine waits for now, if there is one.
func (m HookedMachine) Due() Hook {
	switch {
	case m.Deleting && m.Holds.Has(m.Awaited):
		return m.Awaited
	case !m.Deleting && m.Holds.Has(BeforeMachineCreate):
		return BeforeMachineCreate
	}
	return ""
}

// Unheld returns the hooks whose moment it is, and which do not hold the Machine. Nothing makes upstream
// wait between the drain and the termination, so those two have the same moment.
func (m HookedMachine) Unheld() HookSet {
	var hooks HookSet
	switch {
	case !m.Deleting && !m.Provisioned && !m.InPool:
		hooks = createHook
	case m.Deleting && m.HasNode:
		hooks = deletionHooks
	case m.Deleting && m.Provisioned:
		hooks = SetOf(BeforeMachineTerminate)
	}
	return hooks &^ m.Holds
}

// holding returns the Machine's marks with other holds.
func (m HookedMachine) holding(holds HookSet) MachineMarks {
	if holds.Has(BeforeMachineCreate) {
		holds = createHook
	} else if holds.Has(BeforeMachineDrain) {
		holds = deletionHooks
	}
	return MachineMarks{
		Holds: holds, Pause: m.Pause.setIf(holds == createHook), BlockMove: m.BlockMove.setIf(m.Deleting && holds&deletionHooks != 0), Skip: m.Skip,
	}
}

// NextForMachine returns what to do about a Machine now.
func NextForMachine(w MachineWorld) MachineStep {
	m := w.Machine
	// A hold is added only for a known handler, or each new ExtensionConfig would cause two writes to every Machine.
	// AdmitMachineDeletion adds the others in time.
	holds := m.Holds & w.Handled
	switch {
	case w.Scope == Foreign:
		return MachineStep{}
	case w.Scope == Unmanaged, m.Deleting && m.Holds.Has(BeforeMachineCreate): // a paused Machine does not process its deletion
		holds = 0
	case !m.Deleting:
		holds |= w.Served & deletionHooks
	case m.Awaited == BeforeMachineTerminate:
		holds &^= SetOf(BeforeMachineDrain) // upstream has skipped the drain
	}
	if marks := m.holding(holds); marks != m.MachineMarks {
		return MachineStep{Write: true, Marks: marks, Dropped: m.Holds &^ marks.Holds}
	}

	hook := m.Due()
	if !m.Skip.Has(hook) {
		return MachineStep{Call: hook != "", Hook: hook}
	}
	w.Machine.Skip &^= SetOf(hook)
	return PassMachine(w, hook)
}

// PassMachine returns the write that records that the hook which is due has passed.
func PassMachine(w MachineWorld, hook Hook) MachineStep {
	holds := w.Machine.Holds &^ SetOf(hook)
	if hook == BeforeMachineCreate {
		holds = w.Served & deletionHooks
	}
	return MachineStep{Write: true, Marks: w.Machine.holding(holds), Hook: hook}
}

// AdmitNewMachine returns what is stored for a Machine that is being created, whatever marks it claims to have.
// The provider of a MachinePool creates servers first and Machines afterwards, so pausing those would hold nothing.
func AdmitNewMachine(m HookedMachine, handled HookSet) MachineMarks {
	if m.Provisioned || m.InPool {
		handled &^= createHook
	}
	return m.holding(handled)
}

// AdmitMachine returns what is stored when someone other than us changes a Machine.
func AdmitMachine(old, m HookedMachine) MachineMarks { return m.holding(old.Holds) }

// AdmitMachineDeletion returns the marks that a Machine must have before it is deleted.
func AdmitMachineDeletion(m HookedMachine, handled HookSet) MachineMarks {
	if m.Deleting {
		return m.MachineMarks
	}
	return m.holding(m.Holds | handled&deletionHooks)
}

// ReleaseMachine removes our holds from a Machine.
func ReleaseMachine(m HookedMachine) MachineMarks { return m.holding(0) }
