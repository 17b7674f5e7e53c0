package inplace_test

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/inplace"
)

// machine returns the objects of a Machine with a version, whose infrastructure has a spec.
func machine(version, spec string) hooksv1.MachineObjects {
	return hooksv1.MachineObjects{
		Machine:               clusterv1.Machine{Spec: clusterv1.MachineSpec{Version: version}},
		InfrastructureMachine: runtime.RawExtension{Raw: []byte(`{"apiVersion": "example.com/v1", "kind": "VirtualMachine", "spec": ` + spec + `}`)},
	}
}

func ExampleCanUpdateMachine() {
	// A provider's own type works too.
	type virtualMachineSpec struct {
		Memory string `json:"memory,omitempty"`
	}
	resize := inplace.For(schema.FromAPIVersionAndKind("example.com/v1", "VirtualMachine"),
		func(_ context.Context, current, desired *virtualMachineSpec) error {
			current.Memory = desired.Memory
			return nil
		})

	request := &hooksv1.CanUpdateMachineRequest{
		Current: machine("v1.34.0", `{"memory": "4Gi", "disk": "20Gi"}`),
		Desired: machine("v1.34.0", `{"memory": "8Gi", "disk": "20Gi"}`),
	}
	response := &hooksv1.CanUpdateMachineResponse{}
	if err := inplace.CanUpdateMachine(context.Background(), request, response, resize); err != nil {
		panic(err)
	}
	fmt.Println(string(response.InfrastructureMachinePatch.Patch))
	// Output: [{"op":"replace","path":"/spec/memory","value":"8Gi"}]
}

func ExampleCanUpdateMachineSet() {
	upgrade := inplace.For(clusterv1.GroupVersion.WithKind("Machine"), func(_ context.Context, current, desired *clusterv1.MachineSpec) error {
		current.Version = desired.Version
		return nil
	})

	request, response := &hooksv1.CanUpdateMachineSetRequest{}, &hooksv1.CanUpdateMachineSetResponse{}
	request.Current.MachineSet.Spec.Template.Spec.Version = "v1.34.0"
	request.Desired.MachineSet.Spec.Template.Spec.Version = "v1.34.1"
	if err := inplace.CanUpdateMachineSet(context.Background(), request, response, upgrade); err != nil {
		panic(err)
	}
	comparison, err := inplace.CompareMachineSet(request, response)
	fmt.Println(comparison.InPlace(), err)
	// Output: true <nil>
}

func ExampleCompareMachine() {
	request := &hooksv1.CanUpdateMachineRequest{Current: machine("v1.33.0", `{"memory": "4Gi"}`), Desired: machine("v1.34.0", `{"memory": "8Gi"}`)}
	response := &hooksv1.CanUpdateMachineResponse{
		InfrastructureMachinePatch: hooksv1.Patch{PatchType: hooksv1.JSONMergePatchType, Patch: []byte(`{"spec": {"memory": "8Gi"}}`)},
	}
	comparison, err := inplace.CompareMachine(request, response)
	if err != nil {
		panic(err)
	}
	fmt.Println("in place:", comparison.InPlace())
	for _, object := range comparison.Objects {
		fmt.Println(object.Field, object.Differences)
	}
	// Output:
	// in place: false
	// machine [/spec/version]
	// infrastructureMachine []
}
