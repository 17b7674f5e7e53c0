package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

const (
	// statusInterval takes the place of a watch on Clusters, which would rewrite every policy for each new one.
	statusInterval    = 30 * time.Second
	maxConditionBytes = 4 << 10
	// namedClusters is how many Clusters a message names for each cause.
	namedClusters = 3
)

// statusReconciler writes the status of a policy.
type statusReconciler struct{ Options }

func (r *statusReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	stored := &policyv1.HookPolicy{}
	if err := r.Cache.Get(ctx, request.NamespacedName, stored); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	policy, updated := r.Policies.Compile(stored), stored.DeepCopy()
	selected, uncovered, err := r.countClusters(ctx, policy)
	if err != nil {
		return reconcile.Result{}, err
	}
	updated.Status.SelectedClusters = &selected
	setCondition(updated, policyv1.ValidCondition, "Compiled", "Invalid", describeErrors(policy))
	setCondition(updated, policyv1.ClustersCoveredCondition, "AllCovered", "HooksNotCalled", describeUncovered(uncovered))
	if !equality.Semantic.DeepEqual(stored.Status, updated.Status) {
		if err := r.Client.Status().Patch(ctx, updated, client.MergeFrom(stored)); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	return reconcile.Result{RequeueAfter: statusInterval}, nil
}

// setCondition sets a condition that is False if there is a problem.
func setCondition(policy *policyv1.HookPolicy, conditionType, trueReason, falseReason, problem string) {
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: trueReason, ObservedGeneration: policy.Generation}
	if problem != "" {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, falseReason, safetext.Clean(problem, maxConditionBytes)
	}
	meta.SetStatusCondition(&policy.Status.Conditions, condition)
}

func describeErrors(policy *decision.Policy) string {
	if len(policy.Errors) == 0 {
		return ""
	}
	return policy.Errors.ToAggregate().Error()
}

// countClusters returns how many Clusters a policy selects, and the names of those that it is not asked about, by cause.
func (r *statusReconciler) countClusters(ctx context.Context, policy *decision.Policy) (selected int32, uncovered map[string][]string, err error) {
	callers, err := r.readCoverage(ctx, policy)
	if err != nil {
		return 0, nil, err
	}
	clusters := &clusterv1.ClusterList{}
	if err := r.Cache.List(ctx, clusters, client.UnsafeDisableDeepCopy); err != nil {
		return 0, nil, err
	}
	uncovered = map[string][]string{}
	for i := range clusters.Items {
		cluster, namespace := &clusters.Items[i], &corev1.Namespace{}
		if err := r.Cache.Get(ctx, client.ObjectKey{Name: cluster.Namespace}, namespace, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return 0, nil, err
		}
		if !policy.Selects(namespace.Labels, cluster.Labels) {
			continue
		}
		selected++
		if cause := callers.whyNotCalled(namespace, cluster); cause != "" {
			uncovered[cause] = append(uncovered[cause], cluster.Namespace+"/"+cluster.Name)
		}
	}
	return selected, uncovered, nil
}

func describeUncovered(uncovered map[string][]string) string {
	var sentences []string
	for _, cause := range slices.Sorted(maps.Keys(uncovered)) {
		names := uncovered[cause]
		if slices.Sort(names); len(names) > namedClusters {
			names = append(names[:namedClusters], fmt.Sprintf("%d more", len(names)-namedClusters))
		}
		sentences = append(sentences, fmt.Sprintf("The policy is not asked about %s: %s.", strings.Join(names, ", "), cause))
	}
	return strings.Join(sentences, " ")
}

func (r *statusReconciler) allPolicies(ctx context.Context, _ client.Object) []reconcile.Request {
	policies := &policyv1.HookPolicyList{}
	if err := r.Cache.List(ctx, policies, client.UnsafeDisableDeepCopy); err != nil {
		klog.FromContext(ctx).Error(err, "Failed to list HookPolicies")
	}
	requests := make([]reconcile.Request, len(policies.Items))
	for i := range policies.Items {
		requests[i].Name = policies.Items[i].Name
	}
	return requests
}
