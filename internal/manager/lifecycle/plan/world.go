package plan

import "slices"

// World is all that a decision depends on.
type World struct {
	Scope   Scope
	Cluster Cluster
	// Parts has the control plane and the groups of workers. It may be empty if none has our marks.
	Parts    []Part
	Machines []Machine
	// Handled has the hooks for which a handler selects the Cluster, or may do so once it is discovered.
	Handled HookSet
	// Audited has those for which a handler in audit mode does. They are noticed when they become due, and hold nothing.
	Audited HookSet
}

// Scope says whether a Cluster is ours to hold.
type Scope int

const (
	// Managed Clusters get hooks.
	Managed Scope = iota
	// Unmanaged Clusters get none, and whatever we left on them is released.
	Unmanaged
	// Foreign Clusters are left alone: by the watch filter, they belong to another manager.
	Foreign
)

// Owner says who set an annotation that we share with others. The annotation's value shows it.
type Owner int

// We only ever remove what we set.
const (
	Nobody Owner = iota
	Us
	SomeoneElse
)

// setIf returns the owner after we have set or removed the annotation.
func (o Owner) setIf(wanted bool) Owner {
	switch {
	case o == SomeoneElse:
		return o
	case wanted:
		return Us
	}
	return Nobody
}

// Paused is the value of a Cluster's spec.paused.
type Paused string

// An absent field and false mean the same, but the user gets back the one they wrote.
const (
	PausedAbsent Paused = ""
	PausedFalse  Paused = "false"
	PausedTrue   Paused = "true"
)

// ClusterState is what we store on a Cluster. Its JSON is a stored format.
// Release one drops fields that it does not know, so new state needs an annotation of its own.
type ClusterState struct {
	// CreateHeld is true until BeforeClusterCreate has passed. Meanwhile, UserPaused is what the user asked for.
	CreateHeld bool   `json:"createHeld,omitempty"`
	UserPaused Paused `json:"userPaused,omitempty"`
	// InitializedPending is true until AfterControlPlaneInitialized has passed.
	InitializedPending bool `json:"initializedPending,omitempty"`
	DeletePassed       bool `json:"deletePassed,omitempty"`
	// Skipping is the operation that a skip-hook annotation was used for. Using it and passing the hook
	// may be writes to two objects, and a crash between them must neither lose the skip nor repeat it.
	Skipping Operation `json:"skipping,omitzero"`
}

// Cluster is what matters of a Cluster.
type Cluster struct {
	Name  string
	State ClusterState
	// Stored is the text that State was read from. It keeps the fields of later releases.
	Stored string
	// Restored marks a Cluster that had been running before it was created here and held.
	Restored bool
	Paused   Paused
	// Finalizer is ours for BeforeClusterDelete, and LastFinalizer is ours for AfterClusterDelete.
	// UpstreamFinalizer is Cluster API's, which it adds even to a paused Cluster and removes after the teardown.
	Finalizer, LastFinalizer, UpstreamFinalizer bool
	// Skip has the hooks that the user asks to pass without a call.
	Skip HookSet
	// BlockMove is the annotation that stops clusterctl move.
	BlockMove Owner

	// The rest is only observed.

	Initialized, HasEndpoint, Deleting, Moving bool
	// UpgradeBlockedBy names the annotations that block BeforeClusterUpgrade.
	UpgradeBlockedBy string
}

// NeverProvisioned reports whether the create hold has kept the Cluster from ever running.
func (c Cluster) NeverProvisioned() bool { return c.State.CreateHeld && !c.Restored }

// MayBeRestored reports whether NoticeRestored needs to see the Cluster's Machines and parts.
func (c Cluster) MayBeRestored() bool { return c.NeverProvisioned() && c.HasEndpoint && c.Finalizer }

// Role says what a part is for.
type Role int

// Deployments and pools are the workers.
const (
	ControlPlane Role = iota
	Deployment
	Pool
)

// UpgradeState is what we store on a part. Its JSON is a stored format, with the same caveat as ClusterState.
type UpgradeState struct {
	// Cluster is the only Cluster that may advance this state.
	Cluster string `json:"cluster,omitempty"`
	// Held is the next Before hook of an upgrade that has not started.
	Held Operation `json:"held,omitzero"`
	// Running is the next After hook of the upgrade that was last allowed to start.
	Running Operation `json:"running,omitzero"`
}

