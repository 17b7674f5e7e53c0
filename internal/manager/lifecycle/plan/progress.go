package plan

import "slices"

// allowedVersion is the version that a part may roll out now.
func (p Part) allowedVersion() string {
	if p.IsHeld() {
		return p.State.Held.From
	}
	return p.Version
}

// running lists the versions in a part's status and those of its Machines.
func (w World) running(p Part) []string {
	versions := slices.Clone(p.Running)
	for _, m := range w.MachinesOf(p) {
		versions = append(versions, m.Running)
	}
	return filter(versions, func(v string) bool { return v != "" })
}

func allReach(versions []string, wanted string) bool {
	return !slices.ContainsFunc(versions, func(v string) bool { return !reaches(v, wanted) })
}

func (w World) lacksNode(p Part) bool {
	return !p.Hosted && slices.ContainsFunc(w.MachinesOf(p), func(m Machine) bool { return !m.HasNode })
}

// isGoingDown reports whether a part that wants version still has a Machine that was created for a later one.
func (w World) isGoingDown(p Part, version string) bool {
	return matches(p.allowedVersion(), version) && slices.ContainsFunc(w.MachinesOf(p), func(m Machine) bool { return !reaches(version, m.Version) })
}

// controlPlaneBehind names the control plane unless it reports version, and each of its Machines has a Node.
func (w World) controlPlaneBehind(version string) []string {
	plane, exists := w.ControlPlane()
	running := w.running(plane)
	if !exists || len(running) > 0 && allReach(running, version) && !w.lacksNode(plane) && !w.isGoingDown(plane, version) {
		return nil
	}
	return []string{"the control plane"}
}

// groupIsBehind reports whether a group of workers lacks Nodes at version, or still has older ones.
func (w World) groupIsBehind(group Part, version string) bool {
	// With maxSurge 0, a group can be without any Machine for a while.
	nodes := len(filter(w.MachinesOf(group), func(m Machine) bool { return m.HasNode && !m.Deleting }))
	lacksNodes := max(nodes, group.Nodes) < group.Replicas
	wantsOlder := group.Replicas > 0 && !reaches(group.allowedVersion(), version)
	return !allReach(w.running(group), version) || !group.Deleting && (lacksNodes || wantsOlder || w.isGoingDown(group, version))
}

// workersBehind names the groups that are behind version, and older Machines that are in no group.
func (w World) workersBehind(version string) []string {
	var behind []string
	for _, group := range w.workers() {
		if w.groupIsBehind(group, version) {
			behind = append(behind, group.String())
		}
	}
	for _, m := range w.Machines {
		if m.Part == nil && !reaches(m.Running, version) {
			behind = append(behind, "Machine "+m.Name)
		}
	}
	return behind
}

// IsOnItsWay reports whether everything that an operation waits for has been given its version, so that nobody has to act.
func IsOnItsWay(w World, operation Operation) bool {
	awaitsWorkers := operation.Hook == AfterWorkersUpgrade || operation.Hook == AfterClusterUpgrade
	return !slices.ContainsFunc(w.Parts, func(p Part) bool {
		return (p.Role == ControlPlane || awaitsWorkers && p.Replicas > 0) && !reaches(p.Version, operation.To)
	})
}

// mayPause reports whether pausing a part at a new version interrupts nothing. Pausing a control plane also
// stops its workers: upstream Cluster API does not create or remediate them while it has a version to roll out.
func (w World) mayPause(p Part) bool {
	if p.Role == Pool || p.Changing || !allReach(w.running(p), p.Version) || w.lacksNode(p) || len(w.needingRepair(p)) > 0 {
		return false
	}
	return p.Role != ControlPlane || !slices.ContainsFunc(w.workers(), func(group Part) bool {
		return group.Role == Deployment && (group.Changing && !group.IsHeld() || len(w.needingRepair(group)) > 0)
	})
}

// needingRepair names the Machines of a part that have failed or are being deleted, or the part itself if some are missing.
func (w World) needingRepair(p Part) []string {
	var names []string
	machines := w.MachinesOf(p)
	for _, m := range machines {
		if m.Failed || m.Deleting {
			names = append(names, "Machine "+m.Name)
		}
	}
	wanted := p.Replicas
	if p.IsHeld() {
		wanted = min(wanted, p.Nodes) // its replicas may have been raised together with its version
	}
	// A managed control plane has no Machines.
	hasMachines := len(machines) > 0 || p.Role == Deployment && len(w.Machines) > 0
	if hasMachines && len(machines) < wanted {
		names = append(names, p.String())
	}
	return names
}

// BlockedRepairs names what needs a repair that one of our holds prevents.
func BlockedRepairs(w World) []string {
	plane, exists := w.ControlPlane()
	if !exists || w.Cluster.Deleting {
		return nil
	}
	var names []string
	for _, p := range w.Parts {
		// A held group replaces its Machines at the old version, which kubeadm cannot join to a newer control plane.
		cannotJoin := p.Pause == Us && p.UsesKubeadm && minorsBetween(p.allowedVersion(), plane.Version) > 0 && w.controlPlaneBehind(plane.Version) == nil
		if p.Role != Pool && plane.Pause == Us || cannotJoin {
			names = append(names, w.needingRepair(p)...)
		}
	}
	return names
}

// NoticeRestored marks a held Cluster that has servers already. Release one held restored Clusters without a mark.
func NoticeRestored(w World) Cluster {
	c := w.Cluster
	hasServers := slices.ContainsFunc(w.Machines, func(m Machine) bool { return m.Provisioned }) || slices.ContainsFunc(w.Parts, func(p Part) bool { return p.Provisioned })
	c.Restored = c.Restored || c.MayBeRestored() && hasServers
	return c
}
