package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
)

const (
	quotaSetting = "maxClustersPerNamespace"
	// settleSeconds covers the second of a creationTimestamp, within which a Cluster that sorts earlier may yet appear.
	settleSeconds = 2
)

// enforceQuota lets Clusters through in the order of their creation. That needs no state, so replicas agree,
// and Clusters that wait do not hold each other up.
func (m *management) enforceQuota(ctx context.Context, req *v1alpha2.BeforeClusterCreateRequest, resp *v1alpha2.BeforeClusterCreateResponse) error {
	setting, enforced := req.Settings[quotaSetting]
	if !enforced {
		return nil
	}
	quota, err := strconv.Atoi(setting)
	if err != nil || quota < 0 {
		return fmt.Errorf("the setting %s is %q, and must be a number from 0 up", quotaSetting, setting)
	}
	if m == nil {
		return fmt.Errorf("the setting %s needs the API server: start the extension with --configmap", quotaSetting)
	}
	cluster := &req.Cluster
	if time.Since(cluster.CreationTimestamp.Time) < settleSeconds*time.Second {
		resp.RetryAfterSeconds, resp.Reason, resp.Message = settleSeconds, "CountingClusters", "waiting to count the Clusters that were created with this one"
		return nil
	}
	clusters, err := m.metadata.Resource(clusterv1.GroupVersion.WithResource("clusters")).Namespace(cluster.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("counting Clusters: %w", err)
	}
	ahead := 0
	for _, other := range clusters.Items {
		// A Cluster from a file has no timestamp, and would be the newest.
		isOlder := cluster.CreationTimestamp.IsZero() ||
			cmp.Or(other.CreationTimestamp.Compare(cluster.CreationTimestamp.Time), cmp.Compare(other.Name, cluster.Name)) < 0
		if isOlder && other.Name != cluster.Name {
			ahead++
		}
	}
	if ahead >= quota {
		resp.RetryAfterSeconds, resp.Reason = 10, "QuotaExceeded"
		resp.Message = fmt.Sprintf("namespace %s has reached its quota of Clusters, which is %d", cluster.Namespace, quota)
	}
	return nil
}
