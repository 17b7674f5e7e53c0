package openapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/randfill"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func TestOurTrafficValidates(t *testing.T) {
	g := NewWithT(t)
	catalog := hookcatalog.New()
	srv, err := server.New(server.Options{Catalog: catalog})
	g.Expect(err).NotTo(HaveOccurred())
	declared := map[string]runtimecatalog.Hook{}
	g.Expect(errors.Join(
		answer(srv, declared, "a", v1alpha2.BeforeClusterCreate), answer(srv, declared, "b", v1alpha2.AfterControlPlaneInitialized),
		answer(srv, declared, "c", v1alpha2.BeforeClusterUpgrade), answer(srv, declared, "d", v1alpha2.BeforeControlPlaneUpgrade),
		answer(srv, declared, "e", v1alpha2.AfterControlPlaneUpgrade), answer(srv, declared, "f", v1alpha2.BeforeWorkersUpgrade),
		answer(srv, declared, "g", v1alpha2.AfterWorkersUpgrade), answer(srv, declared, "h", v1alpha2.AfterClusterUpgrade),
		answer(srv, declared, "i", v1alpha2.BeforeClusterDelete), answer(srv, declared, "j", v1alpha1.GenerateUpgradePlan),
		answer(srv, declared, "k", v1alpha1.GeneratePatches), answer(srv, declared, "l", v1alpha1.ValidateTopology),
		answer(srv, declared, "m", v1alpha1.DiscoverVariables), answer(srv, declared, "n", v1alpha1.CanUpdateMachine),
		answer(srv, declared, "o", v1alpha1.CanUpdateMachineSet), answer(srv, declared, "p", v1alpha1.UpdateMachine),
		answer(srv, declared, "q", sdkhooks.BeforeMachineCreate), answer(srv, declared, "r", sdkhooks.BeforeMachineDrain),
		answer(srv, declared, "s", sdkhooks.BeforeMachineTerminate), answer(srv, declared, "t", sdkhooks.AfterClusterDelete),
	)).To(Succeed())

	document := loadStrict(t)
	var validated sync.Map
	leaf := testpki.Leaf(t)
	extension := runtimeregistry.Extension{Name: "ext", URL: testpki.Serve(t, leaf, validating(t, document, srv, &validated)).URL, CABundle: leaf.CA}
	client := runtimeclient.New(runtimeclient.Options{Catalog: catalog, Registerer: prometheus.NewRegistry()})
	g.Expect(client.Registry().Load()).To(Succeed())
	handlers, err := client.Discover(t.Context(), extension)
	g.Expect(err).NotTo(HaveOccurred())

	for _, handler := range handlers {
		versions := catalog.Versions(handler.Hook.Group, handler.Hook.Hook)
		for _, version := range versions {
			handler.Hook = version.GroupVersionHook
			extension.Handlers = []runtimeregistry.Handler{handler}
			g.Expect(client.Registry().Set(extension)).To(Succeed())
			for seed := range int64(3) {
				request := versions[0].NewRequest().(hooks.Request)
				filler(seed).Fill(request)
				g.Expect(client.CallExtension(t.Context(), declared[handler.Name], nil, handler.Name+".ext", request, versions[0].NewResponse())).To(Succeed())
			}
		}
	}
	for path := range document.Paths.Map() {
		_, ok := validated.Load(path)
		g.Expect(ok).To(BeTrue(), "no traffic for %s", path)
	}
}

// answer adds a handler that sets every field of its response, and records its hook in declared.
func answer[Req hooks.Request, Resp hooks.Response](srv *server.Server, declared map[string]runtimecatalog.Hook, name string, hook func(Req, Resp)) error {
	declared[name] = hook
	return server.Handle(srv, name, hook, func(_ context.Context, _ Req, resp Resp) error {
		filler(0).Fill(resp)
		return nil
	}, server.HandlerOptions{})
}

// validating checks each request to next, and each answer, and records the document's paths that it saw.
func validating(t *testing.T, document *openapi3.T, next http.Handler, seen *sync.Map) http.Handler {
	router, err := legacy.NewRouter(document)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		route, parameters, err := router.FindRoute(r)
		if err != nil {
			t.Errorf("%s: %v", r.URL.Path, err)
			return
		}
		request := &openapi3filter.RequestValidationInput{
			Request: r, Route: route, PathParams: parameters, Options: &openapi3filter.Options{SkipSettingDefaults: true},
		}
		requestErr := openapi3filter.ValidateRequest(r.Context(), request)
		recorder := httptest.NewRecorder()
		next.ServeHTTP(recorder, r)
		responseErr := openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: request, Status: recorder.Code, Header: recorder.Header(),
			Body: io.NopCloser(bytes.NewReader(recorder.Body.Bytes())), Options: &openapi3filter.Options{IncludeResponseStatus: true},
		})
		if err := errors.Join(requestErr, responseErr); err != nil {
			t.Errorf("%s: %.1000v", r.URL.Path, err)
		}
		seen.Store(route.Path, true)
		_, _ = w.Write(recorder.Body.Bytes())
	})
}

// filler sets every field, with values that are valid where a type allows only some.
func filler(seed int64) *randfill.Filler {
	return randfill.NewWithSeed(seed).NilChance(0).NumElements(1, 1).Funcs(
		word[string], word[corev1.ConditionStatus], word[corev1.NodeConditionType], word[metav1.ConditionStatus], word[clusterv1.MachineTaintPropagation],
		word[clusterv1.MachineAddressType], word[clusterv1.ConditionType], //nolint:staticcheck // a Machine's status still has the deprecated conditions
		func(status *hooks.Status, _ randfill.Continue) { *status = hooks.StatusSuccess },
		func(n *int32, c randfill.Continue) { *n = 1 + c.Int31n(100) },
		func(kind *v1alpha1.PatchType, _ randfill.Continue) { *kind = v1alpha1.JSONPatchType },
		func(cause *sdkhooks.DeletionCause, _ randfill.Continue) { *cause = sdkhooks.DeletionCauseOther },
		func(effect *corev1.TaintEffect, _ randfill.Continue) { *effect = corev1.TaintEffectNoSchedule },
		func(at *metav1.Time, _ randfill.Continue) { at.Time = time.Unix(1e9, 0) },
		func(fields *metav1.FieldsV1, _ randfill.Continue) { fields.SetRawString(`{"f:spec":{}}`) },
		func(raw *runtime.RawExtension, _ randfill.Continue) { raw.Raw = []byte(`{"kind":"Template"}`) },
		func(value *apiextensionsv1.JSON, c randfill.Continue) {
			value.Raw = []byte([]string{"1", "[]", `"a"`, "null"}[c.Intn(4)])
		},
		func(schema *clusterv1.JSONSchemaProps, _ randfill.Continue) {
			schema.Type, schema.Items = "array", &clusterv1.JSONSchemaProps{Type: "string"}
		},
	)
}

// word is never empty, which would leave a required field out.
func word[T ~string](s *T, c randfill.Continue) { *s = T(strings.Repeat("x", 1+c.Intn(5))) }
