package author_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

// fixture returns a file of testdata/render, in which each text of the pairs is replaced with the one after it.
func fixture(t *testing.T, name string, pairs ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "render", name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	text := string(data)
	for i := 0; i < len(pairs); i += 2 {
		NewWithT(t).Expect(text).To(ContainSubstring(pairs[i]))
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

func shop(t *testing.T, pairs ...string) string {
	t.Helper()
	return file(t, "cluster.yaml", fixture(t, "cluster.yaml", pairs...))
}

func managed(t *testing.T, pairs ...string) string {
	t.Helper()
	return file(t, "class.yaml", fixture(t, "class.yaml", pairs...))
}

const morePatches = "# More patches."

// externalPatch is a patch that uses all the handlers of a zoneExtension.
func externalPatch(extension string) string {
	return strings.ReplaceAll("- {name: NAME, external: {generatePatchesExtension: patch.NAME, discoverVariablesExtension: variables.NAME, "+
		"validateTopologyExtension: validate.NAME, settings: {from: NAME}}}\n  ", "NAME", extension)
}

// zoneExtension declares the variable zone, and gives every template of one kind the same merge patch.
type zoneExtension struct {
	kind, patch, defaultZone string
	// verdict is the answer to ValidateTopology. The default is success.
	verdict string

	mu       sync.Mutex
	requests []hooksv1.GeneratePatchesRequest
}

func (e *zoneExtension) handler() http.Handler {
	if e.defaultZone == "" {
		e.defaultZone = "a"
	}
	if e.verdict == "" {
		e.verdict = success
	}
	return handwritten(
		strings.Join([]string{offer("patch", "GeneratePatches"), offer("validate", "ValidateTopology"), offer("variables", "DiscoverVariables")}, ","),
		map[string]http.HandlerFunc{
			"discovervariables/variables": says(`{"status":"Success","variables":[{"name":"zone","required":false,"schema":{"openAPIV3Schema":{"type":"string","default":"` + e.defaultZone + `"}}}]}`),
			"validatetopology/validate":   says(e.verdict),
			"generatepatches/patch":       e.generate,
		})
}

// generate replaces ZONE in the patch with the variable's value.
func (e *zoneExtension) generate(w http.ResponseWriter, r *http.Request) {
	var request hooksv1.GeneratePatchesRequest
	_ = json.NewDecoder(r.Body).Decode(&request)
	e.mu.Lock()
	e.requests = append(e.requests, request)
	e.mu.Unlock()
	patch := strings.ReplaceAll(e.patch, "ZONE", string(request.Variables[0].Value.Raw))
	response := hooksv1.GeneratePatchesResponse{}
	response.Status = "Success"
	for _, item := range request.Items {
		if strings.Contains(string(item.Object.Raw), `"kind":"`+e.kind+`"`) {
			response.Items = append(response.Items, hooksv1.GeneratePatchesResponseItem{
				UID: item.UID, PatchType: hooksv1.JSONMergePatchType, Patch: []byte(`{"spec":{"template":{"spec":` + patch + `}}}`),
			})
		}
	}
	_ = json.NewEncoder(w).Encode(response)
}

func (e *zoneExtension) lastRequest() hooksv1.GeneratePatchesRequest {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.requests[len(e.requests)-1]
}

// named returns a TARGET that says which extension it is.
func named(name, target string) string {
	return strings.Replace(target, "--url ", "--url "+name+"=", 1)
}
