package plan

import "slices"

// Action is the kind of a step.
type Action int

const (
	// Rest means that there is nothing to do until something changes.
	Rest Action = iota
	// WriteCluster means storing Step.Cluster, if the Cluster has not changed since it was observed.
	WriteCluster
	// WriteParts means the same for each of Step.Parts. A crash between two of them does no harm.
	WriteParts
	// Call means asking the extensions about Step.Operation, and going on with Pass if they agree.
	Call
	// Wait means that Step.Operation is not due until Step.WaitingFor runs its version.
	Wait
	// Blocked means that annotations on the Cluster block Step.Operation.
	Blocked
)

// Step is one thing to do.
type Step struct {
	Action  Action
	Cluster Cluster
	Parts   []Part
	// Operation is what is called, awaited, blocked or skipped.
	Operation  Operation
	WaitingFor []string
	// Skipped has the hooks that this write takes off the skip-hook annotation.
	Skipped HookSet
	// Unasked marks a write that passes Operation because nobody is to be asked about it.
	Unasked bool
}

// Next returns what to do about a Cluster now.
func Next(w World) Step {
	c := w.Cluster
	if w.Scope == Foreign {
		return Step{}
	}
	if step := tidyParts(w); step.Action != Rest {
		return step
	}
	switch {
	case NoticeRestored(w) != c:
		return write(c, NoticeRestored(w))
	case w.Scope == Unmanaged:
		return write(c, ReleaseCluster(c))
	case c.Moving:
		// The copy lives on elsewhere: call nothing, and do not keep this one.
		moved := c
		moved.Finalizer, moved.LastFinalizer = c.Finalizer && !c.Deleting, c.LastFinalizer && !c.Deleting
		return write(c, moved)
	}

	operation, waitingFor := due(w)
	if step := write(c, tidyCluster(w, operation)); step.Action != Rest {
		return step
	}
	switch {
	case !operation.Exists():
		return Step{}
	case c.State.Skipping == operation:
		return Pass(w, operation)
	case c.Skip.Has(operation.Hook) && MaySkip(w, operation):
		skipped := SetOf(operation.Hook)
		c.Skip, c.State.Skipping = c.Skip&^skipped, operation
		return Step{Action: WriteCluster, Cluster: c, Operation: operation, Skipped: skipped}
	case len(waitingFor) > 0:
		return Step{Action: Wait, Operation: operation, WaitingFor: waitingFor}
	case !w.needsAsking(operation):
		step := Pass(w, operation)
		step.Operation, step.Unasked = operation, true
		return step
	case operation.Hook == BeforeClusterUpgrade && c.UpgradeBlockedBy != "":
		return Step{Action: Blocked, Operation: operation}
	}
	if arrived := markArrived(w, operation); len(arrived) > 0 {
		return Step{Action: WriteParts, Parts: arrived}
	}
	return Step{Action: Call, Operation: operation}
}

// due returns the next operation, and what has to be upgraded before it.
func due(w World) (Operation, []string) {
	switch c := w.Cluster; {
	case c.Deleting && c.State.DeletePassed && c.LastFinalizer && !c.UpstreamFinalizer:
		return Operation{Hook: AfterClusterDelete}, nil
	case c.Deleting && c.State.DeletePassed:
		return Operation{}, nil
	case c.Deleting:
		return Operation{Hook: BeforeClusterDelete}, nil
	case c.State.CreateHeld:
		return Operation{Hook: BeforeClusterCreate}, nil
	case c.State.InitializedPending && c.Initialized:
		return Operation{Hook: AfterControlPlaneInitialized}, nil
	case slices.ContainsFunc(w.Parts, func(p Part) bool { return p.Moving }):
		return Operation{}, nil
	}
	return dueInUpgrade(w)
}

