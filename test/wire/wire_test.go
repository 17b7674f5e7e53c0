package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func golden(t *testing.T, name string) string {
	t.Helper()
	indented, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var compact bytes.Buffer
	NewWithT(t).Expect(json.Compact(&compact, indented)).To(Succeed())
	return compact.String()
}

type exchange struct{ uri, request, response string }

// tap connects a client to srv, discovers it, and reports each exchange.
func tap(t *testing.T, catalog *runtimecatalog.Catalog, srv *server.Server) (*runtimeclient.Client, <-chan exchange) {
	t.Helper()
	g := NewWithT(t)
	exchanges := make(chan exchange, 2)
	leaf := testpki.Leaf(t)
	extension := runtimeregistry.Extension{Name: "ext", CABundle: leaf.CA, URL: testpki.Serve(t, leaf, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(request))
		response := httptest.NewRecorder()
		srv.ServeHTTP(response, r)
		exchanges <- exchange{r.RequestURI, string(request), response.Body.String()}
		_, _ = response.Body.WriteTo(w)
	})).URL}
	client := runtimeclient.New(runtimeclient.Options{Catalog: catalog, Registerer: prometheus.NewRegistry()})
	var err error
	extension.Handlers, err = client.Discover(t.Context(), extension)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(client.Registry().Load(extension)).To(Succeed())
	return client, exchanges
}

func answering[Req hooks.Request, Resp hooks.Response](t *testing.T, catalog *runtimecatalog.Catalog, hook func(Req, Resp), answer string) *server.Server {
	t.Helper()
	srv, err := server.New(server.Options{Catalog: catalog})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(server.Handle(srv, "h", hook, func(_ context.Context, _ Req, response Resp) error {
		return json.Unmarshal([]byte(answer), response)
	}, server.HandlerOptions{})).To(Succeed())
	return srv
}

func TestDiscovery(t *testing.T) {
	catalog := runtimecatalog.New()
	NewWithT(t).Expect(v1.AddToCatalog(catalog)).To(Succeed())

	_, exchanges := tap(t, catalog, answering(t, catalog, v1.BeforeBackup, ""))

	NewWithT(t).Expect(<-exchanges).To(Equal(exchange{
		"/hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery?timeout=10s", golden(t, "discovery.request"), golden(t, "discovery.response"),
	}))
}

func pin[Req hooks.Request, Resp hooks.Response](t *testing.T, hook func(Req, Resp), responseName string) {
	t.Helper()
	catalog := hookcatalog.New()
	definition, err := catalog.Lookup(hook)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Run(definition.Hook, func(t *testing.T) {
		g := NewWithT(t)
		name := strings.ToLower(definition.Hook)
		want := exchange{"/hooks.runtime.cluster.x-k8s.io/v1alpha1/" + name + "/h?timeout=10s", golden(t, name+".request"), golden(t, responseName+".response")}
		client, exchanges := tap(t, catalog, answering(t, catalog, hook, want.response))
		<-exchanges
		request, response := definition.NewRequest().(Req), definition.NewResponse()
		g.Expect(json.Unmarshal([]byte(want.request), request)).To(Succeed())

		g.Expect(client.CallExtension(t.Context(), hook, nil, "h.ext", request, response)).To(Succeed())

		got := <-exchanges
		g.Expect(got.uri).To(Equal(want.uri))
		g.Expect(got.request).To(Equal(want.request))
		g.Expect(got.response).To(Equal(want.response))
		g.Expect(json.Marshal(response)).To(MatchJSON(want.response))
	})
}

func TestHooks(t *testing.T) {
	pin(t, v1alpha1.BeforeClusterCreate, "blocking")
	pin(t, v1alpha1.AfterControlPlaneInitialized, "plain")
	pin(t, v1alpha1.BeforeClusterDelete, "passing")
	pin(t, v1alpha1.BeforeClusterUpgrade, "blocking")
	pin(t, v1alpha1.BeforeControlPlaneUpgrade, "passing")
	pin(t, v1alpha1.AfterControlPlaneUpgrade, "blocking")
	pin(t, v1alpha1.BeforeWorkersUpgrade, "passing")
	pin(t, v1alpha1.AfterWorkersUpgrade, "blocking")
	pin(t, v1alpha1.AfterClusterUpgrade, "passing")
	pin(t, v1alpha1.GenerateUpgradePlan, "generateupgradeplan")
	pin(t, v1alpha1.GeneratePatches, "generatepatches")
	pin(t, v1alpha1.ValidateTopology, "plain")
	pin(t, v1alpha1.DiscoverVariables, "discovervariables")
	pin(t, v1alpha1.CanUpdateMachine, "canupdatemachine")
	pin(t, v1alpha1.CanUpdateMachineSet, "canupdatemachineset")
	pin(t, v1alpha1.UpdateMachine, "blocking")
}
