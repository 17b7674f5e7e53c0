package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// settleSeconds is how long a new object waits. A creationTimestamp has whole seconds, so an object that sorts
// before this one can still be created within the same second.
const settleSeconds = 2

// quota limits the objects of one kind in each namespace, if the ExtensionConfig has its setting.
type quota struct{ setting, kinds, resource string }

var (
	clusterQuota = quota{"maxClustersPerNamespace", "Clusters", "clusters"}
	machineQuota = quota{"maxMachinesPerNamespace", "Machines", "machines"}
)

// enforceQuota lets objects through in the order of their creation. This needs no state, so all replicas agree,
// and waiting objects cannot deadlock.
func (m *management) enforceQuota(ctx context.Context, q quota, settings map[string]string, object metav1.Object, resp *hooks.CommonRetryResponse, details *hooks.CommonDetails) error {
	setting, enforced := settings[q.setting]
	if !enforced {
		return nil
	}
	limit, err := strconv.Atoi(setting)
	if err != nil || limit < 0 {
		return fmt.Errorf("the setting %s is %q, and must be a whole number that is not negative", q.setting, setting)
	}
	if m == nil {
		return fmt.Errorf("the setting %s needs the API server: start the extension with --configmap", q.setting)
	}
	created := object.GetCreationTimestamp().Time
	if time.Since(created) < settleSeconds*time.Second {
		resp.RetryAfterSeconds, details.Reason = settleSeconds, "Counting"+q.kinds
		resp.Message = fmt.Sprintf("waiting to count the %s that were created with this one", q.kinds)
		return nil
	}
	all, err := m.metadata.Resource(clusterv1.GroupVersion.WithResource(q.resource)).Namespace(object.GetNamespace()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("counting %s: %w", q.kinds, err)
	}
	ahead := 0
	for _, other := range all.Items {
		// An object from a file has no timestamp, and counts as the newest.
		isOlder := created.IsZero() || cmp.Or(other.CreationTimestamp.Compare(created), cmp.Compare(other.Name, object.GetName())) < 0
		if isOlder && other.Name != object.GetName() {
			ahead++
		}
	}
	klog.FromContext(ctx).V(2).Info("Counted the older "+q.kinds, "count", ahead, "quota", limit)
	if ahead >= limit {
		resp.RetryAfterSeconds, details.Reason = 10, "QuotaExceeded"
		resp.Message = fmt.Sprintf("namespace %s has reached its quota of %s, which is %d", object.GetNamespace(), q.kinds, limit)
	}
	return nil
}
