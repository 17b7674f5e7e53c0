// Package controller calls lifecycle hooks for Clusters. It observes, lets the machine decide, and carries out each step.
package controller

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

const (
	// startPoll is how often the controller looks whether it can start.
	startPoll = 500 * time.Millisecond
	// maxAPIRetry bounds the wait after the API server refused a write: a hold must not outlive its cause for long.
	maxAPIRetry = 30 * time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Options configures the controller.
type Options struct {
	Filter objects.Filter
	// Extensions selects the ExtensionConfigs that the registry of Hooks is filled from.
	Extensions labels.Selector
	// Client must not read from a cache.
	Client      client.Client
	Hooks       *runtimeclient.Client
	Concurrency int
	Registerer  prometheus.Registerer
}

// Setup has mgr's leader run the controller, from the moment that the API server serves Clusters.
func Setup(mgr manager.Manager, options Options) error {
	planes, err := newPlaneTracker(mgr)
	if err != nil {
		return err
	}
	r := &reconciler{
		Options:  options,
		cache:    mgr.GetCache(),
		recorder: mgr.GetEventRecorder("runtime-sdk-lifecycle"),
		planes:   planes,
		verdicts: newVerdicts(),
	}
	return errors.Join(
		options.Registerer.Register(r.verdicts),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			if !r.awaitStart(ctx, mgr) {
				return nil
			}
			return r.run(ctx, mgr)
		})),
	)
}

func (r *reconciler) awaitStart(ctx context.Context, mgr manager.Manager) bool {
	kind, told := clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind), false
	return wait.PollUntilContextCancel(ctx, startPoll, true, func(context.Context) (bool, error) {
		_, unserved := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if unserved != nil && !told {
			told = true
			mgr.GetLogger().Info("Lifecycle hooks start once the API server serves Clusters", "cause", unserved.Error())
		}
		_, unloaded := r.Hooks.Registry().Snapshot()
		return unserved == nil && unloaded == nil, nil
	}) == nil
}

func (r *reconciler) run(ctx context.Context, mgr manager.Manager) error {
	c, err := controller.NewUnmanaged("lifecycle", controller.Options{
		Reconciler:              r,
		Logger:                  mgr.GetLogger(),
		MaxConcurrentReconciles: r.Concurrency,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, maxAPIRetry),
		SkipNameValidation:      ptr.To(true),
		// In controller-runtime v0.24 it can deadlock when a busy controller stops.
		UsePriorityQueue: ptr.To(false),
	})
	if err != nil {
		return err
	}
	if err := errors.Join(
		c.Watch(source.Kind(mgr.GetCache(), &clusterv1.Cluster{}, &handler.TypedEnqueueRequestForObject[*clusterv1.Cluster]{})),
		c.Watch(source.Kind(mgr.GetCache(), objects.NewNamespace(), handler.TypedEnqueueRequestsFromMapFunc(r.clustersIn),
			predicate.TypedLabelChangedPredicate[*metav1.PartialObjectMetadata]{})),
		c.Watch(source.Func(r.planes.start)),
		c.Watch(source.Func(r.watchRegistry)),
	); err != nil {
		return err
	}
	return c.Start(ctx)
}

func (r *reconciler) clustersIn(ctx context.Context, namespace *metav1.PartialObjectMetadata) []reconcile.Request {
	var clusters clusterv1.ClusterList
	if err := r.cache.List(ctx, &clusters, client.InNamespace(namespace.Name), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the Clusters of a namespace", "namespace", namespace.Name)
	}
	requests := make([]reconcile.Request, len(clusters.Items))
	for i := range clusters.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&clusters.Items[i])
	}
	return requests
}

// watchRegistry gives held Clusters another look when an extension comes, goes or changes.
func (r *reconciler) watchRegistry(ctx context.Context, q queue) error {
	changed := make(chan struct{}, 1)
	r.Hooks.Registry().OnChange(func(string) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
				for _, key := range r.verdicts.keys() {
					q.Add(reconcile.Request{NamespacedName: key})
				}
			}
		}
	}()
	return nil
}
