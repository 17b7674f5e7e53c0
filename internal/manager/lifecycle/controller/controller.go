// Package controller has the controllers that call the hooks of Clusters and of Machines. Each observes, lets package plan
// decide, and carries out the step.
package controller

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	"github.com/capi-runtime/runtime-sdk/internal/kube/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/kube/throttle"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/audit"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
)

const (
	// startPoll is how often the controller looks whether it can start.
	startPoll = 500 * time.Millisecond
	// maxAPIRetry bounds the wait after the API server refused a write: a hold must not outlive its cause for long.
	maxAPIRetry = 30 * time.Second
	// conflictRetry is short: the verdict is remembered, so another try costs no call.
	conflictRetry = 20 * time.Millisecond
	// registryRetry is the wait after a registry check has failed.
	registryRetry = 2 * time.Second
)

// The names of the controllers, as logs and metrics show them.
const (
	clusterController = "lifecycle"
	machineController = "machine-lifecycle"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Options configures the controllers.
type Options struct {
	Filter objects.Filter
	// Client must not read from a cache.
	Client        client.Client
	Clusters      *objects.ClusterIndex
	Hooks         *runtimeclient.Client
	RegistryCheck *gate.RegistryCheck
	Scheduler     *gate.Scheduler
	Events        *kubeevents.Sender
	Auditor       *audit.Auditor
	Concurrency   int
	Registerer    prometheus.Registerer
}

// reconciler reconciles one kind of object. Both methods return when to look again.
type reconciler interface {
	// reconcileFromCache returns false if the object needs reconcileLive.
	reconcileFromCache(context.Context, client.ObjectKey) (done bool, again time.Duration, err error)
	reconcileLive(context.Context, client.ObjectKey) (again time.Duration, err error)
}

// Setup has mgr's leader run the controllers, from the moment that the API server serves Clusters.
func Setup(mgr manager.Manager, options Options) error {
	members, err := newMemberCache(mgr, options)
	if err != nil {
		return err
	}
	machines := &machineReconciler{newHolder(options, mgr.GetCache(), members)}
	clusters := &clusterReconciler{holder: newHolder(options, mgr.GetCache(), members)}
	clusters.holds = newHoldMetrics(clusters.gate, machines.gate)
	return errors.Join(
		options.Registerer.Register(clusters.holds),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			if !options.awaitStart(ctx) {
				return nil
			}
			// One watch of Machines serves both controllers, so the second one's queue has to exist before the first starts.
			clusterQueue, machineQueue := newQueue(clusterController), newQueue(machineController)
			members.machineQueue = machineQueue
			running, ctx := errgroup.WithContext(ctx)
			running.Go(func() error {
				return options.run(ctx, mgr, clusterController, clusters, clusterQueue, clusters.gate, namespaceLabels(mgr, clusters.clustersIn),
					members, source.Kind(mgr.GetCache(), &clusterv1.Cluster{}, &handler.TypedEnqueueRequestForObject[*clusterv1.Cluster]{}))
			})
			running.Go(func() error {
				return options.run(ctx, mgr, machineController, machines, machineQueue, machines.gate, namespaceLabels(mgr, machines.machinesIn),
					source.Func(machines.watchRegistry))
			})
			return running.Wait()
		})),
	)
}

func (o Options) awaitStart(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-o.Clusters.Ready():
	}
	return wait.PollUntilContextCancel(ctx, startPoll, true, func(context.Context) (bool, error) {
		_, unloaded := o.Hooks.Registry().Snapshot()
		return unloaded == nil, nil
	}) == nil
}

func newQueue(name string) queue {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, maxAPIRetry)
	return throttle.NewWorkQueue(name, limiter, func(req reconcile.Request) string { return req.Namespace })
}

func namespaceLabels(mgr manager.Manager, objectsIn handler.TypedMapFunc[*metav1.PartialObjectMetadata, reconcile.Request]) source.Source {
	return source.Kind(mgr.GetCache(), objects.NewNamespace(), handler.TypedEnqueueRequestsFromMapFunc(objectsIn),
		predicate.TypedLabelChangedPredicate[*metav1.PartialObjectMetadata]{})
}

// run runs one controller until ctx ends.
func (o Options) run(ctx context.Context, mgr manager.Manager, name string, r reconciler, q queue, sources ...source.Source) error {
	c, err := controller.NewUnmanaged(name, controller.Options{
		Reconciler: reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			return reconcileWith(ctx, r, req.NamespacedName)
		}),
		Logger:                  mgr.GetLogger(),
		MaxConcurrentReconciles: o.Concurrency,
		SkipNameValidation:      ptr.To(true),
		NewQueue:                func(string, workqueue.TypedRateLimiter[reconcile.Request]) queue { return q },
	})
	if err != nil {
		return err
	}
	for _, s := range sources {
		if err := c.Watch(s); err != nil {
			return err
		}
	}
	return c.Start(ctx)
}

func reconcileWith(ctx context.Context, r reconciler, key client.ObjectKey) (reconcile.Result, error) {
	done, again, err := r.reconcileFromCache(ctx, key)
	if !done {
		again, err = r.reconcileLive(ctx, key)
	}
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: conflictRetry}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (r *clusterReconciler) clustersIn(ctx context.Context, namespace *metav1.PartialObjectMetadata) []reconcile.Request {
	var clusters clusterv1.ClusterList
	if err := r.cache.List(ctx, &clusters, client.InNamespace(namespace.Name), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the Clusters of a namespace", "namespace", namespace.Name)
	}
	var requests []reconcile.Request
	add := func(name string) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace.Name, Name: name}})
	}
	for i := range clusters.Items {
		add(clusters.Items[i].Name)
	}
	for _, part := range r.members.markedIn(namespace.Name) {
		add(part.cluster) // which may be missing
	}
	return requests
}
