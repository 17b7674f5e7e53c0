package objects

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	referenceField = "spec.references"
	// kindPoll is how often a manager looks whether Cluster API has been installed.
	kindPoll = 500 * time.Millisecond
)

// ClusterIndex finds the Clusters that refer to a control plane or an infrastructure object. It runs on every replica.
type ClusterIndex struct {
	mgr   manager.Manager
	ready chan struct{}
}

// NewClusterIndex returns an index that has to be added to mgr.
func NewClusterIndex(mgr manager.Manager) *ClusterIndex {
	return &ClusterIndex{mgr: mgr, ready: make(chan struct{})}
}

// NeedLeaderElection is false, because the webhooks use the index.
func (*ClusterIndex) NeedLeaderElection() bool { return false }

// Ready is closed once the API server serves Clusters and they are cached.
func (i *ClusterIndex) Ready() <-chan struct{} { return i.ready }

// Start fills the index, from the moment that the API server serves Clusters.
func (i *ClusterIndex) Start(ctx context.Context) error {
	kind, logged := clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind), false
	err := wait.PollUntilContextCancel(ctx, kindPoll, true, func(context.Context) (bool, error) {
		_, unserved := i.mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if unserved != nil && !logged {
			logged = true
			i.mgr.GetLogger().Info("Lifecycle hooks start once the API server serves Clusters", "cause", unserved.Error())
		}
		return unserved == nil, nil
	})
	if err == nil {
		err = i.mgr.GetFieldIndexer().IndexField(ctx, &clusterv1.Cluster{}, referenceField, func(object client.Object) []string {
			spec := object.(*clusterv1.Cluster).Spec
			return []string{referenceKey(spec.ControlPlaneRef), referenceKey(spec.InfrastructureRef)}
		})
	}
	if err == nil && i.mgr.GetCache().WaitForCacheSync(ctx) {
		close(i.ready)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the manager is stopping
	}
	return err
}

func referenceKey(reference clusterv1.ContractVersionedObjectReference) string {
	return reference.APIGroup + "/" + reference.Kind + "/" + reference.Name
}

// Referring returns the names of the Clusters that have this reference. Until the index is ready, it lists them.
func (i *ClusterIndex) Referring(ctx context.Context, namespace string, reference clusterv1.ContractVersionedObjectReference) ([]string, error) {
	var clusters clusterv1.ClusterList
	var err error
	select {
	case <-i.ready:
		err = i.mgr.GetCache().List(ctx, &clusters, client.InNamespace(namespace), client.MatchingFields{referenceField: referenceKey(reference)}, client.UnsafeDisableDeepCopy)
	default:
		err = i.mgr.GetAPIReader().List(ctx, &clusters, client.InNamespace(namespace))
	}
	var names []string
	for _, cluster := range clusters.Items {
		if Refers(&cluster, reference) {
			names = append(names, cluster.Name)
		}
	}
	return names, err
}

// Refers reports whether this is the reference to a Cluster's control plane or infrastructure.
func Refers(cluster *clusterv1.Cluster, reference clusterv1.ContractVersionedObjectReference) bool {
	return cluster.Spec.ControlPlaneRef == reference || cluster.Spec.InfrastructureRef == reference
}