// PartID names a part within its Cluster's namespace.
type PartID struct {
	Role       Role
	Kind, Name string
}

func (id PartID) String() string { return id.Kind + " " + id.Name }

// Marks is the annotations and the label that we write on a part.
type Marks struct {
	State UpgradeState
	// Stored is the text that State was read from. It keeps the fields of later releases.
	Stored string
	// Arrived is true once State.Running has become due. It then stays due, even if a Machine is replaced.
	Arrived bool
	// Skipped has the hooks that a webhook passed because of skip-hook, until they are taken off the Cluster.
	Skipped          HookSet
	Pause, BlockMove Owner
	// Labelled is the label that shows that there is state.
	Labelled bool
}

// Part is what matters of a control plane, a MachineDeployment or a MachinePool.
type Part struct {
	PartID
	Marks

	// The rest is only observed.

	// Version and Replicas are the wanted ones.
	Version  string
	Replicas int
	// UsesKubeadm is true for workers that can join only a control plane of their own minor version.
	UsesKubeadm bool
	// Provisioned is true for a pool that lists servers.
	Provisioned      bool
	Deleting, Moving bool
	Status
}

// Status is what a part's provider reports.
type Status struct {
	// Running lists the versions, and Nodes counts the Machines that have joined.
	Running []string
	Nodes   int
	// Changing is true during a rollout, scaling or repair.
	Changing    bool
	Initialized bool
	// Hosted is true for a control plane whose Machines never become Nodes.
	Hosted bool
}

// IsHeld reports whether the part's version change waits for a hook.
func (p Part) IsHeld() bool { return p.State.Held.Exists() }

// IsMarked reports whether the part has any of our marks.
func (p Part) IsMarked() bool { return p.Marks != ReleasePart(p).Marks }

// Machine is what matters of a Machine.
type Machine struct {
	Name string
	// Part has no Kind or Name for a control plane Machine, and is nil for a worker that is in no group.
	Part *PartID
	// Version is the wanted one. Running is that of the kubelet, or the wanted one until there is a Node.
	Version, Running                       string
	Provisioned, HasNode, Failed, Deleting bool
	// Standalone is true if no control plane, MachineSet or MachinePool controls the Machine.
	Standalone bool
}

// InControlPlane reports whether the Machine is one of the control plane's.
func (m Machine) InControlPlane() bool { return m.Part != nil && m.Part.Role == ControlPlane }

func (m Machine) belongsTo(p Part) bool {
	return m.Part != nil && m.Part.Role == p.Role && (p.Role == ControlPlane || m.Part.Name == p.Name)
}

// ControlPlane returns the Cluster's control plane. It is the zero value if there is none that we can read.
func (w World) ControlPlane() (Part, bool) {
	if i := slices.IndexFunc(w.Parts, func(p Part) bool { return p.Role == ControlPlane }); i >= 0 {
		return w.Parts[i], true
	}
	return Part{}, false
}

// Part returns the part with this ID, or the zero value.
func (w World) Part(id PartID) Part {
	if i := slices.IndexFunc(w.Parts, func(p Part) bool { return p.PartID == id }); i >= 0 {
		return w.Parts[i]
	}
	return Part{}
}

// MachinesOf returns the Machines that belong to a part.
func (w World) MachinesOf(p Part) []Machine {
	return filter(w.Machines, func(m Machine) bool { return m.belongsTo(p) })
}

func (w World) workers() []Part {
	return filter(w.Parts, func(p Part) bool { return p.Role != ControlPlane })
}

// With returns the world in which these parts were added or replaced.
func (w World) With(parts ...Part) World {
	w.Parts = slices.Clone(w.Parts)
	for _, part := range parts {
		if i := slices.IndexFunc(w.Parts, func(p Part) bool { return p.PartID == part.PartID }); i >= 0 {
			w.Parts[i] = part
		} else {
			w.Parts = append(w.Parts, part)
		}
	}
	return w
}

// After returns the world in which the write of a step has been made.
func (w World) After(step Step) World {
	if step.Action == WriteCluster {
		w.Cluster = step.Cluster
	}
	return w.With(step.Parts...)
}

func filter[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
