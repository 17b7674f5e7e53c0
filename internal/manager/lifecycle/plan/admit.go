package plan

import (
	"cmp"
	"fmt"
	"slices"
)

// HasLived reports whether a Cluster that is being created was running before, so that it is being moved or restored.
// Upstream adds its finalizer during the create hold too, so the copy of a held Cluster does not count.
func HasLived(c Cluster) bool {
	return c.HasEndpoint && (c.UpstreamFinalizer || c.Finalizer) && !c.NeverProvisioned()
}

// AdmitNewCluster returns what is stored for a Cluster that is being created. It is held, whatever state it claims
// to have, unless it has lived and its creator may move Clusters.
func AdmitNewCluster(c Cluster, mayMove bool) Cluster {
	hasLived := HasLived(c)
	c.Finalizer, c.LastFinalizer = true, true
	if hasLived && mayMove && !c.State.CreateHeld {
		return c
	}
	c = liftCreateHold(c) // in the copy of a held Cluster, the pause is ours
	c.State, c.Stored = ClusterState{CreateHeld: true, UserPaused: c.Paused, InitializedPending: true}, ""
	c.Paused, c.Restored = PausedTrue, hasLived
	return c
}

// AdmitCluster returns what is stored when someone other than us changes a managed Cluster.
// asksForPause says whether a true spec.paused is the writer's wish, rather than our hold left as it was.
func AdmitCluster(old, c Cluster, asksForPause bool) Cluster {
	if c.Moving {
		return c
	}
	written := c.State
	c.State, c.Stored, c.Restored, c.Finalizer, c.LastFinalizer = old.State, old.Stored, old.Restored, old.Finalizer, old.LastFinalizer
	c.BlockMove = c.BlockMove.setIf(old.BlockMove == Us)
	if c.State.CreateHeld {
		switch {
		case c.Paused != PausedTrue:
			c.State.UserPaused = c.Paused
		case written.CreateHeld && written.UserPaused != old.State.UserPaused:
			c.State.UserPaused = written.UserPaused // the webhook is called again, and sees its own result
		case asksForPause:
			c.State.UserPaused = PausedTrue
		}
		c.Paused = PausedTrue
	}
	return c
}

// GuardsParts reports whether the parts of a managed Cluster still have to wait for BeforeClusterDelete.
func GuardsParts(c Cluster) bool { return awaitsDeleteHook(c) && !c.NeverProvisioned() }

func awaitsDeleteHook(c Cluster) bool { return !c.Moving && (!c.Deleting || !c.State.DeletePassed) }

// HeldBy returns the hook that holds the Cluster itself, if one does. Such a Cluster must not leave our scope.
func HeldBy(c Cluster) Hook {
	switch {
	case c.Deleting && awaitsDeleteHook(c):
		return BeforeClusterDelete
	case c.Deleting && c.LastFinalizer && !c.Moving:
		return AfterClusterDelete
	case c.State.CreateHeld:
		return BeforeClusterCreate
	}
	return ""
}

// Awaited is HeldBy for a Cluster that may not be ours. It returns a hook only if it is due, and our marks keep the Cluster for it.
func Awaited(c Cluster) Hook {
	hook := HeldBy(c)
	if hook == BeforeClusterDelete && !c.Finalizer && !c.State.CreateHeld || hook == AfterClusterDelete && c.UpstreamFinalizer {
		return ""
	}
	return hook
}

// AdmitNewPart returns what is stored for a part that is created with our marks, as by a restore. It stays held,
// but only someone who may move Clusters is believed that BeforeWorkersUpgrade has passed, because that frees other groups too.
func AdmitNewPart(p Part, mayMove bool) Part {
	if !mayMove {
		if p.Skipped = 0; p.Role != ControlPlane {
			p.State.Running = Operation{}
		}
	}
	return settle(p)
}

// KeepMarks returns what is stored when someone other than us changes a part, but not its version.
func KeepMarks(old, p Part) Part {
	switch {
	case p.Moving:
		return p
	case p.Deleting:
		return ReleasePart(p)
	}
	p.State, p.Stored, p.Arrived, p.Skipped = old.State, old.Stored, old.Arrived, old.Skipped
	p.Status = old.Status // the API server discards the writer's status only after admission
	return settle(p)
}

// Change is what a write to a part's version means.
type Change struct {
	// Part is held if the change is an upgrade.
	Part Part
	// Upgrade is the first Before hook, if the change is an upgrade.
	Upgrade Operation
	// Rollback is true if the part goes back from an upgrade that has not finished.
	Rollback bool
	// MayPause is true if a pause does the part no harm. Otherwise the write has to be denied while a hook holds it.
	MayPause bool
}

