package main

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	runtimehooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

const approvedLabel = "example.com/approved"

// ClusterReconciler labels a Cluster once every extension agrees to its creation.
type ClusterReconciler struct {
	Client        client.Client
	RuntimeClient *runtimeclient.Client
}

// Reconcile implements reconcile.Reconciler.
func (r *ClusterReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	cluster := &clusterv1.Cluster{}
	if err := r.Client.Get(ctx, req.NamespacedName, cluster); err != nil || cluster.Labels[approvedLabel] != "" {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	hookRequest := &runtimehooksv1.BeforeClusterCreateRequest{Cluster: runtimehooksv1.ClusterForRequest(cluster)}
	hookResponse := &runtimehooksv1.BeforeClusterCreateResponse{}
	err := r.RuntimeClient.CallAllExtensions(ctx, runtimehooksv1.BeforeClusterCreate, cluster, hookRequest, hookResponse)
	if wait, ok := runtimeclient.RetryAfter(err); ok {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	if hookResponse.RetryAfterSeconds > 0 {
		ctrl.LoggerFrom(ctx).Info("Blocked", "by", hookResponse.Message)
		return ctrl.Result{RequeueAfter: time.Duration(hookResponse.RetryAfterSeconds) * time.Second}, nil
	}

	patch := client.MergeFrom(cluster.DeepCopy())
	metav1.SetMetaDataLabel(&cluster.ObjectMeta, approvedLabel, "true")
	return ctrl.Result{}, r.Client.Patch(ctx, cluster, patch)
}
