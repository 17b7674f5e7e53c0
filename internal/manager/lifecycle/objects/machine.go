package objects

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

var (
	holdAnnotations = map[plan.Hook]string{
		plan.BeforeMachineCreate: CreateAnnotation, plan.BeforeMachineDrain: DrainAnnotation, plan.BeforeMachineTerminate: TerminateAnnotation,
	}
	// awaitedHooks has the reasons of a Machine's Deleting condition with which upstream waits for annotations.
	awaitedHooks = map[string]plan.Hook{
		clusterv1.MachineDeletingWaitingForPreDrainHookReason:     plan.BeforeMachineDrain,
		clusterv1.MachineDeletingWaitingForPreTerminateHookReason: plan.BeforeMachineTerminate,
	}
)

// MachinesOptedIn reports whether a namespace has our label for the hooks of Machines.
func MachinesOptedIn(namespace metav1.Object) bool {
	return namespace.GetLabels()[runtimev1.MachineHooksLabel] == runtimev1.MachineHooksEnabled
}

// IsMachine reports whether an owner is a Machine.
func IsMachine(owner metav1.OwnerReference) bool {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == MachineKind.GroupKind()
}

// ToMachine converts what a dynamic client has read.
func ToMachine(object *unstructured.Unstructured) (*clusterv1.Machine, error) {
	machine := &clusterv1.Machine{}
	return machine, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, machine)
}

// ReadHookedMachine returns the view of a Machine that its own hooks depend on.
func ReadHookedMachine(machine *clusterv1.Machine) plan.HookedMachine {
	view := plan.HookedMachine{
		MachineMarks: plan.MachineMarks{
			Pause: readOwner(machine, clusterv1.PausedAnnotation, createHold), BlockMove: readOwner(machine, BlockMoveAnnotation, deleteHold),
			Skip: readSkip(machine, plan.MachineHooks),
		},
		Provisioned: machine.Spec.ProviderID != "",
		InPool:      machine.Labels[clusterv1.MachinePoolNameLabel] != "",
		HasNode:     machine.Status.NodeRef.IsDefined(),
		Deleting:    machine.DeletionTimestamp != nil,
	}
	for hook, key := range holdAnnotations {
		if _, holds := machine.Annotations[key]; holds {
			view.Holds |= plan.SetOf(hook)
		}
	}
	if deleting := meta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineDeletingCondition); deleting != nil {
		view.Awaited = awaitedHooks[deleting.Reason]
	}
	return view
}

// WriteMachine makes a Machine's annotations match marks.
func WriteMachine(machine metav1.Object, marks plan.MachineMarks) {
	for hook, key := range holdAnnotations {
		setAnnotation(machine, key, valueIf(marks.Holds.Has(hook), Group))
	}
	writeOwner(machine, clusterv1.PausedAnnotation, createHold, marks.Pause)
	writeOwner(machine, BlockMoveAnnotation, deleteHold, marks.BlockMove)
	writeSkip(machine, plan.MachineHooks, marks.Skip)
}

// StoreMachine is StoreCluster for a Machine.
// Before it unpauses a Machine that was deleted during the create hold, it deletes that Machine's infrastructure.
func StoreMachine(ctx context.Context, c client.Client, machine *clusterv1.Machine, marks plan.MachineMarks) error {
	if view := ReadHookedMachine(machine); view.Deleting && view.Holds.Has(plan.BeforeMachineCreate) && !view.Provisioned {
		if err := discardInfrastructure(ctx, c, machine); err != nil {
			return err
		}
	}
	return store(ctx, c, machine, func() { WriteMachine(machine, marks) })
}
