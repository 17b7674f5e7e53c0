package admission

import (
	"context"
	"encoding/json"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

func (w *Webhooks) admitCluster(ctx context.Context, req admission.Request) (admission.Response, error) {
	cluster, old := &clusterv1.Cluster{}, &clusterv1.Cluster{}
	if err := json.Unmarshal(req.Object.Raw, cluster); err != nil {
		// The schema is checked after us, so a typing mistake arrives here first.
		return admission.Response{}, denyf("this is not a valid Cluster: %v", err)
	}
	wasManaged := false
	if req.Operation == admissionv1.Update {
		if err := json.Unmarshal(req.OldObject.Raw, old); err != nil {
			return admission.Response{}, err
		}
		if wasManaged = w.Filter.Manages(old); !wasManaged {
			old = &clusterv1.Cluster{} // nothing that it carries has been checked by us
		}
	}
	if !wasManaged && !w.Filter.Manages(cluster) {
		return admission.Allowed(""), nil
	}
	if err := w.checkAnnotations(ctx, req, old, cluster); err != nil {
		return admission.Response{}, err
	}

	var view machine.Cluster
	var warnings []string
	var err error
	if req.Operation == admissionv1.Create {
		view, warnings, err = w.create(ctx, req, cluster)
	} else {
		view, warnings, err = w.update(ctx, req, old, cluster)
	}
	if err != nil {
		return admission.Response{}, err
	}
	warnings = append(warnings, uncovered(old, cluster)...)
	return patched(req, func(object *unstructured.Unstructured) { objects.WriteCluster(object, view) }, warnings...)
}

func (w *Webhooks) checkAnnotations(ctx context.Context, req admission.Request, old, cluster *clusterv1.Cluster) error {
	if skip, set := cluster.Annotations[objects.SkipAnnotation]; set && skip != old.Annotations[objects.SkipAnnotation] && objects.ParseHook(skip) == "" {
		return denyf("the annotation %s is %.64q, and must be one of %v", objects.SkipAnnotation, skip, machine.Hooks)
	}
	if err := w.requireFor(ctx, req, verbSkip, objects.SkipAnnotation, old, cluster); err != nil {
		return err
	}
	return w.requireFor(ctx, req, verbMove, objects.MoveAnnotation, old, cluster)
}

func (w *Webhooks) create(ctx context.Context, req admission.Request, cluster *clusterv1.Cluster) (machine.Cluster, []string, error) {
	view, damage := objects.ReadCluster(cluster)
	// clusterctl creates its copy paused and provisioned, with the original's finalizers. One from a bootstrap cluster has only stock's.
	hasLived := (view.Finalizer || view.StockFinalizer) && cluster.Spec.ControlPlaneEndpoint.IsValid()
	if damage == nil && hasLived && view.Paused == machine.PausedTrue && !view.State.CreateHeld {
		moved, err := w.may(ctx, req, verbMove)
		if err != nil || moved {
			view.Finalizer = true
			return view, []string{"this Cluster was moved or restored, so BeforeClusterCreate is not called"}, err
		}
	}
	return machine.AdmitNewCluster(view), nil, nil
}

func (w *Webhooks) update(ctx context.Context, req admission.Request, old, cluster *clusterv1.Cluster) (machine.Cluster, []string, error) {
	before, err := objects.ReadCluster(old)
	if err != nil {
		return machine.Cluster{}, nil, denial(err.Error())
	}
	written, _ := objects.ReadCluster(cluster) // whatever state it claims is replaced
	view := machine.AdmitCluster(before, written, before.State.CreateHeld && asksForPause(req, old, cluster))

	leaves := !w.Filter.Manages(cluster)
	if leaves && machine.IsHeld(before) {
		return view, nil, denyf("a lifecycle hook holds this Cluster, so it cannot gain a topology or change its watch filter now: see its condition %s", objects.ConditionType)
	}
	if leaves || cluster.Spec.ControlPlaneRef != old.Spec.ControlPlaneRef {
		if err := w.checkNoUpgradeHold(ctx, old); err != nil {
			return view, nil, err
		}
	}
	if err := w.checkReferences(ctx, req, old, cluster); err != nil {
		return view, nil, err
	}
	if leaves {
		return machine.ReleaseCluster(view), nil, nil
	}

	var warnings []string
	if view.State.UserPaused != before.State.UserPaused {
		outcome := "unpaused"
		if view.State.UserPaused == machine.PausedTrue {
			outcome = "paused, as you asked"
		}
		warnings = append(warnings, "BeforeClusterCreate keeps spec.paused true for now; once it passes, the Cluster is left "+outcome)
	}
	return view, warnings, nil
}

func (w *Webhooks) checkNoUpgradeHold(ctx context.Context, cluster *clusterv1.Cluster) error {
	plane, err := objects.GetControlPlane(ctx, w.Client, w.Client.RESTMapper(), cluster)
	if err != nil || plane == nil {
		return err
	}
	if view, _ := objects.ReadControlPlane(plane); view.State.Held.Exists() {
		return denyf("%s holds this Cluster's upgrade, so it cannot gain a topology or change its control plane or watch filter now: wait, or revert the version", view.State.Held.Hook)
	}
	return nil
}

// checkReferences asks for a permission to point a Cluster away from a part that is up. The part would be
// free to be upgraded or deleted with no hook, and its provider would go along, as that follows the owner.
func (w *Webhooks) checkReferences(ctx context.Context, req admission.Request, old, cluster *clusterv1.Cluster) error {
	drops := func(was, is clusterv1.ContractVersionedObjectReference, up *bool) bool {
		return was.IsDefined() && is != was && ptr.Deref(up, false)
	}
	switch status := old.Status.Initialization; {
	case drops(old.Spec.ControlPlaneRef, cluster.Spec.ControlPlaneRef, status.ControlPlaneInitialized):
		return w.require(ctx, req, verbSkip, "changing spec.controlPlaneRef")
	case drops(old.Spec.InfrastructureRef, cluster.Spec.InfrastructureRef, status.InfrastructureProvisioned):
		return w.require(ctx, req, verbSkip, "changing spec.infrastructureRef")
	}
	return nil
}

// uncovered warns of a new reference to an object that our webhooks never see.
func uncovered(old, cluster *clusterv1.Cluster) []string {
	var warnings []string
	check := func(field string, was, is clusterv1.ContractVersionedObjectReference, group, loss string) {
		if is != was && is.IsDefined() && is.APIGroup != group {
			warnings = append(warnings, fmt.Sprintf("spec.%s is outside the API group %s, so lifecycle hooks cannot hold its %s", field, group, loss))
		}
	}
	check("controlPlaneRef", old.Spec.ControlPlaneRef, cluster.Spec.ControlPlaneRef, objects.ControlPlaneGroup, "upgrade or deletion")
	check("infrastructureRef", old.Spec.InfrastructureRef, cluster.Spec.InfrastructureRef, objects.InfrastructureGroup, "deletion")
	return warnings
}
