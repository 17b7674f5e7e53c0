package machine

import "strings"

// AdmitNewCluster holds a Cluster that is being created, whatever state it claims to have.
func AdmitNewCluster(c Cluster) Cluster {
	c.State = ClusterState{CreateHeld: true, UserPaused: c.Paused, InitializedPending: true}
	c.Paused, c.Finalizer = PausedTrue, true
	return c
}

// AdmitCluster returns what is stored when someone other than us changes a managed Cluster.
// asksForPause says whether a true spec.paused is the writer's wish, rather than our hold left as it was.
func AdmitCluster(old, c Cluster, asksForPause bool) Cluster {
	if c.Moving {
		return c
	}
	c.State, c.Finalizer = old.State, old.Finalizer
	if c.State.CreateHeld {
		if c.Paused != PausedTrue || asksForPause {
			c.State.UserPaused = c.Paused
		}
		c.Paused = PausedTrue
	}
	return c
}

// AdmitControlPlane returns what is stored when someone other than us changes the control plane of a managed Cluster.
func AdmitControlPlane(old, plane ControlPlane, clusterName string, c Cluster) ControlPlane {
	if plane.Moving {
		return plane
	}
	if plane.Deleting {
		return ReleaseControlPlane(plane)
	}
	plane.State = old.State
	plane.State.Cluster = clusterName
	// Before anything is provisioned there is nothing to upgrade, and dropping the version upgrades nothing.
	if !sameVersion(old.Version, plane.Version) && plane.Version != "" && !c.State.CreateHeld {
		from := old.Version
		if old.State.Held.Exists() {
			from = old.State.Held.From
		} else if from == "" && len(old.Running) > 0 {
			from = old.Running[0] // a managed service had picked the version
		}
		plane.State.Held = Operation{Hook: BeforeClusterUpgrade, From: from, To: plane.Version}
		if sameVersion(from, plane.Version) {
			plane.State.Held = Operation{}
		}
	}
	return settle(plane)
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }

// GuardsParts reports whether the parts of a managed Cluster still have to wait for BeforeClusterDelete.
func GuardsParts(c Cluster) bool {
	passed := c.Deleting && c.State.DeletePassed
	return !passed && !c.Moving && !c.State.CreateHeld
}

// IsHeld reports whether a hook holds the Cluster itself, so that it must not leave our scope.
func IsHeld(c Cluster) bool { return c.State.CreateHeld || c.Deleting && GuardsParts(c) }
