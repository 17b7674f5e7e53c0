package controller

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/report"
)

// releaseOrphan releases a part whose state names the observed Cluster, if no hook can come for it any more.
// If the Cluster is only missing, the part stays held: a restore creates Clusters last.
func (r *clusterReconciler) releaseOrphan(ctx context.Context, o *observation, cached *member) error {
	object, err := objects.Get(ctx, r.Client, cached.GroupVersionKind(), client.ObjectKeyFromObject(cached))
	if err != nil || object == nil || newMember(object).cluster != o.key.Name {
		return err
	}
	namespace := objects.NewNamespace()
	if err := r.Client.Get(ctx, client.ObjectKey{Name: o.key.Namespace}, namespace); err != nil {
		return fmt.Errorf("reading the namespace: %w", err)
	}

	part, _ := objects.ReadPart(object) // releasing it also removes damaged state
	var why string
	switch {
	case part.Moving: // it is on its way out, and its copy must not find it running
		return nil
	case part.Deleting:
		why = "it is being deleted"
	case !objects.OptedIn(namespace):
		why = "its namespace gets no lifecycle hooks"
	case o.cluster == nil, r.Filter.Scope(o.cluster, true) == plan.Foreign:
		return nil
	default:
		why = fmt.Sprintf("Cluster %s does not refer to it", o.key.Name)
	}
	if err := objects.StorePart(ctx, r.Client, object, plan.ReleasePart(part)); err != nil {
		return client.IgnoreNotFound(err)
	}
	report.Record(r.Events, object, report.Released(part.State.Held, nil, fmt.Sprintf("The upgrade hooks of %s were dropped, because %s", part, why)))
	return nil
}
