package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

const (
	// kindsPoll is how soon a newly installed control plane provider is noticed.
	kindsPoll    = 5 * time.Second
	clusterIndex = "cluster"
)

// planeTracker watches the control planes that carry our state, of whatever kind.
// It goes by that state and not by a Cluster's reference, so that it also finds a hold whose Cluster is gone.
type planeTracker struct {
	api     rest.Interface
	dynamic dynamic.Interface

	mu      sync.Mutex
	watches map[objects.Kind]planeWatch
}

type planeWatch struct {
	planes toolscache.Indexer
	stop   context.CancelFunc
}

// planeKey names a control plane.
type planeKey struct {
	kind schema.GroupVersionKind
	client.ObjectKey
}

func newPlaneTracker(mgr manager.Manager) (*planeTracker, error) {
	api, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	dyn, err := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	return &planeTracker{api: api.RESTClient(), dynamic: dyn, watches: map[objects.Kind]planeWatch{}}, err
}

func (t *planeTracker) start(ctx context.Context, q queue) error {
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		kinds, err := objects.ControlPlaneKinds(ctx, t.api)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot list the kinds of control plane")
			return
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		maps.DeleteFunc(t.watches, func(kind objects.Kind, w planeWatch) bool {
			gone := !slices.Contains(kinds, kind)
			if gone {
				w.stop()
			}
			return gone
		})
		for _, kind := range kinds {
			if _, watched := t.watches[kind]; !watched {
				t.watches[kind] = t.watch(ctx, kind, q)
			}
		}
	}, kindsPoll)
	return nil
}

func (t *planeTracker) watch(ctx context.Context, kind objects.Kind, q queue) planeWatch {
	resource := t.dynamic.Resource(kind.GroupVersion().WithResource(kind.Resource))
	informer := toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = objects.UpgradeLabel
			return resource.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = objects.UpgradeLabel
			return resource.Watch(ctx, options)
		},
	}, &unstructured.Unstructured{}, 0, toolscache.Indexers{clusterIndex: func(object any) ([]string, error) {
		return []string{ownerOf(object.(*unstructured.Unstructured)).String()}, nil
	}})
	enqueue := func(object any) {
		if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if plane, ok := object.(*unstructured.Unstructured); ok {
			q.Add(reconcile.Request{NamespacedName: ownerOf(plane)})
		}
	}
	// This fails only for an informer that has stopped.
	_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: enqueue, DeleteFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) },
	})
	ctx, stop := context.WithCancel(ctx)
	go informer.RunWithContext(ctx)
	return planeWatch{planes: informer.GetIndexer(), stop: stop}
}

// ownerOf returns the Cluster that a control plane's state names. With no state, any key will do to get it cleaned up.
func ownerOf(plane *unstructured.Unstructured) client.ObjectKey {
	key := client.ObjectKeyFromObject(plane)
	if view, _ := objects.ReadControlPlane(plane); view.State.Cluster != "" {
		key.Name = view.State.Cluster
	}
	return key
}

// of returns the control planes whose state names a Cluster.
func (t *planeTracker) of(cluster client.ObjectKey) []planeKey {
	t.mu.Lock()
	defer t.mu.Unlock()
	var keys []planeKey
	for kind, w := range t.watches {
		planes, _ := w.planes.ByIndex(clusterIndex, cluster.String()) // the index exists
		for _, plane := range planes {
			keys = append(keys, planeKey{kind.GroupVersionKind, client.ObjectKeyFromObject(plane.(*unstructured.Unstructured))})
		}
	}
	return keys
}