// tidyParts releases the parts that must not stay held, and completes the marks of the others.
func tidyParts(w World) Step {
	var changed []Part
	for _, p := range w.Parts {
		wanted := p
		switch {
		// A paused object does not process its own deletion.
		case w.Scope == Unmanaged, p.Deleting && !p.Moving:
			wanted = ReleasePart(p)
		case p.Moving:
		case w.Cluster.Skip&p.Skipped != 0:
			c := w.Cluster
			c.Skip &^= p.Skipped
			return Step{Action: WriteCluster, Cluster: c, Skipped: w.Cluster.Skip & p.Skipped}
		default:
			wanted.Skipped = 0
			wanted = settle(wanted)
		}
		if wanted.Marks != p.Marks {
			changed = append(changed, wanted)
		}
	}
	if len(changed) == 0 {
		return Step{}
	}
	return Step{Action: WriteParts, Parts: changed}
}

// tidyCluster adds our finalizers to a Cluster from before the opt-in, and drops state that no longer applies.
func tidyCluster(w World, operation Operation) Cluster {
	c := w.Cluster
	if c.State.Skipping != operation {
		c.State.Skipping = Operation{}
	}
	c.Restored = c.Restored && (c.State.CreateHeld || !c.Initialized)
	if !c.Deleting {
		c.Finalizer, c.LastFinalizer, c.State.DeletePassed = true, true, false
	} else if c.State.DeletePassed {
		c = letDelete(c)
	}
	// A Cluster that is moved while it is being deleted arrives without its deletion.
	c.BlockMove = c.BlockMove.setIf(c.Deleting && w.Handled.Has(operation.Hook))
	return c
}

// Pass returns the write that records that the operation which is due has passed.
func Pass(w World, operation Operation) Step {
	c := w.Cluster
	c.State.Skipping = Operation{}
	switch operation.Hook {
	case BeforeClusterCreate:
		c = liftCreateHold(c)
	case AfterControlPlaneInitialized:
		c.State.InitializedPending = false
	case BeforeClusterDelete:
		c.State.DeletePassed = true
		c = letDelete(c)
	case AfterClusterDelete:
		c.LastFinalizer, c.BlockMove = false, c.BlockMove.setIf(false)
	default:
		return Step{Action: WriteParts, Parts: passUpgrade(w, operation)}
	}
	return Step{Action: WriteCluster, Cluster: c}
}

func liftCreateHold(c Cluster) Cluster {
	if c.State.CreateHeld {
		c.Paused, c.State.CreateHeld, c.State.UserPaused = c.State.UserPaused, false, PausedAbsent
	}
	return c
}

// letDelete removes what keeps a deleted Cluster from being torn down.
func letDelete(c Cluster) Cluster {
	c.Finalizer, c.BlockMove = false, c.BlockMove.setIf(false)
	if c.NeverProvisioned() {
		// Unpausing would let provisioning start for a moment, and upstream leaves its finalizer on a paused Cluster.
		c.UpstreamFinalizer = false
		return c
	}
	return liftCreateHold(c)
}

// ReleaseCluster removes our holds and state from a Cluster.
func ReleaseCluster(c Cluster) Cluster {
	if c.LastFinalizer = false; c.Deleting && c.NeverProvisioned() {
		return letDelete(c)
	}
	c = liftCreateHold(c)
	c.State, c.Stored, c.Restored, c.Finalizer, c.BlockMove = ClusterState{}, "", false, false, c.BlockMove.setIf(false)
	return c
}

// ReleasePart removes our marks from a part.
func ReleasePart(p Part) Part {
	p.State, p.Stored, p.Skipped = UpgradeState{}, "", 0
	return settle(p)
}

// settle makes a part's other marks follow its state. A held part blocks a move, because
// a paused control plane would arrive without its status and could not get it back.
func settle(p Part) Part {
	p.Arrived = p.Arrived && p.State.Running.Exists()
	p.Pause, p.BlockMove = p.Pause.setIf(p.IsHeld()), p.BlockMove.setIf(p.IsHeld())
	if p.Labelled = p.IsHeld() || p.State.Running.Exists() || p.Skipped != 0; !p.Labelled {
		p.State = UpgradeState{}
	}
	return p
}

func write(observed, wanted Cluster) Step {
	if observed == wanted {
		return Step{}
	}
	return Step{Action: WriteCluster, Cluster: wanted}
}
