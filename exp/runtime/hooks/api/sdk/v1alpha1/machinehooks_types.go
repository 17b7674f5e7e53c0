package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// DeletionCause says why a Machine is being deleted.
// +enum
type DeletionCause string

const (
	// DeletionCauseRemediation means that the Machine failed a health check and is being replaced.
	DeletionCauseRemediation DeletionCause = "Remediation"
	// DeletionCauseClusterDeletion means that the Machine's Cluster or namespace is being deleted.
	DeletionCauseClusterDeletion DeletionCause = "ClusterDeletion"
	// DeletionCauseOther is any other cause, such as a rollout, scaling down, or a user who deleted the Machine.
	DeletionCauseOther DeletionCause = "Other"
)

// BeforeMachineCreateRequest is the request of the BeforeMachineCreate hook.
// +kubebuilder:object:root=true
type BeforeMachineCreateRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies this hook for one Machine. It stays the same when the hook is called again.
	// +required
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the Machine belongs to, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// machine is the Machine that the hook is called for. It has its status, which names its Node if there is one.
	// +required
	Machine clusterv1.Machine `json:"machine"`
}

// BeforeMachineCreateResponse is the response of the BeforeMachineCreate hook.
// +kubebuilder:object:root=true
type BeforeMachineCreateResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	hooks.CommonDetails       `json:",inline"`
}

// BeforeMachineCreate is called before anything is provisioned for a new Machine.
func BeforeMachineCreate(*BeforeMachineCreateRequest, *BeforeMachineCreateResponse) {}

// BeforeMachineDrainRequest is the request of the BeforeMachineDrain hook.
// +kubebuilder:object:root=true
type BeforeMachineDrainRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies this hook for one Machine. It stays the same when the hook is called again.
	// +required
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the Machine belongs to, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// machine is the Machine that the hook is called for. It has its status, which names its Node if there is one.
	// +required
	Machine clusterv1.Machine `json:"machine"`

	// cause says why the Machine is being deleted.
	// +required
	Cause DeletionCause `json:"cause"`
}

// BeforeMachineDrainResponse is the response of the BeforeMachineDrain hook.
// +kubebuilder:object:root=true
type BeforeMachineDrainResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	hooks.CommonDetails       `json:",inline"`
}

// BeforeMachineDrain is called before the Node of a deleted Machine is drained.
func BeforeMachineDrain(*BeforeMachineDrainRequest, *BeforeMachineDrainResponse) {}

// BeforeMachineTerminateRequest is the request of the BeforeMachineTerminate hook.
// +kubebuilder:object:root=true
type BeforeMachineTerminateRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// operationID identifies this hook for one Machine. It stays the same when the hook is called again.
	// +required
	OperationID string `json:"operationID"`

	// cluster is the Cluster that the Machine belongs to, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// machine is the Machine that the hook is called for. It has its status, which names its Node if there is one.
	// +required
	Machine clusterv1.Machine `json:"machine"`

	// cause says why the Machine is being deleted.
	// +required
	Cause DeletionCause `json:"cause"`
}

// BeforeMachineTerminateResponse is the response of the BeforeMachineTerminate hook.
// +kubebuilder:object:root=true
type BeforeMachineTerminateResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	hooks.CommonDetails       `json:",inline"`
}

// BeforeMachineTerminate is called after the drain of a deleted Machine, before its infrastructure is deleted.
func BeforeMachineTerminate(*BeforeMachineTerminateRequest, *BeforeMachineTerminateResponse) {}

func init() {
	catalogBuilder.RegisterHook(BeforeMachineCreate, &runtimecatalog.HookMeta{
		Tags:    []string{"Machine Hooks"},
		Summary: "Called before anything is provisioned for a new Machine.",
		Description: "The Machine object exists, but it has no server. Blocking delays provisioning, for example until there is quota. " +
			"It is not called for the Machines of a MachinePool, or for a Machine that was moved or restored.",
	})
	catalogBuilder.RegisterHook(BeforeMachineDrain, &runtimecatalog.HookMeta{
		Tags:    []string{"Machine Hooks"},
		Summary: "Called before the Node of a deleted Machine is drained.",
		Description: "Blocking keeps the Node's Pods running, and also delays the rollout or the repair that deleted the Machine. It is not called " +
			"if Cluster API skips the drain: for a Machine without a Node, for the last control plane Machine, and while the Cluster is deleted.",
	})
	catalogBuilder.RegisterHook(BeforeMachineTerminate, &runtimecatalog.HookMeta{
		Tags:    []string{"Machine Hooks"},
		Summary: "Called after the drain of a deleted Machine, before its infrastructure is deleted.",
		Description: "Blocking keeps the server, for example until its logs are copied. " +
			"It also delays the rollout, the repair or the Cluster's deletion that deleted the Machine.",
	})
}
