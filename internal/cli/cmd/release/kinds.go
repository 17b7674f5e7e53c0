package release

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

func releasePart(object *unstructured.Unstructured) (plan.Hook, func(context.Context, client.Client) error, error) {
	part, _ := objects.ReadPart(object) // damaged state counts as a mark, and is removed
	if !part.IsMarked() {
		return "", nil, nil
	}
	return part.State.Held.Hook, func(ctx context.Context, c client.Client) error {
		return objects.StorePart(ctx, c, object, plan.ReleasePart(part))
	}, nil
}

func releaseMachine(object *unstructured.Unstructured) (plan.Hook, func(context.Context, client.Client) error, error) {
	machine, err := objects.ToMachine(object)
	view := objects.ReadHookedMachine(machine)
	if err != nil || plan.ReleaseMachine(view) == view.MachineMarks && objects.Condition(machine) == nil {
		return "", nil, err
	}
	return view.Due(), func(ctx context.Context, c client.Client) error {
		if err := objects.StoreMachine(ctx, c, machine, plan.ReleaseMachine(view)); err != nil {
			return err
		}
		return objects.RemoveConditions(ctx, c, machine, objects.ConditionTypes...)
	}, nil
}

func releaseCluster(object *unstructured.Unstructured) (plan.Hook, func(context.Context, client.Client) error, error) {
	cluster := &clusterv1.Cluster{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, cluster); err != nil {
		return "", nil, err
	}
	view, damage := objects.ReadCluster(cluster)
	if damage == nil && releasedView(view) == view && objects.Condition(cluster) == nil && objects.Rejection(cluster) == nil {
		return "", nil, nil
	}
	var hold plan.Hook
	if view.Finalizer || view.LastFinalizer || view.State.CreateHeld {
		hold = plan.HeldBy(view)
	}
	return hold, func(ctx context.Context, c client.Client) error {
		if view.MayBeRestored() {
			members, err := objects.Groups{}.LoadMembers(ctx, c, cluster)
			if err != nil {
				return err
			}
			view = plan.NoticeRestored(plan.World{Cluster: view, Parts: members.Parts, Machines: members.Machines})
		}
		if err := objects.StoreCluster(ctx, c, cluster, releasedView(view)); err != nil {
			return err
		}
		return objects.RemoveConditions(ctx, c, cluster, objects.ConditionTypes...)
	}, nil
}

func releasedView(view plan.Cluster) plan.Cluster {
	wanted := plan.ReleaseCluster(view)
	if view.Deleting && !view.NeverProvisioned() && (view.Finalizer || view.State.DeletePassed) {
		wanted.State.DeletePassed, wanted.Stored = true, view.Stored // or a running manager would go on guarding its parts
	}
	return wanted
}
