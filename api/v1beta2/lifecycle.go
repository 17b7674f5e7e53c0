package v1beta2

// Labels that turn on and configure the lifecycle hooks of this SDK's manager.
const (
	// LifecycleHooksLabel, set to LifecycleHooksEnabled, turns lifecycle hooks on for a namespace.
	// Beside upstream Cluster API, an ExtensionConfig needs it too.
	LifecycleHooksLabel = "sdk.runtime.cluster.x-k8s.io/lifecycle-hooks"
	// LifecycleHooksEnabled is the only value of LifecycleHooksLabel that has an effect.
	LifecycleHooksEnabled = "enabled"

	// MachineHooksLabel, set to MachineHooksEnabled, turns the hooks of Machines on for a namespace.
	MachineHooksLabel = "sdk.runtime.cluster.x-k8s.io/machine-hooks"
	// MachineHooksEnabled is the only value of MachineHooksLabel that has an effect.
	MachineHooksEnabled = "enabled"

	// UpgradeModeLabel, set to UpgradeModeReject on a namespace, makes the manager deny a version change
	// while a hook blocks it. By default it accepts the change and pauses the object.
	UpgradeModeLabel = "sdk.runtime.cluster.x-k8s.io/upgrade-mode"
	// UpgradeModeReject is the only value of UpgradeModeLabel that has an effect.
	UpgradeModeReject = "reject"
)

// SkipHookAnnotation on a Cluster or a Machine names hooks, separated by commas, that each pass once without a call.
// Setting it needs the verb skip on lifecyclehooks.sdk.runtime.cluster.x-k8s.io.
const SkipHookAnnotation = "sdk.runtime.cluster.x-k8s.io/skip-hook"

// SkippedByAnnotation names the user who set SkipHookAnnotation. Only the manager's webhook can write it.
const SkippedByAnnotation = "sdk.runtime.cluster.x-k8s.io/skipped-by"

// LifecycleHooksFinalizer keeps a Cluster until BeforeClusterDelete has passed.
const LifecycleHooksFinalizer = "sdk.runtime.cluster.x-k8s.io/lifecycle-hooks"

// AfterClusterDeleteFinalizer keeps a Cluster until AfterClusterDelete has passed.
const AfterClusterDeleteFinalizer = "sdk.runtime.cluster.x-k8s.io/after-cluster-delete"

// LifecycleHooksPassedCondition is set on Clusters and Machines. It is False while a lifecycle hook is pending.
const LifecycleHooksPassedCondition = "LifecycleHooksPassed"

// Reasons of LifecycleHooksPassedCondition. A handler's own reason takes the place of HookBlockedReason or HookFailedReason.
const (
	HookPassedReason             = "HookPassed"
	HookSkippedReason            = "HookSkipped"
	HookBlockedReason            = "HookBlocked"
	HookFailedReason             = "HookFailed"
	ExtensionNotDiscoveredReason = "ExtensionNotDiscovered"
	WaitingForUpgradeReason      = "WaitingForUpgrade"
	RepairBlockedReason          = "RepairBlocked"
	RegistryOutdatedReason       = "RegistryOutdated"
	ObjectKeepsChangingReason    = "ObjectKeepsChanging"
	WriteFailedReason            = "WriteFailed"
	StateDamagedReason           = "StateDamaged"
)

// UpgradeRejectedCondition is True on a Cluster after a hook has denied a version change of its control plane or workers.
// It has the reasons of LifecycleHooksPassedCondition. It is removed when the change is accepted, or an hour after the last attempt.
const UpgradeRejectedCondition = "UpgradeRejected"

// These conditions are for programs. Each is True while a hook causes the state of another condition, and absent otherwise.
// The reason is the name of the hook. The message is only the names of the handlers that block or fail, separated by commas.
const (
	// WaitingForHookCondition goes with a LifecycleHooksPassedCondition that is False.
	WaitingForHookCondition = "WaitingForHook"
	// RejectedByHookCondition goes with UpgradeRejectedCondition.
	RejectedByHookCondition = "RejectedByHook"
)
