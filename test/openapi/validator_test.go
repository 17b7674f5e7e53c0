package openapi

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	. "github.com/onsi/gomega"
)

const published = "../../docs/openapi.yaml"

func load(t *testing.T, path string) *openapi3.T {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return document
}

func TestTheDocumentsAreValid(t *testing.T) {
	for _, path := range []string{published, "../../examples/node-maintenance/openapi.yaml"} {
		NewWithT(t).Expect(load(t, path).Validate(t.Context())).To(Succeed(), path)
	}
}

// loadStrict refuses fields that the document lacks. Peers ignore those, which would hide an incomplete document.
func loadStrict(t *testing.T) *openapi3.T {
	t.Helper()
	document := load(t, published)
	for _, schema := range document.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return document
}

func TestRequestsCapturedFromStockValidate(t *testing.T) {
	document := loadStrict(t)
	for _, hook := range []string{
		"discovery", "beforeclustercreate", "aftercontrolplaneinitialized", "beforeclusterupgrade",
		"beforecontrolplaneupgrade", "aftercontrolplaneupgrade", "afterclusterupgrade", "beforeclusterdelete",
	} {
		t.Run(hook, func(t *testing.T) {
			g := NewWithT(t)
			path, folder := "/hooks.runtime.cluster.x-k8s.io/v1alpha1/"+hook, "testdata/"
			if hook != "discovery" {
				path, folder = path+"/{name}", "../wire/testdata/"
			}
			schema := document.Paths.Value(path).Post.RequestBody.Value.Content.Get("application/json").Schema.Value
			body, err := os.ReadFile(folder + hook + ".request.json")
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
