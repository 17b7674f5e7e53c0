package patches_test

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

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
	fmt.Println(patches.Get[string](variables, "zones[1]"))
	fmt.Println(patches.Get[string](variables, "proxy.http"))
	// Output:
	// [a b] true <nil>
	// b true <nil>
	//  false <nil>
}

// workersRequest has a template for each of two MachineDeployment classes.
func workersRequest() *hooksv1.GeneratePatchesRequest {
	request := &hooksv1.GeneratePatchesRequest{}
	if err := yaml.Unmarshal([]byte(`
items:
- uid: small
  holderReference: {kind: MachineDeployment}
  object: {apiVersion: example.com/v1, kind: SmallMachineTemplate}
  variables: [{name: builtin, value: {machineDeployment: {class: small}}}]
- uid: large
  holderReference: {kind: MachineDeployment}
  object: {apiVersion: example.com/v1, kind: LargeMachineTemplate}
  variables: [{name: builtin, value: {machineDeployment: {class: gpu-large}}}]
`), request); err != nil {
		panic(err)
	}
	return request
}

func ExampleForAnyKind() {
	printKind := patches.ForAnyKind(func(_ context.Context, template *unstructured.Unstructured, _ patches.Item) error {
		fmt.Println(template.GetKind())
		return nil
	})
	if err := patches.Generate(context.Background(), workersRequest(), &hooksv1.GeneratePatchesResponse{}, printKind); err != nil {
		panic(err)
	}
	// Output:
	// SmallMachineTemplate
	// LargeMachineTemplate
}

func ExampleVisitor_Select() {
	addLabel := patches.ForAnyKind(func(_ context.Context, template *unstructured.Unstructured, _ patches.Item) error {
		template.SetLabels(map[string]string{"gpu": "true"})
		return nil
	}).Select(patches.Selector{MachineDeploymentClasses: []string{"gpu-*"}})

	response := &hooksv1.GeneratePatchesResponse{}
	if err := patches.Generate(context.Background(), workersRequest(), response, addLabel); err != nil {
		panic(err)
	}
	for _, item := range response.Items {
		fmt.Println(item.UID, string(item.Patch))
	}
	// Output: large [{"op":"add","path":"/metadata","value":{"labels":{"gpu":"true"}}}]
}

func ExampleSchemaFor() {
	type proxy struct {
		URL     string   `json:"url" schema:"pattern: '^https?://'"`
		NoProxy []string `json:"noProxy,omitempty" schema:"default: [localhost], maxItems: 10"`
	}
	schema, err := patches.SchemaFor[proxy]()
	if err != nil {
		panic(err)
	}
	text, _ := yaml.Marshal(schema.OpenAPIV3Schema)
	fmt.Print(string(text))
	// Output:
	// properties:
	//   noProxy:
	//     default:
	//     - localhost
	//     items:
	//       type: string
	//     maxItems: 10
	//     type: array
	//   url:
	//     pattern: ^https?://
	//     type: string
	// required:
	// - url
	// type: object
}
