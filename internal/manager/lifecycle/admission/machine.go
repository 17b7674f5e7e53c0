package admission

import (
	"context"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// admitMachine sets the holds of a new Machine, and keeps those of an existing one.
func (w *Webhooks) admitMachine(ctx context.Context, req admission.Request) (admission.Response, error) {
	machine, old := &clusterv1.Machine{}, &clusterv1.Machine{}
	if err := json.Unmarshal(req.Object.Raw, machine); err != nil {
		return admission.Response{}, denyf("this is not a valid Machine: %v", err)
	}
	isOurs := w.managesMachine(machine)
	if req.Operation == admissionv1.Update {
		if err := json.Unmarshal(req.OldObject.Raw, old); err != nil {
			return admission.Response{}, err
		}
		isOurs = isOurs || w.managesMachine(old)
	}
	if !isOurs {
		return admission.Allowed(""), nil
	}
	if err := w.checkSkip(ctx, req, plan.MachineHooks, old, machine); err != nil {
		return admission.Response{}, err
	}

	view := objects.ReadHookedMachine(machine)
	marks := plan.AdmitMachine(objects.ReadHookedMachine(old), view)
	if req.Operation == admissionv1.Create {
		machine.Namespace = req.Namespace
		handled, err := w.machineHooks(ctx, machine)
		if err != nil {
			return admission.Response{}, err
		}
		marks = plan.AdmitNewMachine(view, handled)
	}
	return patched(req, func(object *unstructured.Unstructured) {
		objects.RecordSkipper(old, object, req.UserInfo.Username)
		objects.WriteMachine(object, marks)
	})
}

func (w *Webhooks) managesMachine(machine metav1.Object) bool {
	return w.Filter.MachineScope(machine, true) == plan.Managed
}

// machineHooks returns the hooks that a Machine has to wait for. If the registry cannot be confirmed, that is
// all of them: the controller removes a hold that turns out to have no handler, and a denial would delay a repair.
func (w *Webhooks) machineHooks(ctx context.Context, machine *clusterv1.Machine) (plan.HookSet, error) {
	namespace := objects.NewNamespace()
	if err := w.Client.Get(ctx, client.ObjectKey{Name: machine.Namespace}, namespace); err != nil {
		return 0, err
	}
	all := plan.SetOf(plan.MachineHooks...)
	if handled, _ := calls.Handled(w.Hooks.Registry(), plan.MachineHooks, machine, namespace); handled == all || w.RegistryCheck.Wait(ctx) != nil {
		return all, nil //nolint:nilerr // see above
	}
	handled, _ := calls.Handled(w.Hooks.Registry(), plan.MachineHooks, machine, namespace)
	return handled, nil
}

// admitMachineDeletion adds the annotations that the controller has not added yet, because a handler or a label is new.
// A webhook cannot change an object that is being deleted, so this is a write of its own. The API server then deletes the changed Machine.
func (w *Webhooks) admitMachineDeletion(ctx context.Context, req admission.Request) (admission.Response, error) {
	machine := &clusterv1.Machine{}
	if err := json.Unmarshal(req.OldObject.Raw, machine); err != nil || !w.managesMachine(machine) {
		return admission.Allowed(""), err
	}
	if err := w.guardControlPlaneMachine(ctx, machine); err != nil || ptr.Deref(req.DryRun, false) {
		return admission.Allowed(""), err
	}
	handled, err := w.machineHooks(ctx, machine)
	if err != nil {
		return admission.Response{}, err
	}
	return admission.Allowed(""), client.IgnoreNotFound(objects.Update(ctx, w.Client, machine, func(machine *clusterv1.Machine) error {
		return objects.StoreMachine(ctx, w.Client, machine, plan.AdmitMachineDeletion(objects.ReadHookedMachine(machine), handled))
	}))
}

// guardControlPlaneMachine keeps the workload cluster's API server up for the hooks of the workers while their namespace is deleted.
func (w *Webhooks) guardControlPlaneMachine(ctx context.Context, machine *clusterv1.Machine) error {
	if _, inControlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]; !inControlPlane {
		return nil
	}
	if ending, err := w.isEnding(ctx, machine); !ending {
		return err
	}
	cluster, err := w.getCluster(ctx, machine.Namespace, machine.Spec.ClusterName)
	if err != nil || cluster == nil {
		return err
	}
	machines, err := objects.MachinesOf(ctx, w.Client, cluster)
	if i := slices.IndexFunc(machines, func(m plan.Machine) bool { return !m.InControlPlane() }); i >= 0 {
		return denyf("Machine %s is kept until Machine %s of Cluster %s is gone, because the workers go first", machine.Name, machines[i].Name, cluster.Name)
	}
	return err
}

// admitInfrastructureDeletion keeps a Machine's server until BeforeMachineTerminate has passed, and the Cluster's
// infrastructure until its Machines are gone. Upstream does that too, but the garbage collector and the namespace controller do not.
func (w *Webhooks) admitInfrastructureDeletion(ctx context.Context, req admission.Request) (admission.Response, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(req.OldObject.Raw); err != nil || object.GetDeletionTimestamp() != nil {
		return admission.Allowed(""), err
	}
	owners := object.GetOwnerReferences()
	if i := slices.IndexFunc(owners, objects.IsMachine); i >= 0 {
		return admission.Allowed(""), w.guardServer(ctx, object, owners[i])
	}
	cluster, err := w.clusterOf(ctx, object)
	if err != nil || cluster == nil || objects.IsMoving(cluster) || !w.managesMachine(cluster) {
		return admission.Allowed(""), err
	}
	return admission.Allowed(""), w.guardOrder(ctx, cluster, object)
}

func (w *Webhooks) guardServer(ctx context.Context, object *unstructured.Unstructured, owner metav1.OwnerReference) error {
	machine := &clusterv1.Machine{}
	if err := w.Client.Get(ctx, client.ObjectKey{Namespace: object.GetNamespace(), Name: owner.Name}, machine); err != nil {
		return client.IgnoreNotFound(err)
	}
	if !w.managesMachine(machine) || !objects.ReadHookedMachine(machine).Holds.Has(plan.BeforeMachineTerminate) {
		return nil
	}
	// While the Machine lives, its provider may have reasons of its own, and clusterctl move deletes the Machine last.
	if ending, err := w.isEnding(ctx, machine); !ending {
		return err
	}
	return denyf("%s %s is kept until the deletion hooks of Machine %s have passed: see its condition %s",
		object.GetKind(), object.GetName(), machine.Name, runtimev1.LifecycleHooksPassedCondition)
}
