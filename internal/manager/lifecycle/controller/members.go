package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

const (
	// kindsPoll is how soon a newly installed provider is noticed.
	kindsPoll = 15 * time.Second
	// maxSyncWait keeps one provider whose objects cannot be listed from delaying the start for long.
	maxSyncWait  = 15 * time.Second
	clusterIndex = "cluster"
)

// member is what the cache keeps of a control plane, a group of workers or a Machine.
type member struct {
	// PartialObjectMetadata has the kind, name, UID and resource version.
	metav1.PartialObjectMetadata
	// cluster is empty for a control plane that has none of our marks.
	cluster string
	// Either part or machine is set.
	part    *plan.Part
	machine *plan.Machine
	damage  error
	// object is set for a Machine, and must not be changed. While no hook can be called for it, it has only metadata, provider ID and our condition.
	object *clusterv1.Machine
}

func newMember(object *unstructured.Unstructured) *member {
	m := &member{cluster: objects.ClusterNameOf(object)}
	m.SetGroupVersionKind(object.GroupVersionKind())
	m.ObjectMeta = metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion()}
	label := object.GetLabels()[clusterv1.ClusterNameLabel]
	if m.cluster != label {
		m.cluster = "" // objects.LoadMembers would not find it
	}
	if object.GroupVersionKind() == objects.MachineKind {
		m.machine, m.object = new(objects.ReadMachine(object)), compact(object)
		return m
	}
	part, damage := objects.ReadPart(object)
	if m.part, m.damage = &part, damage; part.IsMarked() {
		// If nothing names a Cluster, any key will do to get the part cleaned up.
		m.cluster = cmp.Or(part.State.Cluster, m.cluster, label, m.Name)
	}
	return m
}

func compact(object *unstructured.Unstructured) *clusterv1.Machine {
	machine, _ := objects.ToMachine(object) // the CRD has validated it
	if machine.ManagedFields = nil; machine.DeletionTimestamp != nil || machine.Spec.ProviderID == "" || objects.ReadHookedMachine(machine).Due() != "" {
		return machine
	}
	small := &clusterv1.Machine{ObjectMeta: machine.ObjectMeta, Spec: clusterv1.MachineSpec{ProviderID: machine.Spec.ProviderID}}
	small.OwnerReferences = nil
	if condition := objects.Condition(machine); condition != nil {
		small.Status.Conditions = []metav1.Condition{*condition}
	}
	return small
}

func (m *member) reference() clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: m.GroupVersionKind().Group, Kind: m.Kind, Name: m.Name}
}

// memberCache watches control planes of every kind, workers and Machines, so that a Cluster that waits costs no API request.
type memberCache struct {
	groups   objects.Groups
	clusters *objects.ClusterIndex
	api      rest.Interface
	dynamic  dynamic.Interface
	// machineQueue gets each Machine that changes. It must be set before Start.
	machineQueue queue

	mu      sync.RWMutex
	watches map[schema.GroupKind]memberWatch
}

type memberWatch struct {
	kind     objects.Kind
	informer toolscache.SharedIndexInformer
	stop     context.CancelFunc
}

func newMemberCache(mgr manager.Manager, options Options) (*memberCache, error) {
	api, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	dyn, err := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	return &memberCache{
		groups: options.Filter.Groups, clusters: options.Clusters, api: api.RESTClient(), dynamic: dyn, watches: map[schema.GroupKind]memberWatch{},
	}, err
}

// Start makes the cache a source of reconciles for Clusters. It returns once the kinds that are installed now have been listed.
func (c *memberCache) Start(ctx context.Context, q queue) error {
	synced := c.watchServedKinds(ctx, q)
	go func() {
		_ = wait.PollUntilContextCancel(ctx, kindsPoll, false, func(ctx context.Context) (bool, error) {
			c.watchServedKinds(ctx, q)
			return false, nil
		})
	}()
	limited, cancel := context.WithTimeout(ctx, maxSyncWait)
	defer cancel()
	toolscache.WaitForCacheSync(limited.Done(), synced...) // an informer logs why it has not synced
	return nil
}

// watchServedKinds starts and stops informers, and returns the HasSynced of those that it started.
func (c *memberCache) watchServedKinds(ctx context.Context, q queue) (synced []toolscache.InformerSynced) {
	kinds, err := c.groups.ServedKinds(ctx, c.api)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell which providers are installed")
	} else {
		maps.DeleteFunc(c.watches, func(_ schema.GroupKind, w memberWatch) bool {
			gone := !slices.Contains(kinds, w.kind)
			if gone {
				w.stop()
			}
			return gone
		})
	}
	for _, kind := range kinds {
		if _, watched := c.watches[kind.GroupKind()]; !watched {
			w := c.watch(ctx, kind, q)
			c.watches[kind.GroupKind()], synced = w, append(synced, w.informer.HasSynced)
		}
	}
	return synced
}

