package openapi

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

const published = "../../../docs/openapi.yaml"

func load(t *testing.T, path string) *openapi3.T {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return document
}

func TestTheDocumentsAreValid(t *testing.T) {
	for _, path := range []string{published, "../../../examples/node-maintenance/openapi.yaml"} {
		NewWithT(t).Expect(load(t, path).Validate(t.Context())).To(Succeed(), path)
	}
}

// loadStrict makes the schemas reject unknown fields. Otherwise a field that is missing from the document would go unnoticed.
func loadStrict(t *testing.T) *openapi3.T {
	t.Helper()
	document := load(t, published)
	for _, schema := range document.Components.Schemas {
		forbidUnknownFields(schema.Value)
	}
	return document
}

func forbidUnknownFields(schema *openapi3.Schema) {
	for _, property := range schema.Properties {
		if schema.AdditionalProperties.Has = new(false); property.Ref == "" {
			forbidUnknownFields(property.Value)
		}
	}
}

func TestRequestsCapturedFromUpstreamValidate(t *testing.T) {
	document := loadStrict(t)
	for _, hook := range []string{
		"discovery", "beforeclustercreate", "aftercontrolplaneinitialized", "beforeclusterupgrade",
		"beforecontrolplaneupgrade", "aftercontrolplaneupgrade", "afterclusterupgrade", "beforeclusterdelete",
	} {
		t.Run(hook, func(t *testing.T) {
			g := NewWithT(t)
			path, directory := "/hooks.runtime.cluster.x-k8s.io/v1alpha1/"+hook, "testdata/"
			if hook != "discovery" {
				path, directory = path+"/{name}", "../../wire/testdata/"
			}
			schema := document.Paths.Value(path).Post.RequestBody.Value.Content.Get("application/json").Schema.Value
			body, err := os.ReadFile(directory + hook + ".request.json")
			g.Expect(err).NotTo(HaveOccurred())
			var request map[string]any
			g.Expect(json.Unmarshal(body, &request)).To(Succeed())
			g.Expect(schema.VisitJSON(request)).To(Succeed())

			if cluster, ok := request["cluster"].(map[string]any); ok {
				cluster["spec"] = map[string]any{"paused": "yes"}
				g.Expect(schema.VisitJSON(request)).To(MatchError(ContainSubstring("must be a boolean")), "the validator looks inside the Cluster")
			}
		})
	}
}

func TestTheSchemaOfBuiltinHasEveryFieldOfTheGoType(t *testing.T) {
	g := NewWithT(t)
	schema := loadStrict(t).Components.Schemas["v1alpha1.Builtins"].Value
	var builtins patches.Builtins
	filler(0).Fill(&builtins)
	// Only a reference to a ClusterClass has a namespace.
	builtins.ControlPlane.MachineTemplate.InfrastructureRef.Namespace = ""
	for _, workers := range []*patches.WorkerBuiltins{builtins.MachineDeployment, builtins.MachinePool} {
		workers.InfrastructureRef.Namespace, workers.Bootstrap.ConfigRef.Namespace = "", ""
	}
	value, err := jsondiff.Of(builtins)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(schema.VisitJSON(value)).To(Succeed())
	g.Expect(schema.VisitJSON(jsontree.With(value, "cluster.network.pod", "a"))).To(MatchError(ContainSubstring(`"pod" is unsupported`)))
}
