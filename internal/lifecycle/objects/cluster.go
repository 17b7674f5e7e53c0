package objects

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
)

// Filter says which Clusters a manager looks after. Its webhooks and its controller share one.
type Filter struct {
	// Follow leaves Clusters with a topology to stock Cluster API.
	Follow bool
	// WatchFilter is the value that the label cluster.x-k8s.io/watch-filter must have, if it is not empty.
	WatchFilter string
}

// Scope returns the scope of a Cluster, given whether its namespace has opted in.
func (f Filter) Scope(cluster *clusterv1.Cluster, optedIn bool) machine.Scope {
	switch {
	case !optedIn:
		return machine.Unmanaged
	case f.WatchFilter != "" && cluster.Labels[clusterv1.WatchLabel] != f.WatchFilter:
		return machine.Foreign
	case f.Follow && cluster.Spec.Topology.IsDefined():
		return machine.Unmanaged
	}
	return machine.Managed
}

// Manages is Scope for webhooks, which the API server calls only for namespaces that opted in.
func (f Filter) Manages(cluster *clusterv1.Cluster) bool {
	return f.Scope(cluster, true) == machine.Managed
}

// NewNamespace returns an object to read a namespace's metadata into.
func NewNamespace() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
}

// OptedIn reports whether a namespace has our label.
func OptedIn(namespace metav1.Object) bool { return namespace.GetLabels()[OptInLabel] == OptInValue }

// ParseHook returns the hook of that name, in any case, or nothing.
func ParseHook(name string) machine.Hook {
	for _, hook := range machine.Hooks {
		if strings.EqualFold(string(hook), name) {
			return hook
		}
	}
	return ""
}

// ReadCluster returns the machine's view of a Cluster. If its state is damaged, the view has none and there is an error.
func ReadCluster(cluster *clusterv1.Cluster) (machine.Cluster, error) {
	state, err := readState[machine.ClusterState](cluster)
	view := machine.Cluster{
		State:          state,
		Finalizer:      slices.Contains(cluster.Finalizers, Finalizer),
		StockFinalizer: slices.Contains(cluster.Finalizers, clusterv1.ClusterFinalizer),
		Skip:           ParseHook(cluster.Annotations[SkipAnnotation]),
		Initialized:    ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false),
		Deleting:       cluster.DeletionTimestamp != nil,
		Moving:         IsMoving(cluster),
	}
	if paused := cluster.Spec.Paused; paused != nil {
		view.Paused = machine.Paused(strconv.FormatBool(*paused))
	}
	return view, err
}

// WriteCluster makes a Cluster match view. It works on unstructured content, so fields that we do not know survive.
func WriteCluster(cluster *unstructured.Unstructured, view machine.Cluster) {
	writeState(cluster, view.State)
	if view.Skip == "" && ParseHook(cluster.GetAnnotations()[SkipAnnotation]) != "" {
		setAnnotation(cluster, SkipAnnotation, "")
	}
	setFinalizer(cluster, Finalizer, view.Finalizer)
	setFinalizer(cluster, clusterv1.ClusterFinalizer, view.StockFinalizer)

	spec, _ := cluster.Object["spec"].(map[string]any)
	_, hasPaused := spec["paused"]
	if view.Paused != machine.PausedAbsent || hasPaused && len(spec) == 1 { // the CRD refuses an empty spec
		_ = unstructured.SetNestedField(cluster.Object, view.Paused == machine.PausedTrue, "spec", "paused")
	} else {
		delete(spec, "paused")
	}
}

func setFinalizer(object metav1.Object, finalizer string, present bool) {
	finalizers := object.GetFinalizers()
	switch has := slices.Contains(finalizers, finalizer); {
	case present && !has:
		object.SetFinalizers(append(finalizers, finalizer))
	case has && !present:
		object.SetFinalizers(slices.DeleteFunc(finalizers, func(f string) bool { return f == finalizer }))
	}
}

// Refers reports whether a Cluster's reference points at object.
func Refers(reference clusterv1.ContractVersionedObjectReference, object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	return reference.APIGroup == kind.Group && reference.Kind == kind.Kind && reference.Name == object.GetName()
}
