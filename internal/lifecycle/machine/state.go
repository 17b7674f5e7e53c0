// Package machine makes every decision about lifecycle hooks: observed objects go in, and the next step comes out.
// It does no I/O and reads no clock.
//
// It keeps four promises. Nothing is provisioned, upgraded or torn down before its hook has passed. Every hold is
// released once it has. A pause that is not ours is never lifted. A crash between any two writes loses no hook.
package machine

// Hook names a lifecycle hook.
type Hook string

// The hooks that plain Clusters get.
const (
	BeforeClusterCreate          Hook = "BeforeClusterCreate"
	AfterControlPlaneInitialized Hook = "AfterControlPlaneInitialized"
	BeforeClusterUpgrade         Hook = "BeforeClusterUpgrade"
	BeforeControlPlaneUpgrade    Hook = "BeforeControlPlaneUpgrade"
	AfterControlPlaneUpgrade     Hook = "AfterControlPlaneUpgrade"
	AfterClusterUpgrade          Hook = "AfterClusterUpgrade"
	BeforeClusterDelete          Hook = "BeforeClusterDelete"
)

// Hooks lists them in the order of a Cluster's life.
var Hooks = []Hook{
	BeforeClusterCreate, AfterControlPlaneInitialized, BeforeClusterUpgrade, BeforeControlPlaneUpgrade,
	AfterControlPlaneUpgrade, AfterClusterUpgrade, BeforeClusterDelete,
}

// Operation is one occasion for a hook. The Before hooks of an upgrade have both versions, and the After hooks only To.
type Operation struct {
	Hook Hook   `json:"hook"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Exists is false for the zero value.
func (o Operation) Exists() bool { return o.Hook != "" }

// Paused is the value of a Cluster's spec.paused.
type Paused string

// An absent field and false mean the same, but the user gets back the one they wrote.
const (
	PausedAbsent Paused = ""
	PausedFalse  Paused = "false"
	PausedTrue   Paused = "true"
)

// ClusterState is what we store on a Cluster. Its JSON is a stored format.
type ClusterState struct {
	// CreateHeld is true until BeforeClusterCreate has passed. UserPaused is meanwhile what the user asked for.
	CreateHeld bool   `json:"createHeld,omitempty"`
	UserPaused Paused `json:"userPaused,omitempty"`
	// InitializedPending is true until AfterControlPlaneInitialized has passed.
	InitializedPending bool `json:"initializedPending,omitempty"`
	DeletePassed       bool `json:"deletePassed,omitempty"`
	// Skipping is the operation that a skip-hook annotation was spent on. Spending it and passing the hook
	// may be writes to two objects, and a crash between them must neither lose the skip nor repeat it.
	Skipping Operation `json:"skipping,omitzero"`
}

// Cluster is what matters of a Cluster.
type Cluster struct {
	State  ClusterState
	Paused Paused
	// Finalizer is ours. StockFinalizer is Cluster API's, which it adds even to a paused Cluster.
	Finalizer, StockFinalizer bool
	// Skip is the hook that the user asks to pass without a call.
	Skip Hook

	// These are only observed.
	Initialized, Deleting, Moving bool
}

// UpgradeState is what we store on a control plane. Its JSON is a stored format.
type UpgradeState struct {
	Cluster string `json:"cluster,omitempty"`
	// Held is the next Before hook of an upgrade that has not started.
	Held Operation `json:"held,omitzero"`
	// Running is the next After hook of the upgrade that was last let go.
	Running Operation `json:"running,omitzero"`
}

// Pause says who put the paused annotation on a control plane.
type Pause int

// Its value tells ours from anyone else's.
const (
	NotPaused Pause = iota
	PausedByUs
	PausedByUser
)

// ControlPlane is what matters of a control plane.
type ControlPlane struct {
	State UpgradeState
	Pause Pause

	// These are only observed. Version is the wanted one, and Running lists those of its Machines.
	Version          string
	Running          []string
	Deleting, Moving bool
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

// World is all that a decision depends on.
type World struct {
	Scope   Scope
	Cluster Cluster
	// ControlPlane is the zero value if there is none, or it carries nothing of ours.
	ControlPlane ControlPlane
	// WorkersBehind names the workers that do not run the version of State.Running yet.
	WorkersBehind []string
}
