// Package calls builds the requests of lifecycle hooks and sends them, for the controller and for the webhooks.
package calls

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// Group returns the API group of a hook.
func Group(hook plan.Hook) string {
	if hook == plan.AfterClusterDelete || slices.Contains(plan.MachineHooks, hook) {
		return sdkhooks.GroupVersion.Group
	}
	return hooks.Group
}

// Handled returns those of the hooks for which a handler selects an object, or may do so once its extension has been discovered.
// For the hooks in served, such a handler is known.
func Handled(registry *runtimeregistry.Registry, among []plan.Hook, object, namespace metav1.Object) (handled, served plan.HookSet) {
	for _, hook := range among {
		extensions, err := gate.Selecting(registry, Group(hook), string(hook), object, namespace)
		if err != nil || len(extensions) > 0 {
			handled |= plan.SetOf(hook)
		}
		isForHook := func(h runtimeregistry.Handler) bool {
			return h.Hook.Group == Group(hook) && strings.EqualFold(h.Hook.Hook, string(hook))
		}
		if slices.ContainsFunc(extensions, func(e *runtimeregistry.Entry) bool { return slices.ContainsFunc(e.Handlers, isForHook) }) {
			served |= plan.SetOf(hook)
		}
	}
	return handled, served
}

// OperationID returns the operationID of an operation on a Cluster or a Machine.
func OperationID(object metav1.Object, op plan.Operation) string {
	return hooksv1.OperationID(object.GetUID(), string(op.Hook), op.Versions()...)
}

// Call asks every handler of an operation's hook. It does not change or keep cluster and world.
func Call(ctx context.Context, rc *runtimeclient.Client, cluster *clusterv1.Cluster, world plan.World, op plan.Operation) ([]gate.Answer, error) {
	sent := hooksv1.ClusterForRequest(cluster)
	id := OperationID(cluster, op)

	// The steps that are still to come. A plain Cluster goes to its new version in one.
	step := []hooksv1.UpgradeStep{{Version: op.To}}
	var workersStep []hooksv1.UpgradeStep
	if plan.WorkersFollow(world, op.To) {
		workersStep = step
	}

	switch op.Hook {
	case plan.BeforeClusterCreate:
		return gate.CallEach(ctx, rc, cluster, hooksv1.BeforeClusterCreate, &hooksv1.BeforeClusterCreateRequest{Cluster: sent, OperationID: id})
	case plan.AfterControlPlaneInitialized:
		return gate.CallEach(ctx, rc, cluster, hooksv1.AfterControlPlaneInitialized, &hooksv1.AfterControlPlaneInitializedRequest{Cluster: sent, OperationID: id})
	case plan.BeforeClusterUpgrade:
		return gate.CallEach(ctx, rc, cluster, hooksv1.BeforeClusterUpgrade, &hooksv1.BeforeClusterUpgradeRequest{
			Cluster: sent, OperationID: id, FromKubernetesVersion: op.From, ToKubernetesVersion: op.To, ControlPlaneUpgrades: step, WorkersUpgrades: workersStep,
		})
	case plan.BeforeControlPlaneUpgrade:
		return gate.CallEach(ctx, rc, cluster, hooksv1.BeforeControlPlaneUpgrade, &hooksv1.BeforeControlPlaneUpgradeRequest{
			Cluster: sent, OperationID: id, FromKubernetesVersion: op.From, ToKubernetesVersion: op.To, ControlPlaneUpgrades: step, WorkersUpgrades: workersStep,
		})
	case plan.AfterControlPlaneUpgrade:
		return gate.CallEach(ctx, rc, cluster, hooksv1.AfterControlPlaneUpgrade, &hooksv1.AfterControlPlaneUpgradeRequest{
			Cluster: sent, OperationID: id, KubernetesVersion: op.To, WorkersUpgrades: workersStep,
		})
	case plan.BeforeWorkersUpgrade:
		return gate.CallEach(ctx, rc, cluster, hooksv1.BeforeWorkersUpgrade, &hooksv1.BeforeWorkersUpgradeRequest{
			Cluster: sent, OperationID: id, FromKubernetesVersion: op.From, ToKubernetesVersion: op.To, WorkersUpgrades: step,
		})
	case plan.AfterWorkersUpgrade:
		return gate.CallEach(ctx, rc, cluster, hooksv1.AfterWorkersUpgrade, &hooksv1.AfterWorkersUpgradeRequest{Cluster: sent, OperationID: id, KubernetesVersion: op.To})
	case plan.AfterClusterUpgrade:
		return gate.CallEach(ctx, rc, cluster, hooksv1.AfterClusterUpgrade, &hooksv1.AfterClusterUpgradeRequest{Cluster: sent, OperationID: id, KubernetesVersion: op.To})
	case plan.BeforeClusterDelete:
		return gate.CallEach(ctx, rc, cluster, hooksv1.BeforeClusterDelete, &hooksv1.BeforeClusterDeleteRequest{Cluster: sent, OperationID: id})
	case plan.AfterClusterDelete:
		return gate.CallEach(ctx, rc, cluster, sdkhooks.AfterClusterDelete, &sdkhooks.AfterClusterDeleteRequest{Cluster: sent, OperationID: id})
	}
	return nil, fmt.Errorf("%q is not a hook of Clusters", op.Hook)
}
