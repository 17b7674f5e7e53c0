package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// BeforeClusterCreateRequest is the request of the BeforeClusterCreate hook.
// +kubebuilder:object:root=true
type BeforeClusterCreateRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies one operation on one Cluster, such as an upgrade to a version.
	// It stays the same when this hook is called again for that operation.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`
}

// BeforeClusterCreateResponse is the response of the BeforeClusterCreate hook.
// +kubebuilder:object:root=true
type BeforeClusterCreateResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// BeforeClusterCreate is called before anything is provisioned for a new Cluster.
func BeforeClusterCreate(*BeforeClusterCreateRequest, *BeforeClusterCreateResponse) {}

// AfterControlPlaneInitializedRequest is the request of the AfterControlPlaneInitialized hook.
// +kubebuilder:object:root=true
type AfterControlPlaneInitializedRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies one operation on one Cluster, such as an upgrade to a version.
	// It stays the same when this hook is called again for that operation.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`
}

// AfterControlPlaneInitializedResponse is the response of the AfterControlPlaneInitialized hook.
// +kubebuilder:object:root=true
type AfterControlPlaneInitializedResponse struct {
	metav1.TypeMeta      `json:",inline"`
	hooks.CommonResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// AfterControlPlaneInitialized is called when the control plane is reachable for the first time.
func AfterControlPlaneInitialized(*AfterControlPlaneInitializedRequest, *AfterControlPlaneInitializedResponse) {
}

// BeforeClusterUpgradeRequest is the request of the BeforeClusterUpgrade hook.
// +kubebuilder:object:root=true
type BeforeClusterUpgradeRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies one operation on one Cluster, such as an upgrade to a version.
	// It stays the same when this hook is called again for that operation.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// fromKubernetesVersion is the version before the upgrade.
	// +required
	FromKubernetesVersion string `json:"fromKubernetesVersion"`

	// toKubernetesVersion is the version after the upgrade.
	// +required
	ToKubernetesVersion string `json:"toKubernetesVersion"`

	// controlPlaneUpgrades lists the remaining upgrade steps of the control plane.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the remaining upgrade steps of the workers.
	// +optional
	// +listType=atomic
	WorkersUpgrades []UpgradeStep `json:"workersUpgrades,omitempty"`
}

// BeforeClusterUpgradeResponse is the response of the BeforeClusterUpgrade hook.
// +kubebuilder:object:root=true
type BeforeClusterUpgradeResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// BeforeClusterUpgrade is called once before an upgrade starts.
func BeforeClusterUpgrade(*BeforeClusterUpgradeRequest, *BeforeClusterUpgradeResponse) {}

// BeforeControlPlaneUpgradeRequest is the request of the BeforeControlPlaneUpgrade hook.
// +kubebuilder:object:root=true
type BeforeControlPlaneUpgradeRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies one operation on one Cluster, such as an upgrade to a version.
	// It stays the same when this hook is called again for that operation.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// fromKubernetesVersion is the version before the upgrade.
	// +required
	FromKubernetesVersion string `json:"fromKubernetesVersion"`

	// toKubernetesVersion is the version after the upgrade.
	// +required
	ToKubernetesVersion string `json:"toKubernetesVersion"`

	// controlPlaneUpgrades lists the remaining upgrade steps of the control plane.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the remaining upgrade steps of the workers.
	// +optional
	// +listType=atomic
	WorkersUpgrades []UpgradeStep `json:"workersUpgrades,omitempty"`
}

// BeforeControlPlaneUpgradeResponse is the response of the BeforeControlPlaneUpgrade hook.
// +kubebuilder:object:root=true
type BeforeControlPlaneUpgradeResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// BeforeControlPlaneUpgrade is called before each step of the control plane's upgrade.
func BeforeControlPlaneUpgrade(*BeforeControlPlaneUpgradeRequest, *BeforeControlPlaneUpgradeResponse) {
}

// AfterControlPlaneUpgradeRequest is the request of the AfterControlPlaneUpgrade hook.
// +kubebuilder:object:root=true
type AfterControlPlaneUpgradeRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies one operation on one Cluster, such as an upgrade to a version.
	// It stays the same when this hook is called again for that operation.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// kubernetesVersion is the version that was reached.
	// +required
	KubernetesVersion string `json:"kubernetesVersion"`

	// controlPlaneUpgrades lists the remaining upgrade steps of the control plane.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the remaining upgrade steps of the workers.
	// +optional
	// +listType=atomic
	WorkersUpgrades []UpgradeStep `json:"workersUpgrades,omitempty"`
}

// AfterControlPlaneUpgradeResponse is the response of the AfterControlPlaneUpgrade hook.
// +kubebuilder:object:root=true
type AfterControlPlaneUpgradeResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// AfterControlPlaneUpgrade is called after each step of the control plane's upgrade.
func AfterControlPlaneUpgrade(*AfterControlPlaneUpgradeRequest, *AfterControlPlaneUpgradeResponse) {}

// BeforeWorkersUpgradeRequest is the request of the BeforeWorkersUpgrade hook.
// +kubebuilder:object:root=true
type BeforeWorkersUpgradeRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies one operation on one Cluster, such as an upgrade to a version.
	// It stays the same when this hook is called again for that operation.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// fromKubernetesVersion is the version before the upgrade.
	// +required
	FromKubernetesVersion string `json:"fromKubernetesVersion"`

	// toKubernetesVersion is the version after the upgrade.
	// +required
	ToKubernetesVersion string `json:"toKubernetesVersion"`

	// controlPlaneUpgrades lists the remaining upgrade steps of the control plane.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the remaining upgrade steps of the workers.
	// +optional
	// +listType=atomic
	WorkersUpgrades []UpgradeStep `json:"workersUpgrades,omitempty"`
}

