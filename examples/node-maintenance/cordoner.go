package main

import (
	"context"
	"time"

	hooksv1 "example.com/node-maintenance/hooks/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
)

const (
	// requestedAnnotation, set to "true", asks for a Node to be cordoned.
	requestedAnnotation = "maintenance.example.com/requested"
	// waitingAnnotation says which handler is blocking the cordon.
	waitingAnnotation = "maintenance.example.com/waiting-for"
)

type cordoner struct {
	client     client.Client
	extensions *runtimeclient.Client
}

func (c *cordoner) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	node := &corev1.Node{}
	if err := c.client.Get(ctx, request.NamespacedName, node); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if node.Annotations[requestedAnnotation] != "true" || node.Spec.Unschedulable {
		return ctrl.Result{}, nil
	}

	// One call reaches the handlers of every version.
	answer, err := runtimeclient.CallAll(ctx, c.extensions, hooksv1.BeforeCordon, node,
		&hooksv1.BeforeCordonRequest{NodeName: node.Name, Taints: node.Spec.Taints})
	if wait, ok := runtimeclient.RetryAfter(err); ok {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}

	patch := client.MergeFromWithOptions(node.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if answer.RetryAfterSeconds > 0 {
		node.Annotations[waitingAnnotation] = answer.Message
	} else {
		delete(node.Annotations, waitingAnnotation)
		node.Spec.Unschedulable = true
	}
	if err := c.client.Patch(ctx, node, patch); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: time.Duration(answer.RetryAfterSeconds) * time.Second}, nil
}
