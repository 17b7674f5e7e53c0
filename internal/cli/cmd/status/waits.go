package status

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// The states of a wait.
const (
	waiting  = "Waiting"
	rejected = "Rejected"
	// ended is only printed by --watch.
	ended = "Ended"
)

// The managers that can hold an object.
const (
	ours     = "runtime-sdk"
	upstream = "upstream"
)

// notReported is the reason of a hold that is stored on an object, but that no condition shows.
const notReported = "NotReported"

// wait is one reason why a Cluster or a Machine does not go on.
type wait struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     string `json:"state"`
	Manager   string `json:"manager"`
	// Hook is empty if the manager cannot tell which one is due.
	Hook     plan.Hook `json:"hook"`
	Handlers []string  `json:"handlers"`
	// Since is zero if it is not known.
	Since   metav1.Time `json:"since"`
	Reason  string      `json:"reason"`
	Message string      `json:"message"`

	// isStored is true if the wait comes from a hold, not from a condition. Reason cannot tell, because handlers choose theirs.
	isStored bool
}

// waitsOf returns the waits of a Cluster or a Machine. For a control plane or a group of workers, it returns that of its Cluster.
// The CRDs have validated what it converts.
func waitsOf(object *unstructured.Unstructured) []wait {
	base := wait{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), State: waiting, Manager: ours, Handlers: []string{}}
	switch object.GroupVersionKind() {
	case clusters.GroupVersionKind:
		cluster := &clusterv1.Cluster{}
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, cluster)
		view, _ := objects.ReadCluster(cluster) // the condition reports damaged state
		return append(base.reported(cluster.Status.Conditions), base.stored(plan.Awaited(view), cluster)...)
	case machines.GroupVersionKind:
		machine, _ := objects.ToMachine(object)
		return append(base.reported(machine.Status.Conditions), base.stored(objects.ReadHookedMachine(machine).Due(), machine)...)
	}
	part, _ := objects.ReadPart(object)
	if !part.IsHeld() {
		return nil
	}
	base.Kind, base.Name, base.Hook, base.Reason = clusterv1.ClusterKind, part.State.Cluster, part.State.Held.Hook, notReported
	base.isStored = true
	base.Message = fmt.Sprintf("%s is paused for %s. If this message stays, check that the Cluster exists and that the manager runs.", part, part.State.Held)
	return []wait{base}
}

// reported returns the waits that conditions show.
func (w wait) reported(conditions []metav1.Condition) []wait {
	var waits []wait
	add := func(c *metav1.Condition, state, manager string, cause objects.Wait) {
		w.State, w.Manager, w.Hook, w.Handlers = state, manager, cause.Hook, cause.Handlers()
		w.Since, w.Reason, w.Message = c.LastTransitionTime, c.Reason, c.Message
		waits = append(waits, w)
	}
	find := func(conditionType string, wanted metav1.ConditionStatus) *metav1.Condition {
		if c := meta.FindStatusCondition(conditions, conditionType); c != nil && c.Status == wanted {
			return c
		}
		return nil
	}
	if c := find(runtimev1.LifecycleHooksPassedCondition, metav1.ConditionFalse); c != nil {
		add(c, waiting, ours, objects.ReadWait(conditions, c.Type))
	}
	if c := find(runtimev1.UpgradeRejectedCondition, metav1.ConditionTrue); c != nil {
		add(c, rejected, ours, objects.ReadWait(conditions, c.Type))
	}
	if c := find(clusterv1.ClusterTopologyReconciledCondition, metav1.ConditionFalse); c != nil {
		if cause := upstreamWait(c.Message); cause.Hook != "" {
			add(c, waiting, upstream, cause)
		}
	}
	return waits
}

// stored returns the wait for the hook that holds an object's creation or deletion, if there is one.
func (w wait) stored(hook plan.Hook, object metav1.Object) []wait {
	if hook == "" {
		return nil
	}
	w.Hook, w.Since, w.Reason, w.isStored = hook, object.GetCreationTimestamp(), notReported, true
	if deleted := object.GetDeletionTimestamp(); deleted != nil {
		w.Since = *deleted
	}
	w.Message = fmt.Sprintf("%s has no answer yet. If this message stays, check that the manager runs.", hook)
	return []wait{w}
}
