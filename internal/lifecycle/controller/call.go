package controller

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/operationid"
)

// answer is one handler's, whatever the hook.
type answer struct {
	handler string
	hooks.CommonDetails
	message           string
	retryAfterSeconds int32
	err               error
	ignored           bool
}

// call asks every handler of an operation's hook.
func call(ctx context.Context, rc *runtimeclient.Client, cluster *clusterv1.Cluster, op machine.Operation) ([]answer, error) {
	sent := forWire(cluster)
	var versions []string
	switch op.Hook {
	case machine.BeforeClusterUpgrade, machine.BeforeControlPlaneUpgrade:
		versions = []string{op.From, op.To}
	case machine.AfterControlPlaneUpgrade, machine.AfterClusterUpgrade:
		versions = []string{op.To}
	default:
	}
	id := operationid.Derive(cluster.UID, string(op.Hook), versions...)
	steps := []hooksv1.UpgradeStep{{Version: op.To}}

	switch op.Hook {
	case machine.BeforeClusterCreate:
		return each(ctx, rc, cluster, hooksv1.BeforeClusterCreate, &hooksv1.BeforeClusterCreateRequest{Cluster: sent, OperationID: id})
	case machine.AfterControlPlaneInitialized:
		return each(ctx, rc, cluster, hooksv1.AfterControlPlaneInitialized, &hooksv1.AfterControlPlaneInitializedRequest{Cluster: sent, OperationID: id})
	case machine.BeforeClusterUpgrade:
		return each(ctx, rc, cluster, hooksv1.BeforeClusterUpgrade, &hooksv1.BeforeClusterUpgradeRequest{
			Cluster: sent, OperationID: id, FromKubernetesVersion: op.From, ToKubernetesVersion: op.To, ControlPlaneUpgrades: steps,
		})
	case machine.BeforeControlPlaneUpgrade:
		return each(ctx, rc, cluster, hooksv1.BeforeControlPlaneUpgrade, &hooksv1.BeforeControlPlaneUpgradeRequest{
			Cluster: sent, OperationID: id, FromKubernetesVersion: op.From, ToKubernetesVersion: op.To, ControlPlaneUpgrades: steps,
		})
	case machine.AfterControlPlaneUpgrade:
		return each(ctx, rc, cluster, hooksv1.AfterControlPlaneUpgrade, &hooksv1.AfterControlPlaneUpgradeRequest{Cluster: sent, OperationID: id, KubernetesVersion: op.To})
	case machine.AfterClusterUpgrade:
		return each(ctx, rc, cluster, hooksv1.AfterClusterUpgrade, &hooksv1.AfterClusterUpgradeRequest{Cluster: sent, OperationID: id, KubernetesVersion: op.To})
	case machine.BeforeClusterDelete:
		return each(ctx, rc, cluster, hooksv1.BeforeClusterDelete, &hooksv1.BeforeClusterDeleteRequest{Cluster: sent, OperationID: id})
	}
	return nil, fmt.Errorf("the stored state names the unknown hook %q", op.Hook)
}

func each[Req hooks.Request, Resp hooks.DetailedResponse](ctx context.Context, rc *runtimeclient.Client, cluster *clusterv1.Cluster, hook func(Req, Resp), request Req) ([]answer, error) {
	results, err := runtimeclient.CallEach(ctx, rc, hook, cluster, request)
	answers := make([]answer, len(results))
	for i, result := range results {
		a := answer{handler: result.Handler, err: result.Err, ignored: result.Ignored}
		if result.Err == nil {
			a.CommonDetails, a.message = *result.Response.GetCommonDetails(), result.Response.GetCommonResponse().Message
			if retry, ok := hooks.Response(result.Response).(hooks.RetryResponse); ok {
				a.retryAfterSeconds = retry.GetCommonRetryResponse().RetryAfterSeconds
			}
		}
		answers[i] = a
	}
	return answers, err
}

// forWire returns the Cluster as stock sends it: without status, managed fields or the last applied manifest.
func forWire(cluster *clusterv1.Cluster) clusterv1.Cluster {
	sent := clusterv1.Cluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterKind},
		ObjectMeta: cluster.ObjectMeta,
		Spec:       cluster.Spec,
	}
	sent.ManagedFields, sent.Annotations = nil, maps.Clone(sent.Annotations)
	delete(sent.Annotations, corev1.LastAppliedConfigAnnotation)
	return sent
}