// BeforeWorkersUpgradeResponse is the response of the BeforeWorkersUpgrade hook.
// +kubebuilder:object:root=true
type BeforeWorkersUpgradeResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// BeforeWorkersUpgrade is called before each step of the workers' upgrade.
func BeforeWorkersUpgrade(*BeforeWorkersUpgradeRequest, *BeforeWorkersUpgradeResponse) {}

// AfterWorkersUpgradeRequest is the request of the AfterWorkersUpgrade hook.
// +kubebuilder:object:root=true
type AfterWorkersUpgradeRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies one operation on one Cluster, such as an upgrade to a version.
	// It stays the same when this hook is called again for that operation.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// kubernetesVersion is the version that was reached.
	// +required
	KubernetesVersion string `json:"kubernetesVersion"`

	// controlPlaneUpgrades lists the remaining upgrade steps of the control plane.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the remaining upgrade steps of the workers.
	// +optional
	// +listType=atomic
	WorkersUpgrades []UpgradeStep `json:"workersUpgrades,omitempty"`
}

// AfterWorkersUpgradeResponse is the response of the AfterWorkersUpgrade hook.
// +kubebuilder:object:root=true
type AfterWorkersUpgradeResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// AfterWorkersUpgrade is called after each step of the workers' upgrade.
func AfterWorkersUpgrade(*AfterWorkersUpgradeRequest, *AfterWorkersUpgradeResponse) {}

// AfterClusterUpgradeRequest is the request of the AfterClusterUpgrade hook.
// +kubebuilder:object:root=true
type AfterClusterUpgradeRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies one operation on one Cluster, such as an upgrade to a version.
	// It stays the same when this hook is called again for that operation.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// kubernetesVersion is the version that was reached.
	// +required
	KubernetesVersion string `json:"kubernetesVersion"`
}

// AfterClusterUpgradeResponse is the response of the AfterClusterUpgrade hook.
// +kubebuilder:object:root=true
type AfterClusterUpgradeResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// AfterClusterUpgrade is called once the control plane and all workers are upgraded.
func AfterClusterUpgrade(*AfterClusterUpgradeRequest, *AfterClusterUpgradeResponse) {}

// BeforeClusterDeleteRequest is the request of the BeforeClusterDelete hook.
// +kubebuilder:object:root=true
type BeforeClusterDeleteRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies one operation on one Cluster, such as an upgrade to a version.
	// It stays the same when this hook is called again for that operation.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`
}

// BeforeClusterDeleteResponse is the response of the BeforeClusterDelete hook.
// +kubebuilder:object:root=true
type BeforeClusterDeleteResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// BeforeClusterDelete is called before a deleted Cluster is torn down.
func BeforeClusterDelete(*BeforeClusterDeleteRequest, *BeforeClusterDeleteResponse) {}

// UpgradeStep is one step of an upgrade.
type UpgradeStep struct {
	// version is the Kubernetes version that this step upgrades to.
	// +required
	Version string `json:"version"`
}

func init() {
	catalogBuilder.RegisterHook(BeforeClusterCreate, &runtimecatalog.HookMeta{
		Tags:    []string{"Lifecycle Hooks"},
		Summary: "Called before anything is provisioned for a new Cluster.",
		Description: "The Cluster object exists, but nothing has been provisioned. Blocking delays provisioning, for example until " +
			"there is quota.",
	})
	catalogBuilder.RegisterHook(AfterControlPlaneInitialized, &runtimecatalog.HookMeta{
		Tags:    []string{"Lifecycle Hooks"},
		Summary: "Called when the control plane is reachable for the first time.",
		Description: "The API server of the workload cluster is reachable, so add-ons can be installed. It cannot block; a " +
			"failed call is repeated.",
	})
	catalogBuilder.RegisterHook(BeforeClusterUpgrade, &runtimecatalog.HookMeta{
		Tags:    []string{"Lifecycle Hooks"},
		Summary: "Called once before an upgrade starts.",
		Description: "A new Kubernetes version was requested and no Machine has changed yet. Blocking delays the whole " +
			"upgrade.",
	})
	catalogBuilder.RegisterHook(BeforeControlPlaneUpgrade, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called before each step of the control plane's upgrade.",
		Description: "The request has the versions of this step. Blocking keeps the control plane at its current version.",
	})
	catalogBuilder.RegisterHook(AfterControlPlaneUpgrade, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called after each step of the control plane's upgrade.",
		Description: "Every control plane Machine runs the new version. Blocking delays the rest of the upgrade.",
	})
	catalogBuilder.RegisterHook(BeforeWorkersUpgrade, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called before each step of the workers' upgrade.",
		Description: "The request has the versions of this step. Blocking keeps the workers at their current version.",
	})
	catalogBuilder.RegisterHook(AfterWorkersUpgrade, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called after each step of the workers' upgrade.",
		Description: "Every worker runs the new version. Blocking delays the rest of the upgrade.",
	})
	catalogBuilder.RegisterHook(AfterClusterUpgrade, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called once the control plane and all workers are upgraded.",
		Description: "Use it to run conformance tests, for example. Blocking delays the next upgrade.",
	})
	catalogBuilder.RegisterHook(BeforeClusterDelete, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called before a deleted Cluster is torn down.",
		Description: "The workload cluster still runs. Blocking delays the deletion, for example until a backup is done.",
	})
}
