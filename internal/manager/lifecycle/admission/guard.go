package admission

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// maxNamesBytes keeps a denial readable: other controllers copy it into their conditions.
const maxNamesBytes = 512

// admitDeletion keeps the parts of a Cluster until BeforeClusterDelete has passed. A finalizer alone holds
// nothing, and a pause loses to the garbage collector and to the deletion of a namespace.
func (w *Webhooks) admitDeletion(ctx context.Context, req admission.Request) (admission.Response, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(req.OldObject.Raw); err != nil {
		return admission.Response{}, err
	}
	return admission.Allowed(""), w.guard(ctx, req, object)
}

func (w *Webhooks) guard(ctx context.Context, req admission.Request, object *unstructured.Unstructured) error {
	cluster, err := w.clusterOf(ctx, object)
	if err != nil || cluster == nil || !w.Filter.Manages(cluster) {
		return err
	}
	view, _ := objects.ReadCluster(cluster) // damaged state has not passed anything
	isCore := objects.Refers(cluster, objects.ReferenceTo(object))
	switch {
	case view.Moving, view.NeverProvisioned():
		return nil
	case !plan.GuardsParts(view):
		return w.guardOrderIfHandled(ctx, cluster, object)
	case objects.IsMoving(object):
		// We do not see who annotated this object, so the one who deletes it needs the permission.
		return w.require(ctx, req, verbMove, "delete an object that has the annotation "+objects.MoveAnnotation)
	case !view.Deleting && !isCore:
		// Machines come and go while a Cluster lives.
		if ending, err := w.isEnding(ctx, cluster); !ending {
			return err
		}
	}

	who := w.handlersOf(ctx, hooksv1.BeforeClusterDelete, cluster)
	if who == "" {
		return w.guardOrderIfHandled(ctx, cluster, object)
	}
	advice := "see its condition " + runtimev1.LifecycleHooksPassedCondition
	if !view.Deleting {
		advice = "delete the Cluster first, which calls the hook"
	}
	return denyf("%s %s is kept until BeforeClusterDelete has passed for Cluster %s (%s): %s", object.GetKind(), object.GetName(), cluster.Name, who, advice)
}

// isEnding reports whether an object or its namespace is being deleted.
func (w *Webhooks) isEnding(ctx context.Context, object metav1.Object) (bool, error) {
	if object.GetDeletionTimestamp() != nil {
		return true, nil
	}
	namespace := objects.NewNamespace()
	err := w.Client.Get(ctx, client.ObjectKey{Name: object.GetNamespace()}, namespace)
	return namespace.DeletionTimestamp != nil, err
}

// handlersOf names the handlers of a hook, or says why they are not known. It is empty if there are none.
func (w *Webhooks) handlersOf(ctx context.Context, hook runtimecatalog.Hook, cluster *clusterv1.Cluster) string {
	handlers, err := w.Hooks.GetAllExtensions(ctx, hook, cluster)
	if err == nil && len(handlers) == 0 {
		// The registry may not have a new or edited ExtensionConfig yet.
		if err = w.RegistryCheck.Wait(ctx); err == nil {
			handlers, err = w.Hooks.GetAllExtensions(ctx, hook, cluster)
		}
	}
	if err != nil {
		handlers = []string{err.Error()}
	}
	return safetext.Cut(strings.Join(handlers, ", "), maxNamesBytes)
}

// guardOrderIfHandled is guardOrder for a Cluster that has a handler for either of its deletion hooks.
func (w *Webhooks) guardOrderIfHandled(ctx context.Context, cluster *clusterv1.Cluster, object *unstructured.Unstructured) error {
	err := w.guardOrder(ctx, cluster, object)
	if err != nil && w.handlersOf(ctx, hooksv1.BeforeClusterDelete, cluster) == "" && w.handlersOf(ctx, sdkhooks.AfterClusterDelete, cluster) == "" {
		return nil
	}
	return err
}

// guardOrder keeps upstream's order of teardown: workers, control plane, infrastructure. The namespace controller and
// the garbage collector would delete them all at once, and a provider cannot remove a Machine whose infrastructure is gone.
func (w *Webhooks) guardOrder(ctx context.Context, cluster *clusterv1.Cluster, object *unstructured.Unstructured) error {
	reference := objects.ReferenceTo(object)
	if !objects.Refers(cluster, reference) || object.GetDeletionTimestamp() != nil {
		return nil
	}
	if ending, err := w.isEnding(ctx, cluster); !ending {
		return err
	}
	machines, err := objects.MachinesOf(ctx, w.Client, cluster)
	i := slices.IndexFunc(machines, func(m plan.Machine) bool {
		// Upstream leaves a control plane's Machines to the control plane, so a stray one goes only after its Cluster.
		isStray := m.Standalone && !m.Deleting && cluster.Spec.ControlPlaneRef.IsDefined()
		return !m.InControlPlane() || reference != cluster.Spec.ControlPlaneRef && !isStray
	})
	if err != nil || i < 0 {
		return err
	}
	return denyf("%s %s is kept until Machine %s of Cluster %s is gone, because deleting the Machine needs it", object.GetKind(), object.GetName(), machines[i].Name, cluster.Name)
}
