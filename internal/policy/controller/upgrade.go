package controller

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

const (
	// pendingHooksAnnotation is where upstream Cluster API lists the After hooks that it has yet to call for a Cluster.
	pendingHooksAnnotation = "runtime.cluster.x-k8s.io/pending-hooks"
	// upgradingLabel is on a control plane for as long as our manager has hooks to call for its upgrade.
	upgradingLabel = "sdk.runtime.cluster.x-k8s.io/upgrading"
)

// controlPlane has the fields of Cluster API's contract that say how far an upgrade is.
type controlPlane struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     versioned         `json:"spec"`
	Status   struct {
		Version  string      `json:"version"`
		Versions []versioned `json:"versions"`
	} `json:"status"`
}

type versioned struct {
	Version string `json:"version"`
}

// readUpgrade leaves out what it cannot read.
func (r *runReconciler) readUpgrade(ctx context.Context, object *unstructured.Unstructured) (decision.Upgrade, error) {
	cluster := &clusterv1.Cluster{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, cluster); err != nil {
		return decision.Upgrade{}, err
	}
	plane, err := r.readControlPlane(ctx, cluster)
	if err != nil {
		if plane = (controlPlane{}); client.IgnoreNotFound(err) != nil {
			klog.FromContext(ctx).Error(err, "Failed to read the control plane, so an upgrade that is skipped or called off keeps its slot")
		}
	}
	upgrade := decision.Upgrade{
		Version: plane.Spec.Version, ControlPlaneVersion: plane.Spec.Version,
		Rejected: meta.IsStatusConditionTrue(cluster.Status.Conditions, runtimev1.UpgradeRejectedCondition),
		HooksPending: metav1.HasLabel(plane.Metadata, upgradingLabel) ||
			slices.Contains(strings.Split(cluster.Annotations[pendingHooksAnnotation], ","), hookcall.AfterClusterUpgrade),
	}
	if cluster.Spec.Topology.IsDefined() {
		upgrade.Version = cluster.Spec.Topology.Version
	}
	for _, running := range append(plane.Status.Versions, versioned{plane.Status.Version}) {
		if running.Version != "" {
			upgrade.RunningVersions = append(upgrade.RunningVersions, running.Version)
		}
	}
	return upgrade, nil
}

func (r *runReconciler) readControlPlane(ctx context.Context, cluster *clusterv1.Cluster) (plane controlPlane, err error) {
	ref := cluster.Spec.ControlPlaneRef
	if !ref.IsDefined() {
		return plane, nil
	}
	mapping, err := r.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: ref.APIGroup, Kind: ref.Kind})
	if err != nil {
		return plane, err
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: ref.Name}, object); err != nil {
		return plane, err
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &plane)
	return plane, err
}
