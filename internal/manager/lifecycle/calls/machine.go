package calls

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/deletioncause"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// CallForMachine asks every handler of a hook that selects the Machine. It does not change or keep its arguments.
func CallForMachine(ctx context.Context, rc *runtimeclient.Client, hook plan.Hook, machine *clusterv1.Machine, cluster *clusterv1.Cluster, namespace metav1.Object) ([]gate.Answer, error) {
	id, sentCluster, sent := OperationID(machine, plan.Operation{Hook: hook}), hooksv1.ClusterForRequest(cluster), *machine.DeepCopy()
	sent.SetGroupVersionKind(objects.MachineKind)
	sent.ManagedFields = nil
	delete(sent.Annotations, corev1.LastAppliedConfigAnnotation)

	switch cause := deletioncause.Of(machine, cluster, namespace); hook {
	case plan.BeforeMachineCreate:
		return gate.CallEach(ctx, rc, machine, sdkhooks.BeforeMachineCreate, &sdkhooks.BeforeMachineCreateRequest{OperationID: id, Cluster: sentCluster, Machine: sent})
	case plan.BeforeMachineDrain:
		return gate.CallEach(ctx, rc, machine, sdkhooks.BeforeMachineDrain, &sdkhooks.BeforeMachineDrainRequest{OperationID: id, Cluster: sentCluster, Machine: sent, Cause: cause})
	case plan.BeforeMachineTerminate:
		return gate.CallEach(ctx, rc, machine, sdkhooks.BeforeMachineTerminate, &sdkhooks.BeforeMachineTerminateRequest{OperationID: id, Cluster: sentCluster, Machine: sent, Cause: cause})
	}
	return nil, fmt.Errorf("%q is not a hook of Machines", hook)
}
