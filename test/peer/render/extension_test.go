package render

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	upstreamhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

// sampleVariables are those that the Clusters of upstream's sample extension set.
const sampleVariables = `[{"name":"imageRepository","required":false,"schema":{"openAPIV3Schema":{"type":"string","default":"kindest"}}}]`

// extension is registered as "one" and as "two". A patch's settings steer it:
//
//	variables  the definitions that it declares, as JSON
//	extra      a merge patch for every template, besides the one that writes the variables into it
//	verdict    the status of ValidateTopology
type extension struct {
	// configs has both ExtensionConfigs.
	configs string

	mu    sync.Mutex
	calls []call
}

type call struct {
	hook, body string
	ours       bool
}

func startExtension(t *testing.T, r *rig) *extension {
	g, leaf, e := NewWithT(t), kit.NewLeaf(t), &extension{}
	server := kit.ServeHTTPS(t, leaf, e)
	for _, name := range []string{"one", "two"} {
		e.configs += fmt.Sprintf(`---
apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata: {name: %[1]s, labels: {cluster.x-k8s.io/watch-filter: %[4]s}}
spec: {clientConfig: {url: %[2]q, caBundle: %[3]s}, settings: {config: %[1]s, patch: unnamed}}
`, name, server.URL, base64.StdEncoding.EncodeToString(leaf.CA), watchFilter)
	}
	for _, config := range decode(g, e.configs) {
		g.Eventually(func() error { return r.Client.Create(t.Context(), config) }).Should(Succeed())
		g.Eventually(func(g Gomega) {
			g.Expect(r.Client.Get(t.Context(), client.ObjectKeyFromObject(config), config)).To(Succeed())
			handlers, _, _ := unstructured.NestedSlice(config.Object, "status", "handlers")
			g.Expect(handlers).NotTo(BeEmpty())
		}).Should(Succeed())
	}
	return e
}

func (e *extension) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request upstreamhooks.GeneratePatchesRequest
	_ = json.Unmarshal(body, &request)
	hook := path.Base(r.URL.Path)
	e.mu.Lock()
	e.calls = append(e.calls, call{hook: hook, body: string(body), ours: r.UserAgent() == "runtime-sdk"})
	e.mu.Unlock()

	switch hook {
	case "discovery":
		fmt.Fprintf(w, `{"status":"Success","handlers":[%s,%s,%s]}`, kit.Offer("generate-patches", "GeneratePatches"),
			kit.Offer("validate-topology", "ValidateTopology"), kit.Offer("discover-variables", "DiscoverVariables"))
	case "discover-variables":
		fmt.Fprintf(w, `{"status":"Success","variables":%s}`, cmp.Or(request.Settings["variables"], sampleVariables))
	case "validate-topology":
		fmt.Fprintf(w, `{"status":%q}`, cmp.Or(request.Settings["verdict"], "Success"))
	default:
		_ = json.NewEncoder(w).Encode(generatePatches(request))
	}
}

func generatePatches(request upstreamhooks.GeneratePatchesRequest) *upstreamhooks.GeneratePatchesResponse {
	response := &upstreamhooks.GeneratePatchesResponse{}
	response.Status = upstreamhooks.ResponseStatusSuccess
	for _, item := range request.Items {
		values := map[string]json.RawMessage{}
		for _, variable := range slices.Concat(request.Variables, item.Variables) {
			values[variable.Name] = variable.Value.Raw
		}
		delete(values, "builtin")
		written, _ := json.Marshal(values)
		for _, patch := range []string{fmt.Sprintf(`{"spec":{"template":{"spec":{%q:%s}}}}`, request.Settings["patch"], written), request.Settings["extra"]} {
			response.Items = append(response.Items, upstreamhooks.GeneratePatchesResponseItem{UID: item.UID, PatchType: upstreamhooks.JSONMergePatchType, Patch: []byte(patch)})
		}
	}
	return response
}

// callsAbout returns the requests of one caller that contain a text.
func (e *extension) callsAbout(text string, ours bool) []call {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.calls), func(c call) bool { return c.ours != ours || !strings.Contains(c.body, text) })
}
