package objects

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// Filter says which Clusters and Machines a manager looks after. Its webhooks and its controller share one.
type Filter struct {
	// Follow leaves Clusters with a topology to upstream Cluster API.
	Follow bool
	// WatchFilter is the value that the label cluster.x-k8s.io/watch-filter must have, if it is not empty.
	WatchFilter string
	// Groups has the API groups whose control planes are held.
	Groups Groups
}

// Scope returns the scope of a Cluster, given whether its namespace has opted in.
func (f Filter) Scope(cluster *clusterv1.Cluster, optedIn bool) plan.Scope {
	switch {
	case !optedIn:
		return plan.Unmanaged
	case f.isForeign(cluster):
		return plan.Foreign
	case f.Follow && cluster.Spec.Topology.IsDefined():
		return plan.Unmanaged
	}
	return plan.Managed
}

// MachineScope is Scope for a Machine. Upstream has no hooks for Machines, so a topology makes no difference.
func (f Filter) MachineScope(machine metav1.Object, optedIn bool) plan.Scope {
	switch {
	case !optedIn:
		return plan.Unmanaged
	case f.isForeign(machine):
		return plan.Foreign
	}
	return plan.Managed
}

func (f Filter) isForeign(object metav1.Object) bool {
	return f.WatchFilter != "" && object.GetLabels()[clusterv1.WatchLabel] != f.WatchFilter
}

// Manages is Scope for webhooks, which the API server calls only for namespaces that opted in.
func (f Filter) Manages(cluster *clusterv1.Cluster) bool {
	return f.Scope(cluster, true) == plan.Managed
}

// NewNamespace returns an object to read a namespace's metadata into.
func NewNamespace() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
}

// NewNamespaceList is NewNamespace for a list.
func NewNamespaceList() *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NamespaceList"}}
}

// OptedIn reports whether a namespace has our label.
func OptedIn(namespace metav1.Object) bool {
	return namespace.GetLabels()[runtimev1.LifecycleHooksLabel] == runtimev1.LifecycleHooksEnabled
}

// ReadCluster returns the view of a Cluster. If its state is damaged, the view has none and the error is a *DamagedError.
func ReadCluster(cluster *clusterv1.Cluster) (plan.Cluster, error) {
	view := plan.Cluster{
		Name:              cluster.Name,
		Restored:          cluster.Annotations[RestoredAnnotation] != "",
		Finalizer:         slices.Contains(cluster.Finalizers, runtimev1.LifecycleHooksFinalizer),
		LastFinalizer:     slices.Contains(cluster.Finalizers, runtimev1.AfterClusterDeleteFinalizer),
		UpstreamFinalizer: slices.Contains(cluster.Finalizers, clusterv1.ClusterFinalizer),
		Skip:              readSkip(cluster, plan.ClusterHooks),
		BlockMove:         readOwner(cluster, BlockMoveAnnotation, deleteHold),
		// Without a controlPlaneRef, upstream sets only the condition.
		Initialized: ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false) ||
			meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ClusterControlPlaneInitializedCondition),
		HasEndpoint:      cluster.Spec.ControlPlaneEndpoint.IsValid(),
		Deleting:         cluster.DeletionTimestamp != nil,
		Moving:           IsMoving(cluster),
		UpgradeBlockedBy: strings.Join(upgradeBlockers(cluster), ", "),
	}
	if paused := cluster.Spec.Paused; paused != nil {
		view.Paused = plan.Paused(strconv.FormatBool(*paused))
	}
	var err error
	view.State, view.Stored, err = readState(cluster, func(plan.ClusterState) error { return nil })
	return view, err
}

// readSkip ignores a malformed annotation, which can only date from before the namespace opted in.
func readSkip(object metav1.Object, known []plan.Hook) plan.HookSet {
	hooks, _ := plan.ParseHooks(object.GetAnnotations()[runtimev1.SkipHookAnnotation], known)
	return hooks
}

func writeSkip(object metav1.Object, known []plan.Hook, hooks plan.HookSet) {
	if hooks != readSkip(object, known) {
		setAnnotation(object, runtimev1.SkipHookAnnotation, hooks.String())
	}
	if hooks == 0 {
		setAnnotation(object, runtimev1.SkippedByAnnotation, "")
	}
}

// maxUserBytes is ample for a service account or an email address.
const maxUserBytes = 512

// RecordSkipper keeps the annotation that names who set skip-hook true, whatever user has written to it.
func RecordSkipper(old, object metav1.Object, user string) {
	skip := object.GetAnnotations()[runtimev1.SkipHookAnnotation]
	if skip == old.GetAnnotations()[runtimev1.SkipHookAnnotation] {
		user = Skipper(old)
	}
	setAnnotation(object, runtimev1.SkippedByAnnotation, valueIf(skip != "", safetext.Cut(user, maxUserBytes)))
}

// Skipper returns who set skip-hook, or nothing if that was before the namespace opted in.
func Skipper(object metav1.Object) string {
	return object.GetAnnotations()[runtimev1.SkippedByAnnotation]
}

func upgradeBlockers(cluster *clusterv1.Cluster) []string {
	var keys []string
	for key := range cluster.Annotations {
		if strings.HasPrefix(key, clusterv1.BeforeClusterUpgradeHookAnnotationPrefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// WriteCluster makes a Cluster match view. It works on unstructured content, so fields that we do not know survive.
func WriteCluster(cluster *unstructured.Unstructured, view plan.Cluster) {
	writeState(cluster, view.State, view.Stored)
	setAnnotation(cluster, RestoredAnnotation, valueIf(view.Restored, "true"))
	writeOwner(cluster, BlockMoveAnnotation, deleteHold, view.BlockMove)
	writeSkip(cluster, plan.ClusterHooks, view.Skip)
	setFinalizer(cluster, runtimev1.LifecycleHooksFinalizer, view.Finalizer)
	setFinalizer(cluster, runtimev1.AfterClusterDeleteFinalizer, view.LastFinalizer)
	setFinalizer(cluster, clusterv1.ClusterFinalizer, view.UpstreamFinalizer)

	spec, _ := cluster.Object["spec"].(map[string]any)
	_, hasPaused := spec["paused"]
	if view.Paused != plan.PausedAbsent || hasPaused && len(spec) == 1 { // the CRD refuses an empty spec
		_ = unstructured.SetNestedField(cluster.Object, view.Paused == plan.PausedTrue, "spec", "paused")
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

// ReferenceTo returns what a Cluster's spec has to say to refer to object.
func ReferenceTo(object *unstructured.Unstructured) clusterv1.ContractVersionedObjectReference {
	kind := object.GroupVersionKind()
	return clusterv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: object.GetName()}
}
