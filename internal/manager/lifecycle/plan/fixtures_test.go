package plan

const v1, v2, v3 = "v1.31.0", "v1.32.0", "v1.33.0"

var (
	create      = Operation{Hook: BeforeClusterCreate}
	remove      = Operation{Hook: BeforeClusterDelete}
	toV2        = Operation{Hook: BeforeClusterUpgrade, From: v1, To: v2}
	planeToV2   = Operation{Hook: BeforeControlPlaneUpgrade, From: v1, To: v2}
	planeAtV2   = Operation{Hook: AfterControlPlaneUpgrade, To: v2}
	workersToV2 = Operation{Hook: BeforeWorkersUpgrade, From: v1, To: v2}
	workersAtV2 = Operation{Hook: AfterWorkersUpgrade, To: v2}
	clusterAtV2 = Operation{Hook: AfterClusterUpgrade, To: v2}
	toV3        = Operation{Hook: BeforeClusterUpgrade, From: v2, To: v3}

	live = Cluster{Name: "c", Finalizer: true, LastFinalizer: true, UpstreamFinalizer: true, Initialized: true, HasEndpoint: true}
	held = AdmitNewCluster(Cluster{Name: "c", UpstreamFinalizer: true}, false)
	// restored was running, and was created again by someone who may not move Clusters.
	restored = AdmitNewCluster(Cluster{Name: "c", UpstreamFinalizer: true, HasEndpoint: true}, false)
)

func with[T any](value T, changes ...func(*T)) T {
	for _, change := range changes {
		change(&value)
	}
	return value
}

func deleting(c *Cluster) { c.Deleting = true }

// plane returns a control plane that wants a version, and reports the running ones.
func plane(version string, running ...string) Part {
	return Part{PartID: PartID{ControlPlane, "Plane", "p"}, Version: version, Status: Status{Running: running}}
}

// group returns a MachineDeployment with one Node.
func group(name, version string, running ...string) Part {
	return Part{PartID: PartID{Deployment, "MachineDeployment", name}, Version: version, Replicas: 1, Status: Status{Running: running, Nodes: 1}}
}

func (p Part) held(op Operation) Part {
	p.State.Cluster, p.State.Held = "c", op
	return settle(p)
}

func (p Part) owing(op Operation) Part {
	p.State.Cluster, p.State.Running = "c", op
	return settle(p)
}

// due returns the part once it has recorded that its After hook is due.
func (p Part) due(op Operation) Part {
	return with(p.owing(op), func(p *Part) { p.Arrived = true })
}

func machine(of Part, version string, changes ...func(*Machine)) Machine {
	return with(Machine{Name: "m", Part: &of.PartID, Version: version, Running: version, HasNode: true}, changes...)
}

func noNode(m *Machine) { m.HasNode = false }

// world returns a world in which every hook has a handler.
func world(c Cluster, parts ...Part) World { return World{Cluster: c, Parts: parts, Handled: AllHooks} }

func (w World) having(machines ...Machine) World {
	w.Machines = machines
	return w
}

func (w World) handling(hooks ...Hook) World {
	w.Handled = SetOf(hooks...)
	return w
}

func (w World) in(scope Scope) World {
	w.Scope = scope
	return w
}
