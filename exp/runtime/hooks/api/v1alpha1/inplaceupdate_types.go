package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// CanUpdateMachineRequest is the request of the CanUpdateMachine hook.
// +kubebuilder:object:root=true
type CanUpdateMachineRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// current is the current state.
	// +required
	Current MachineObjects `json:"current"`

	// desired is the desired state.
	// +required
	Desired MachineObjects `json:"desired"`
}

// CanUpdateMachineResponse is the response of the CanUpdateMachine hook.
// +kubebuilder:object:root=true
type CanUpdateMachineResponse struct {
	metav1.TypeMeta      `json:",inline"`
	hooks.CommonResponse `json:",inline"`

	// machinePatch holds the changes to the current machine that the extension can make.
	// +optional
	MachinePatch Patch `json:"machinePatch,omitzero"`

	// infrastructureMachinePatch holds the changes to the current infrastructureMachine that the extension can make.
	// +optional
	InfrastructureMachinePatch Patch `json:"infrastructureMachinePatch,omitzero"`

	// bootstrapConfigPatch holds the changes to the current bootstrapConfig that the extension can make.
	// +optional
	BootstrapConfigPatch Patch `json:"bootstrapConfigPatch,omitzero"`
}

// CanUpdateMachine asks which changes to a Machine an extension can make in place.
func CanUpdateMachine(*CanUpdateMachineRequest, *CanUpdateMachineResponse) {}

// CanUpdateMachineSetRequest is the request of the CanUpdateMachineSet hook.
// +kubebuilder:object:root=true
type CanUpdateMachineSetRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// current is the current state.
	// +required
	Current MachineSetObjects `json:"current"`

	// desired is the desired state.
	// +required
	Desired MachineSetObjects `json:"desired"`
}

// CanUpdateMachineSetResponse is the response of the CanUpdateMachineSet hook.
// +kubebuilder:object:root=true
type CanUpdateMachineSetResponse struct {
	metav1.TypeMeta      `json:",inline"`
	hooks.CommonResponse `json:",inline"`

	// machineSetPatch holds the changes to the current machineSet that the extension can make.
	// +optional
	MachineSetPatch Patch `json:"machineSetPatch,omitzero"`

	// infrastructureMachineTemplatePatch holds the changes to the current infrastructureMachineTemplate that the extension can make.
	// +optional
	InfrastructureMachineTemplatePatch Patch `json:"infrastructureMachineTemplatePatch,omitzero"`

	// bootstrapConfigTemplatePatch holds the changes to the current bootstrapConfigTemplate that the extension can make.
	// +optional
	BootstrapConfigTemplatePatch Patch `json:"bootstrapConfigTemplatePatch,omitzero"`
}

// CanUpdateMachineSet asks which changes to a MachineSet an extension can make in place.
func CanUpdateMachineSet(*CanUpdateMachineSetRequest, *CanUpdateMachineSetResponse) {}

// UpdateMachineRequest is the request of the UpdateMachine hook.
// +kubebuilder:object:root=true
type UpdateMachineRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// desired is the desired state.
	// +required
	Desired MachineObjects `json:"desired"`
}

// UpdateMachineResponse is the response of the UpdateMachine hook.
// +kubebuilder:object:root=true
type UpdateMachineResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
}

// UpdateMachine updates a Machine in place.
func UpdateMachine(*UpdateMachineRequest, *UpdateMachineResponse) {}

// MachineObjects is a Machine with its providers' objects.
type MachineObjects struct {
	// machine is the Machine.
	// +required
	Machine clusterv1.Machine `json:"machine"`

	// infrastructureMachine is the infrastructure provider's object.
	// +required
	InfrastructureMachine runtime.RawExtension `json:"infrastructureMachine"`

	// bootstrapConfig is the bootstrap provider's object, if there is one.
	// +optional
	BootstrapConfig runtime.RawExtension `json:"bootstrapConfig,omitzero"`
}

// MachineSetObjects is a MachineSet with its providers' templates.
type MachineSetObjects struct {
	// machineSet is the MachineSet.
	// +required
	MachineSet clusterv1.MachineSet `json:"machineSet"`

	// infrastructureMachineTemplate is the infrastructure provider's template.
	// +required
	InfrastructureMachineTemplate runtime.RawExtension `json:"infrastructureMachineTemplate"`

	// bootstrapConfigTemplate is the bootstrap provider's template, if there is one.
	// +optional
	BootstrapConfigTemplate runtime.RawExtension `json:"bootstrapConfigTemplate,omitzero"`
}

// Patch is a change to one object.
type Patch struct {
	// patchType is the format of patch.
	// +required
	PatchType PatchType `json:"patchType"`

	// patch is a JSON document. It is base64-encoded in the response.
	// +required
	Patch []byte `json:"patch"`
}

func init() {
	catalogBuilder.RegisterHook(CanUpdateMachine, &runtimecatalog.HookMeta{
		Tags:    []string{"In-Place Update Hooks"},
		Summary: "Asks which changes to a Machine an extension can make in place.",
		Description: "If the patches turn the current objects into the desired ones, the Machine is updated instead of " +
			"replaced.",
	})
	catalogBuilder.RegisterHook(CanUpdateMachineSet, &runtimecatalog.HookMeta{
		Tags:    []string{"In-Place Update Hooks"},
		Summary: "Asks which changes to a MachineSet an extension can make in place.",
		Description: "If the patches turn the current objects into the desired ones, its Machines are updated instead of " +
			"replaced.",
	})
	catalogBuilder.RegisterHook(UpdateMachine, &runtimecatalog.HookMeta{
		Tags:    []string{"In-Place Update Hooks"},
		Summary: "Updates a Machine in place.",
		Description: "Blocking means that the update is in progress. The call is repeated until it passes, so it must be " +
			"idempotent.",
	})
}
