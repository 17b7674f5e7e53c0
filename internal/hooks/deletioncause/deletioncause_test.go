package deletioncause

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
)

func TestOf(t *testing.T) {
	deleted := metav1.Unix(100, 0)
	since := func(seconds int64, kind string, status metav1.ConditionStatus) metav1.Condition {
		return metav1.Condition{Type: kind, Status: status, LastTransitionTime: metav1.Unix(deleted.Unix()+seconds, 0)}
	}
	const health = clusterv1.MachineHealthCheckSucceededCondition
	byOwner, external := since(-9, clusterv1.MachineOwnerRemediatedCondition, "False"), since(-9, clusterv1.MachineExternallyRemediatedCondition, "False")
	for name, tc := range map[string]struct {
		conditions []metav1.Condition
		want       sdkhooks.DeletionCause
	}{
		"no health check":                {nil, sdkhooks.DeletionCauseOther},
		"replaced by its owner":          {[]metav1.Condition{since(0, health, "False"), byOwner}, sdkhooks.DeletionCauseRemediation},
		"deleted by an external remedy":  {[]metav1.Condition{since(-9, health, "False"), external}, sdkhooks.DeletionCauseRemediation},
		"repaired earlier":               {[]metav1.Condition{since(-5, health, "True"), external}, sdkhooks.DeletionCauseOther},
		"unhealthy only since the drain": {[]metav1.Condition{since(5, health, "False"), external}, sdkhooks.DeletionCauseOther},
	} {
		machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &deleted}, Status: clusterv1.MachineStatus{Conditions: tc.conditions}}
		NewWithT(t).Expect(Of(machine, &clusterv1.Cluster{}, &metav1.ObjectMeta{})).To(Equal(tc.want), name)
		NewWithT(t).Expect(Of(machine, &clusterv1.Cluster{}, &machine.ObjectMeta)).To(Equal(sdkhooks.DeletionCauseClusterDeletion), name)
	}
}
