package admission

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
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
	if err != nil || cluster == nil {
		return err
	}
	view, _ := objects.ReadCluster(cluster) // damaged state has not passed anything
	if !machine.GuardsParts(view) {
		return nil
	}
	// Machines come and go while a Cluster lives.
	if !view.Deleting && !isCore(cluster, object) {
		namespace := objects.NewNamespace()
		if err := w.Client.Get(ctx, client.ObjectKey{Name: cluster.Namespace}, namespace); err != nil || namespace.DeletionTimestamp == nil {
			return err
		}
	}
	if objects.IsMoving(object) {
		// We do not see who annotated this object, so the one who deletes it needs the permission.
		return w.require(ctx, req, verbMove, "the annotation "+objects.MoveAnnotation)
	}

	handlers, err := w.Hooks.GetAllExtensions(ctx, hooksv1.BeforeClusterDelete, cluster)
	if err == nil && len(handlers) == 0 {
		return nil
	}
	who := strings.Join(handlers, ", ")
	if err != nil {
		who = err.Error()
	}
	advice := fmt.Sprintf("see its condition %s", objects.ConditionType)
	if !view.Deleting {
		advice = "delete the Cluster first, which calls the hook"
	}
	return denyf("%s %s is kept until BeforeClusterDelete has passed for Cluster %s (%s): %s",
		object.GetKind(), object.GetName(), cluster.Name, safetext.Cut(who, maxNamesBytes), advice)
}