func (c *memberCache) watch(ctx context.Context, kind objects.Kind, q queue) memberWatch {
	ctx, stop := context.WithCancel(ctx)
	informer := dynamicinformer.NewFilteredDynamicInformer(c.dynamic, kind.GroupVersionResource(), metav1.NamespaceAll, 0, toolscache.Indexers{
		toolscache.NamespaceIndex: toolscache.MetaNamespaceIndexFunc,
		clusterIndex: func(object any) ([]string, error) {
			m := object.(*member)
			return []string{m.Namespace + "/" + m.cluster}, nil
		},
	}, nil).Informer()
	enqueue := func(object any) {
		if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if m, ok := object.(*member); ok {
			if m.object != nil {
				c.machineQueue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(m)})
			}
			for _, name := range c.clustersOf(ctx, m) {
				q.Add(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: m.Namespace, Name: name}})
			}
		}
	}
	// These fail only for an informer that has started.
	_ = informer.SetTransform(func(object any) (any, error) {
		if full, ok := object.(*unstructured.Unstructured); ok {
			return newMember(full), nil
		}
		return object, nil
	})
	_, _ = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: enqueue, DeleteFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) },
	})
	go informer.RunWithContext(ctx)
	return memberWatch{kind: kind, informer: informer, stop: stop}
}

func (c *memberCache) clustersOf(ctx context.Context, m *member) []string {
	var names []string
	if m.part != nil && m.part.Role == plan.ControlPlane {
		names, _ = c.clusters.Referring(ctx, m.Namespace, m.reference()) // reading a cache fails only when the manager stops
	}
	if m.cluster != "" {
		names = append(names, m.cluster)
	}
	return names
}

// find returns the parts or the Machines under an index, in name order. They must not be changed.
func (c *memberCache) find(machines bool, index, value string) []*member {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var found []*member
	for _, w := range c.watches {
		if machines == (w.kind.GroupVersionKind == objects.MachineKind) {
			items, _ := w.informer.GetIndexer().ByIndex(index, value) // the index exists
			for _, item := range items {
				found = append(found, item.(*member))
			}
		}
	}
	slices.SortFunc(found, func(a, b *member) int {
		return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
	})
	return found
}

// partsOf returns the control plane and the workers of a Cluster, which may be nil if it does not exist.
// orphans are the parts whose state names the Cluster although they are not its own.
func (c *memberCache) partsOf(key client.ObjectKey, cluster *clusterv1.Cluster) (parts, orphans []*member) {
	if cluster != nil {
		if plane := c.controlPlaneOf(cluster); plane != nil {
			parts = append(parts, plane)
		}
	}
	for _, m := range c.find(false, clusterIndex, key.String()) {
		switch {
		case cluster != nil && m.part.Role != plan.ControlPlane:
			parts = append(parts, m)
		case m.part.IsMarked() && (cluster == nil || cluster.Spec.ControlPlaneRef != m.reference()):
			orphans = append(orphans, m)
		}
	}
	return parts, orphans
}

func (c *memberCache) controlPlaneOf(cluster *clusterv1.Cluster) *member {
	reference := cluster.Spec.ControlPlaneRef
	if !c.groups.HasControlPlane(reference.GroupKind()) {
		return nil
	}
	return c.get(reference.GroupKind(), client.ObjectKey{Namespace: cluster.Namespace, Name: reference.Name})
}

// get returns a member that must not be changed, or nil.
func (c *memberCache) get(kind schema.GroupKind, key client.ObjectKey) *member {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if w, watched := c.watches[kind]; watched {
		if item, exists, _ := w.informer.GetIndexer().GetByKey(key.String()); exists {
			return item.(*member)
		}
	}
	return nil
}

func (c *memberCache) machinesOf(cluster client.ObjectKey) []plan.Machine {
	var machines []plan.Machine
	for _, m := range c.find(true, clusterIndex, cluster.String()) {
		machines = append(machines, *m.machine)
	}
	return machines
}

// markedIn returns the parts in a namespace that have our marks.
func (c *memberCache) markedIn(namespace string) []*member {
	return slices.DeleteFunc(c.find(false, toolscache.NamespaceIndex, namespace), func(m *member) bool { return !m.part.IsMarked() })
}
