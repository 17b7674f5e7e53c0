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

	// operationID is the same on every retry of this hook for one transition of one Cluster.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster concerned, without its status.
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

	// operationID is the same on every retry of this hook for one transition of one Cluster.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster concerned, without its status.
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

// AfterControlPlaneInitialized is called once the control plane first answers.
func AfterControlPlaneInitialized(*AfterControlPlaneInitializedRequest, *AfterControlPlaneInitializedResponse) {
}

// BeforeClusterUpgradeRequest is the request of the BeforeClusterUpgrade hook.
// +kubebuilder:object:root=true
type BeforeClusterUpgradeRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID is the same on every retry of this hook for one transition of one Cluster.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster concerned, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// fromKubernetesVersion is the version before the upgrade.
	// +required
	FromKubernetesVersion string `json:"fromKubernetesVersion"`

	// toKubernetesVersion is the version after the upgrade.
	// +required
	ToKubernetesVersion string `json:"toKubernetesVersion"`

	// controlPlaneUpgrades lists the steps that the control plane has yet to take.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the steps that the workers have yet to take.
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

	// operationID is the same on every retry of this hook for one transition of one Cluster.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster concerned, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// fromKubernetesVersion is the version before the upgrade.
	// +required
	FromKubernetesVersion string `json:"fromKubernetesVersion"`

	// toKubernetesVersion is the version after the upgrade.
	// +required
	ToKubernetesVersion string `json:"toKubernetesVersion"`

	// controlPlaneUpgrades lists the steps that the control plane has yet to take.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the steps that the workers have yet to take.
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

	// operationID is the same on every retry of this hook for one transition of one Cluster.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster concerned, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// kubernetesVersion is the version that was reached.
	// +required
	KubernetesVersion string `json:"kubernetesVersion"`

	// controlPlaneUpgrades lists the steps that the control plane has yet to take.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the steps that the workers have yet to take.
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

	// operationID is the same on every retry of this hook for one transition of one Cluster.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster concerned, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// fromKubernetesVersion is the version before the upgrade.
	// +required
	FromKubernetesVersion string `json:"fromKubernetesVersion"`

	// toKubernetesVersion is the version after the upgrade.
	// +required
	ToKubernetesVersion string `json:"toKubernetesVersion"`

	// controlPlaneUpgrades lists the steps that the control plane has yet to take.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the steps that the workers have yet to take.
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

	// operationID is the same on every retry of this hook for one transition of one Cluster.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster concerned, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// kubernetesVersion is the version that was reached.
	// +required
	KubernetesVersion string `json:"kubernetesVersion"`

	// controlPlaneUpgrades lists the steps that the control plane has yet to take.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the steps that the workers have yet to take.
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

	// operationID is the same on every retry of this hook for one transition of one Cluster.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster concerned, without its status.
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

	// operationID is the same on every retry of this hook for one transition of one Cluster.
	// +required
	// +k8s:conversion-gen=false
	OperationID string `json:"operationID"`

	// cluster is the Cluster concerned, without its status.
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

// UpgradeStep is one stop on the way to a Kubernetes version.
type UpgradeStep struct {
	// version is the Kubernetes version at this stop.
	// +required
	Version string `json:"version"`
}

func init() {
	catalogBuilder.RegisterHook(BeforeClusterCreate, &runtimecatalog.HookMeta{
		Tags:    []string{"Lifecycle Hooks"},
		Summary: "Called before anything is provisioned for a new Cluster.",
		Description: "The Cluster object exists and nothing else does. Blocking holds provisioning, for example until " +
			"there is quota.",
	})
	catalogBuilder.RegisterHook(AfterControlPlaneInitialized, &runtimecatalog.HookMeta{
		Tags:    []string{"Lifecycle Hooks"},
		Summary: "Called once the control plane first answers.",
		Description: "The API server of the workload cluster is reachable, so add-ons can be installed. It cannot block; a " +
			"failed call is repeated.",
	})
	catalogBuilder.RegisterHook(BeforeClusterUpgrade, &runtimecatalog.HookMeta{
		Tags:    []string{"Lifecycle Hooks"},
		Summary: "Called once before an upgrade starts.",
		Description: "A new Kubernetes version was requested and no Machine has changed yet. Blocking holds the whole " +
			"upgrade.",
	})
	catalogBuilder.RegisterHook(BeforeControlPlaneUpgrade, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called before each step of the control plane's upgrade.",
		Description: "The versions are those of this step. Blocking keeps the control plane where it is.",
	})
	catalogBuilder.RegisterHook(AfterControlPlaneUpgrade, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called after each step of the control plane's upgrade.",
		Description: "Every control plane Machine runs the new version. Blocking holds what follows in the upgrade.",
	})
	catalogBuilder.RegisterHook(BeforeWorkersUpgrade, &runtimecatalog.HookMeta{
		Tags:    []string{"Lifecycle Hooks"},
		Summary: "Called before each step of the workers' upgrade.",
		Description: "The versions are those of this step. Blocking keeps the workers where they are. Only Clusters with a " +
			"topology get this hook.",
	})
	catalogBuilder.RegisterHook(AfterWorkersUpgrade, &runtimecatalog.HookMeta{
		Tags:    []string{"Lifecycle Hooks"},
		Summary: "Called after each step of the workers' upgrade.",
		Description: "Every worker runs the new version. Blocking holds what follows in the upgrade. Only Clusters with a " +
			"topology get this hook.",
	})
	catalogBuilder.RegisterHook(AfterClusterUpgrade, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called once the control plane and all workers are upgraded.",
		Description: "This is the place for conformance tests. Blocking holds the next upgrade.",
	})
	catalogBuilder.RegisterHook(BeforeClusterDelete, &runtimecatalog.HookMeta{
		Tags:        []string{"Lifecycle Hooks"},
		Summary:     "Called before a deleted Cluster is torn down.",
		Description: "The workload cluster still runs. Blocking holds the teardown, for example until a backup is done.",
	})
}
