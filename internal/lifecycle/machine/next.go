package machine

import (
	"slices"
	"strings"
)

// Action is the kind of a step.
type Action int

const (
	// Rest means that there is nothing to do until something changes.
	Rest Action = iota
	// WriteCluster means storing Step.Cluster, if the Cluster has not changed since it was observed.
	WriteCluster
	// WriteControlPlane means the same for Step.ControlPlane.
	WriteControlPlane
	// Call means asking the extensions about Step.Operation, and going on with Pass if they agree.
	Call
	// Wait means that Step.Operation is not due until Step.WaitingFor is upgraded.
	Wait
)

// Step is one thing to do. It is never more than one write.
type Step struct {
	Action       Action
	Cluster      Cluster
	ControlPlane ControlPlane
	// Operation is what is called, awaited, or with SpendsSkip, skipped.
	Operation  Operation
	WaitingFor []string
	SpendsSkip bool
}

// Next returns what to do about a Cluster now.
func Next(w World) Step {
	c := w.Cluster
	if w.Scope == Foreign {
		return Step{}
	}
	// A paused control plane does not process its own deletion.
	if plane := w.ControlPlane; w.Scope == Unmanaged || plane.Deleting {
		if released := ReleaseControlPlane(plane); released.State != plane.State || released.Pause != plane.Pause {
			return Step{Action: WriteControlPlane, ControlPlane: released}
		}
	}
	switch {
	case w.Scope == Unmanaged, c.Deleting && c.State.CreateHeld:
		return write(c, ReleaseCluster(c))
	case c.Moving:
		// The copy lives on elsewhere: call nothing, and do not keep this one.
		moved := c
		moved.Finalizer = c.Finalizer && !c.Deleting
		return write(c, moved)
	}

	operation, waitingFor := due(w)
	if step := write(c, tidy(c, operation)); step.Action != Rest {
		return step
	}
	switch {
	case !operation.Exists():
		return Step{}
	case c.State.Skipping == operation:
		return Pass(w, operation)
	case c.Skip == operation.Hook:
		c.Skip, c.State.Skipping = "", operation
		return Step{Action: WriteCluster, Cluster: c, Operation: operation, SpendsSkip: true}
	case len(waitingFor) > 0:
		return Step{Action: Wait, Operation: operation, WaitingFor: waitingFor}
	}
	return Step{Action: Call, Operation: operation}
}

// due returns the next operation, and what has to be upgraded before it.
func due(w World) (Operation, []string) {
	c, upgrade := w.Cluster, w.ControlPlane.State
	switch {
	case c.Deleting && c.State.DeletePassed:
		return Operation{}, nil
	case c.Deleting:
		return Operation{Hook: BeforeClusterDelete}, nil
	case c.State.CreateHeld:
		return Operation{Hook: BeforeClusterCreate}, nil
	case c.State.InitializedPending && c.Initialized:
		return Operation{Hook: AfterControlPlaneInitialized}, nil
	case w.ControlPlane.Moving:
		return Operation{}, nil
	case upgrade.Running.Exists():
		// An upgrade that has arrived gets its hooks before the next one starts. One that has not is overtaken:
		// the hold has stopped its rollout, or its workers are to skip a version.
		if behind := behind(w); len(behind) == 0 || !upgrade.Held.Exists() {
			return upgrade.Running, behind
		}
	}
	return upgrade.Held, nil
}

func behind(w World) []string {
	running := w.ControlPlane.State.Running
	if running.Hook == AfterClusterUpgrade {
		return w.WorkersBehind
	}
	versions := w.ControlPlane.Running
	if len(versions) == 0 || slices.ContainsFunc(versions, func(v string) bool { return !Satisfies(v, running.To) }) {
		return []string{"the control plane"}
	}
	return nil
}

// tidy adds our finalizer to a Cluster from before the opt-in, and drops state that no longer applies.
func tidy(c Cluster, operation Operation) Cluster {
	if !c.Deleting {
		c.Finalizer, c.State.DeletePassed = true, false
	} else if c.State.DeletePassed {
		c.Finalizer = false
	}
	if c.State.Skipping != operation {
		c.State.Skipping = Operation{}
	}
	return c
}

// Pass returns the write that records that the operation which is due has passed.
func Pass(w World, operation Operation) Step {
	c, plane := w.Cluster, w.ControlPlane
	c.State.Skipping = Operation{}
	switch operation.Hook {
	case BeforeClusterCreate:
		c.Paused, c.State.CreateHeld, c.State.UserPaused = c.State.UserPaused, false, PausedAbsent
		return Step{Action: WriteCluster, Cluster: c}
	case AfterControlPlaneInitialized:
		c.State.InitializedPending = false
		return Step{Action: WriteCluster, Cluster: c}
	case BeforeClusterDelete:
		c.State.DeletePassed, c.Finalizer = true, false
		return Step{Action: WriteCluster, Cluster: c}
	case BeforeClusterUpgrade:
		plane.State.Held.Hook = BeforeControlPlaneUpgrade
	case BeforeControlPlaneUpgrade:
		plane.State.Held, plane.State.Running = Operation{}, Operation{Hook: AfterControlPlaneUpgrade, To: operation.To}
	case AfterControlPlaneUpgrade:
		plane.State.Running.Hook = AfterClusterUpgrade
	case AfterClusterUpgrade:
		plane.State.Running = Operation{}
	}
	return Step{Action: WriteControlPlane, ControlPlane: settle(plane)}
}

// ReleaseCluster takes everything of ours off a Cluster.
func ReleaseCluster(c Cluster) Cluster {
	c.Finalizer = false
	if c.State.CreateHeld && c.Deleting {
		// Unpausing would let provisioning start for a moment, and stock leaves its finalizer on a paused Cluster.
		c.StockFinalizer = false
		return c
	}
	if c.State.CreateHeld {
		c.Paused = c.State.UserPaused
	}
	c.State = ClusterState{}
	return c
}

// ReleaseControlPlane takes everything of ours off a control plane.
func ReleaseControlPlane(plane ControlPlane) ControlPlane {
	plane.State = UpgradeState{}
	return settle(plane)
}

// settle makes the pause follow the state.
func settle(plane ControlPlane) ControlPlane {
	held := plane.State.Held.Exists()
	if plane.Pause != PausedByUser {
		if plane.Pause = NotPaused; held {
			plane.Pause = PausedByUs
		}
	}
	if !held && !plane.State.Running.Exists() {
		plane.State = UpgradeState{}
	}
	return plane
}

func write(observed, wanted Cluster) Step {
	if observed == wanted {
		return Step{}
	}
	return Step{Action: WriteCluster, Cluster: wanted}
}

// Satisfies reports whether a running version is the wanted one. Managed services
// report more than they were asked for: v1.33.4-eks-1 for v1.33.
func Satisfies(running, wanted string) bool {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(running, "v"), strings.TrimPrefix(wanted, "v"))
	isPrerelease := strings.HasPrefix(rest, "-alpha") || strings.HasPrefix(rest, "-beta") || strings.HasPrefix(rest, "-rc")
	return ok && (rest == "" || strings.ContainsAny(rest[:1], ".+-") && !isPrerelease)
}
