package patches_test

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
)

func ExampleGenerate() {
	// A provider's own type works too.
	type machineTemplate struct {
		Spec struct {
			Template struct {
				Spec struct {
					CustomImage string `json:"customImage,omitempty"`
				} `json:"spec"`
			} `json:"template"`
		} `json:"spec"`
	}
	kind := schema.FromAPIVersionAndKind("infrastructure.cluster.x-k8s.io/v1beta2", "DockerMachineTemplate")
	setImage := patches.For(kind, func(_ context.Context, template *machineTemplate, item patches.Item) error {
		if workers := item.Builtins.MachineDeployment; workers != nil {
			template.Spec.Template.Spec.CustomImage = "kindest/node:" + workers.Version
		}
		return nil
	})

	request := &hooksv1.GeneratePatchesRequest{Items: []hooksv1.GeneratePatchesRequestItem{{
		UID: "1",
		Object: runtime.RawExtension{Raw: []byte(`{"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
			"kind": "DockerMachineTemplate", "spec": {"template": {"spec": {"bootstrapTimeout": "5m"}}}}`)},
		Variables: []hooksv1.Variable{{Name: "builtin", Value: apiextensionsv1.JSON{Raw: []byte(`{"machineDeployment": {"version": "v1.33.0"}}`)}}},
	}}}
	response := &hooksv1.GeneratePatchesResponse{}
	if err := patches.Generate(context.Background(), request, response, setImage); err != nil {
		panic(err)
	}
	fmt.Println(string(response.Items[0].Patch))
	// Output: [{"op":"add","path":"/spec/template/spec/customImage","value":"kindest/node:v1.33.0"}]
}

func ExampleGet() {
	variables, err := patches.MergeVariables([]hooksv1.Variable{{Name: "zones", Value: apiextensionsv1.JSON{Raw: []byte(`["a", "b"]`)}}}, nil)
	if err != nil {
		panic(err)
	}
	fmt.Println(patches.Get[[]string](variables, "zones"))
	fmt.Println(patches.Get[string](variables, "region"))
	// Output:
	// [a b] true <nil>
	//  false <nil>
}
