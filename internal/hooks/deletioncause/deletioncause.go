// Package deletioncause tells why a Machine is being deleted, for the requests of its deletion hooks.
package deletioncause

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
)

// Of returns the cause. above is the Machine's Cluster and namespace: the namespace controller may get to a Machine before its Cluster.
func Of(machine *clusterv1.Machine, above ...metav1.Object) sdkhooks.DeletionCause {
	for _, object := range above {
		if object.GetDeletionTimestamp() != nil {
			return sdkhooks.DeletionCauseClusterDeletion
		}
	}
	if wasRemediated(machine) {
		return sdkhooks.DeletionCauseRemediation
	}
	return sdkhooks.DeletionCauseOther
}

// wasRemediated also looks at the health check, because nothing clears the other two conditions when a Machine recovers.
func wasRemediated(machine *clusterv1.Machine) bool {
	conditions := machine.Status.Conditions
	health := meta.FindStatusCondition(conditions, clusterv1.MachineHealthCheckSucceededCondition)
	return health != nil && health.Status == metav1.ConditionFalse && !machine.DeletionTimestamp.Before(&health.LastTransitionTime) &&
		(meta.IsStatusConditionFalse(conditions, clusterv1.MachineOwnerRemediatedCondition) ||
			meta.IsStatusConditionFalse(conditions, clusterv1.MachineExternallyRemediatedCondition))
}
