package objects

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// Hooked is an object that hooks are called for: a Cluster or a Machine.
type Hooked interface {
	client.Object
	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
}

// KindOf returns the kind of a Cluster, a Machine or an unstructured object. Typed objects lose theirs when they are read.
func KindOf(object client.Object) string {
	switch object.(type) {
	case *clusterv1.Cluster:
		return clusterv1.ClusterKind
	case *clusterv1.Machine:
		return MachineKind.Kind
	}
	return object.GetObjectKind().GroupVersionKind().Kind
}

// ConditionTypes are those of our conditions.
var ConditionTypes = []string{runtimev1.LifecycleHooksPassedCondition, runtimev1.UpgradeRejectedCondition}

// Condition returns the condition LifecycleHooksPassed of an object, or nil.
func Condition(object Hooked) *metav1.Condition {
	return meta.FindStatusCondition(object.GetConditions(), runtimev1.LifecycleHooksPassedCondition)
}

// Rejection returns the condition UpgradeRejected of a Cluster, or nil.
func Rejection(cluster *clusterv1.Cluster) *metav1.Condition {
	return meta.FindStatusCondition(cluster.Status.Conditions, runtimev1.UpgradeRejectedCondition)
}

// Wait is the hook and the handlers that a condition is about. The zero value means that there is no hook.
type Wait struct {
	Hook     plan.Hook
	handlers string
}

// waitTypes has, for each of ConditionTypes, the condition that stores its Wait. It is written with the same request.
var waitTypes = map[string]string{
	runtimev1.LifecycleHooksPassedCondition: runtimev1.WaitingForHookCondition,
	runtimev1.UpgradeRejectedCondition:      runtimev1.RejectedByHookCondition,
}

// NewWait returns a Wait that can be compared with ==.
func NewWait(hook plan.Hook, handlers []string) Wait { return Wait{hook, strings.Join(handlers, ",")} }

// Handlers returns those that block or fail.
func (w Wait) Handlers() []string {
	return strings.FieldsFunc(w.handlers, func(r rune) bool { return r == ',' })
}

// ReadWait returns the Wait that goes with one of ConditionTypes.
func ReadWait(conditions []metav1.Condition, conditionType string) Wait {
	if stored := meta.FindStatusCondition(conditions, waitTypes[conditionType]); stored != nil {
		return Wait{plan.Hook(stored.Reason), stored.Message}
	}
	return Wait{}
}

// Holders returns the handlers that hold a hook, according to the object's conditions.
func Holders(object Hooked, hook plan.Hook) []string {
	if wait := ReadWait(object.GetConditions(), runtimev1.LifecycleHooksPassedCondition); wait.Hook == hook {
		return wait.Handlers()
	}
	return nil
}

// StoreCondition adds or replaces a condition, its transition time included. It fails with a conflict if the object has changed.
func StoreCondition(ctx context.Context, c client.Client, object Hooked, condition metav1.Condition, wait Wait) error {
	conditions := slices.Clone(object.GetConditions())
	set := func(condition metav1.Condition) {
		if existing := meta.FindStatusCondition(conditions, condition.Type); existing != nil {
			*existing = condition
		} else {
			conditions = append(conditions, condition)
		}
	}
	set(condition)
	if condition.Type = waitTypes[condition.Type]; wait.Hook == "" {
		meta.RemoveStatusCondition(&conditions, condition.Type)
	} else {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, string(wait.Hook), wait.handlers
		set(condition)
	}
	return storeConditions(ctx, c, object, conditions)
}

// RemoveConditions is StoreCondition's opposite.
func RemoveConditions(ctx context.Context, c client.Client, object Hooked, types ...string) error {
	// If none is left, this stays nil. The CRDs refuse an empty status, and only a zero one is left out of the patch's result.
	var kept []metav1.Condition
	for _, condition := range object.GetConditions() {
		if !slices.ContainsFunc(types, func(t string) bool { return condition.Type == t || condition.Type == waitTypes[t] }) {
			kept = append(kept, condition)
		}
	}
	return storeConditions(ctx, c, object, kept)
}

func storeConditions(ctx context.Context, c client.Client, object Hooked, conditions []metav1.Condition) error {
	if equality.Semantic.DeepEqual(object.GetConditions(), conditions) {
		return nil
	}
	before := object.DeepCopyObject().(client.Object)
	object.SetConditions(conditions)
	return c.Status().Patch(ctx, object, unlessChanged(before), client.FieldOwner(FieldManager))
}
