package admission

import (
	"context"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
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
	if err := w.checkPermissions(ctx, req, old, cluster); err != nil {
		return admission.Response{}, err
	}

	var view plan.Cluster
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
	if gaps := w.Filter.Groups.Unheld(cluster); !slices.Equal(gaps, w.Filter.Groups.Unheld(old)) {
		warnings = append(warnings, gaps...)
	}
	return patched(req, func(object *unstructured.Unstructured) {
		objects.RecordSkipper(old, object, req.UserInfo.Username)
		objects.WriteCluster(object, view)
	}, warnings...)
}

func (w *Webhooks) checkPermissions(ctx context.Context, req admission.Request, old, cluster *clusterv1.Cluster) error {
	if err := w.checkSkip(ctx, req, plan.ClusterHooks, old, cluster); err != nil {
		return err
	}
	// Pausing the Cluster is the first write of a move. Any later denial would leave the move half done.
	if req.Operation == admissionv1.Update && isPausedByClusterctl(old, cluster) {
		if err := w.require(ctx, req, verbMove, "run clusterctl move"); err != nil {
			return err
		}
	}
	return w.requireFor(ctx, req, verbMove, objects.MoveAnnotation, old, cluster)
}

func (w *Webhooks) create(ctx context.Context, req admission.Request, cluster *clusterv1.Cluster) (plan.Cluster, []string, error) {
	written, damage := objects.ReadCluster(cluster)
	if !plan.HasLived(written) {
		return plan.AdmitNewCluster(written, false), nil, nil
	}
	mayMove, err := w.may(ctx, req, verbMove)
	view, warning := plan.AdmitNewCluster(written, mayMove && damage == nil), "this Cluster was moved or restored, so BeforeClusterCreate is not called"
	if view.State.CreateHeld {
		warning = "this Cluster was moved or restored, and is paused until BeforeClusterCreate passes; that is skipped only for a user who can move lifecyclehooks"
	}
	return view, []string{warning}, err
}

func (w *Webhooks) update(ctx context.Context, req admission.Request, old, cluster *clusterv1.Cluster) (plan.Cluster, []string, error) {
	before, err := objects.ReadCluster(old)
	if err != nil {
		return plan.Cluster{}, nil, denial(err.Error())
	}
	written, _ := objects.ReadCluster(cluster) // whatever state it claims is replaced
	view := plan.AdmitCluster(before, written, before.State.CreateHeld && asksForPause(req, old, cluster))

	leaves := !w.Filter.Manages(cluster)
	if leaves && plan.HeldBy(before) != "" {
		return view, nil, denyf("a lifecycle hook holds this Cluster, so it cannot gain a topology or change its watch filter now: see its condition %s", runtimev1.LifecycleHooksPassedCondition)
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
		return plan.ReleaseCluster(view), nil, nil
	}

	var warnings []string
	if view.State.UserPaused != before.State.UserPaused {
		outcome := "unpaused"
		if view.State.UserPaused == plan.PausedTrue {
			outcome = "paused, as you asked"
		}
		warnings = append(warnings, "BeforeClusterCreate keeps spec.paused true for now; once it passes, the Cluster is left "+outcome)
	}
	return view, warnings, nil
}

// checkNoUpgradeHold keeps a Cluster from leaving a held part behind.
func (w *Webhooks) checkNoUpgradeHold(ctx context.Context, cluster *clusterv1.Cluster) error {
	members, err := w.Filter.Groups.LoadMembers(ctx, w.Client, cluster)
	if i := slices.IndexFunc(members.Parts, plan.Part.IsHeld); i >= 0 {
		return denyf("%s holds this Cluster's upgrade, so it cannot gain a topology or change its control plane or watch filter now: wait, or set the version of %s back",
			members.Parts[i].State.Held.Hook, members.Parts[i])
	}
	return err
}

// checkReferences asks for a permission to point a Cluster away from a part that is up. The part would be
// free to be upgraded or deleted with no hook, and its provider would go along, as that follows the owner.
func (w *Webhooks) checkReferences(ctx context.Context, req admission.Request, old, cluster *clusterv1.Cluster) error {
	drops := func(was, is clusterv1.ContractVersionedObjectReference, up *bool) bool {
		return was.IsDefined() && is != was && ptr.Deref(up, false)
	}
	switch status := old.Status.Initialization; {
	case drops(old.Spec.ControlPlaneRef, cluster.Spec.ControlPlaneRef, status.ControlPlaneInitialized):
		return w.require(ctx, req, verbSkip, "change spec.controlPlaneRef")
	case drops(old.Spec.InfrastructureRef, cluster.Spec.InfrastructureRef, status.InfrastructureProvisioned):
		return w.require(ctx, req, verbSkip, "change spec.infrastructureRef")
	}
	return nil
}