// AdmitVersion decides on a write that changes the version of a part. w has the Cluster and its parts as they are stored.
func AdmitVersion(w World, old, written Part) (Change, error) {
	p := KeepMarks(old, written)
	running := w.running(old)
	// Without a version, a managed service has picked one.
	from := cmp.Or(old.allowedVersion(), lowest(running))
	switch {
	case p.Moving, p.Deleting, p.Version == "", sameSpec(old.Version, p.Version, running):
		return Change{Part: p, MayPause: true}, nil
	case !old.IsHeld() && (!w.hasStarted() || (w.handled()|w.Audited)&upgradeHooks == 0):
		return Change{Part: p}, nil
	case sameSpec(from, p.Version, running):
		p.State.Held = Operation{}
		return Change{Part: settle(p)}, nil
	case !reaches(p.Version, from) && w.canRollBack(old, p.Version):
		p.State.Held, p.State.Running = Operation{}, Operation{}
		return Change{Part: settle(p), Rollback: true}, nil
	}

	upgrade, after := Operation{Hook: BeforeWorkersUpgrade, From: from, To: p.Version}, AfterWorkersUpgrade
	if p.Role == ControlPlane {
		upgrade.Hook, after = BeforeClusterUpgrade, AfterControlPlaneUpgrade
	}
	p.State.Cluster = w.Cluster.Name
	if onlyAudited := !old.IsHeld() && w.handled()&upgradeHooks == 0; onlyAudited {
		p.State.Running, p.Arrived = Operation{Hook: after, To: p.Version}, false
		return Change{Part: settle(p), Upgrade: upgrade}, nil
	}
	// The provider checks this only against the last version that was written, which may never have run.
	if oldest := cmp.Or(lowest(running), from); p.Role == ControlPlane && minorsBetween(oldest, p.Version) > 1 {
		return Change{}, fmt.Errorf("%s still runs %s, so %s would skip a minor version: finish the upgrade to the next one first", p, oldest, p.Version)
	}
	p.State.Held = upgrade
	return Change{Part: settle(p), Upgrade: upgrade, MayPause: old.IsHeld() || w.mayPause(old)}, nil
}

// Passed returns the Before hooks of the change that are behind the part as it is stored in the end.
func (c Change) Passed(stored Part) []Operation {
	var passed []Operation
	for op := c.Upgrade; op.Exists() && op != stored.State.Held; op.Hook = BeforeControlPlaneUpgrade {
		if passed = append(passed, op); op.Hook != BeforeClusterUpgrade {
			break
		}
	}
	return passed
}

// RecordsUpgrade reports whether a part is held on its way to its version, or has passed the Before hooks for it.
func (p Part) RecordsUpgrade() bool {
	if p.IsHeld() {
		return p.Pause != Nobody && sameSpec(p.State.Held.To, p.Version, nil)
	}
	return isSameTarget(p.State.Running, Operation{Hook: p.State.Running.Hook, To: p.Version})
}

// canRollBack reports whether going down to version undoes an upgrade that has not finished.
func (w World) canRollBack(p Part, version string) bool {
	// With maxSurge 0, a failed upgrade can leave no Machine at the old version.
	pending := p.State.Running
	hasFailed := pending.Hook == AfterWorkersUpgrade && !p.Arrived && w.groupIsBehind(p, pending.To) && allReach(w.running(p), version)
	return hasFailed || slices.ContainsFunc(w.running(p), func(v string) bool { return matches(v, version) })
}

// hasStarted reports whether the control plane was ever up. Until then, a new version is a correction and no upgrade.
func (w World) hasStarted() bool {
	c := w.Cluster
	plane, _ := w.ControlPlane()
	// A Cluster that was moved or restored has an endpoint and no pending hook, but no status yet.
	return c.Initialized || plane.Initialized || c.Restored || c.HasEndpoint && !c.State.InitializedPending
}

// Attempt takes, in memory, every step that needs no call, on behalf of a write that is not stored yet.
// It stops once the part is not held, and returns the world after them, and the step that comes next.
// With useSkips, the part passes hooks that skip-hook names.
func Attempt(w World, id PartID, useSkips bool) (World, Step) {
	skipped := w.Part(id).Skipped
	for {
		step := Next(w)
		switch {
		case !w.Part(id).IsHeld():
			return w.withSkipped(id, skipped), Step{}
		case step.Skipped != 0 && step.Operation.Exists():
			if !useSkips || !w.Part(id).WaitsFor(step.Operation) {
				return w.withSkipped(id, skipped), Step{Action: Call, Operation: step.Operation}
			}
			skipped |= step.Skipped
		case step.Action == Call && !w.Handled.Has(step.Operation.Hook):
			step = Pass(w, step.Operation)
		case step.Action != WriteCluster && step.Action != WriteParts:
			return w.withSkipped(id, skipped), step
		}
		w = w.After(step)
	}
}

func (w World) withSkipped(id PartID, skipped HookSet) World {
	p := w.Part(id)
	p.Skipped, p.State.Cluster = skipped, w.Cluster.Name
	return w.With(settle(p))
}
