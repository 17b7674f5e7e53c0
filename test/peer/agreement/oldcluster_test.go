package agreement

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // Converting the deprecated version is the purpose.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/randfill"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

// Upstream reads the version of a reference from a CRD. Our server has none, and leaves the version empty.
func init() {
	conversion.SetAPIVersionGetter(func(_ context.Context, kind schema.GroupKind) (string, error) { return kind.Group + "/", nil })
}

// randomOldCluster returns the JSON of a v1beta1 Cluster. For an odd seed, upstream has converted it from v1beta2.
func randomOldCluster(t *testing.T, seed int64) string {
	word := func(c randfill.Continue) string { return fmt.Sprint("w", c.Intn(1000)) }
	filler := randfill.NewWithSeed(seed).NilChance(0.2).NumElements(1, 2).Funcs(
		func(s *string, c randfill.Continue) { *s = strings.Repeat(word(c), min(1, c.Intn(8))) },
		func(n *int32, c randfill.Continue) { *n = c.Int31n(8) },
		func(d *metav1.Duration, c randfill.Continue) {
			d.Duration = time.Duration(c.Intn(1e6)) * time.Millisecond
		},
		func(at *metav1.Time, c randfill.Continue) { at.Time = time.Unix(c.Int63n(2e9), 0) },
		func(value *apiextensionsv1.JSON, c randfill.Continue) {
			value.Raw = []byte(`{"a":["` + word(c) + `",1.5]}`)
		},
		func(meta *metav1.ObjectMeta, c randfill.Continue) {
			meta.Name, meta.Namespace = word(c), word(c)
			c.Fill(&meta.Annotations)
		},
		func(reference *corev1.ObjectReference, c randfill.Continue) {
			c.FillNoCustom(reference)
			reference.APIVersion = []string{"", "v1", word(c) + "/v1"}[c.Intn(3)]
		},
	)
	old := &clusterv1beta1.Cluster{}
	if seed%2 == 0 {
		filler.Fill(old)
	} else {
		hub := &clusterv1.Cluster{}
		filler.Fill(hub)
		NewWithT(t).Expect(conversion.ConvertClusterHubToV1Beta1(t.Context(), hub, old)).To(Succeed())
	}
	old.SetGroupVersionKind(clusterv1beta1.GroupVersion.WithKind("Cluster"))
	return asJSON(t, old)
}

// convertedByUpstream runs the function behind upstream's conversion webhook.
func convertedByUpstream(t *testing.T, old string) *clusterv1.Cluster {
	hub := &clusterv1.Cluster{}
	NewWithT(t).Expect(conversion.ConvertClusterV1Beta1ToHub(t.Context(), convert[clusterv1beta1.Cluster](t, apiextensionsv1.JSON{Raw: []byte(old)}), hub)).To(Succeed())
	hub.SetGroupVersionKind(clusterv1.GroupVersion.WithKind("Cluster"))
	return hub
}

func TestTheServerConvertsAClusterAsUpstreamDoes(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	srv, err := server.New(server.Options{Catalog: kit.Catalog()})
	g.Expect(err).NotTo(HaveOccurred())
	var received clusterv1.Cluster
	g.Expect(server.Handle(srv, "h", hooksv1.BeforeClusterCreate, func(_ context.Context, req *hooksv1.BeforeClusterCreateRequest, _ *hooksv1.BeforeClusterCreateResponse) error {
		received = req.Cluster
		return nil
	}, server.HandlerOptions{})).To(Succeed())

	for seed := range int64(300) {
		old := randomOldCluster(t, seed)
		send(t, srv, old)
		g.Expect(asJSON(t, received)).To(MatchJSON(asJSON(t, convertedByUpstream(t, old))), "seed %d", seed)
	}
}

func TestAHandlerWithV1beta1TypesGetsWhatUpstreamWouldSend(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	srv, err := server.New(server.Options{Catalog: kit.Catalog()})
	g.Expect(err).NotTo(HaveOccurred())
	var received clusterv1beta1.Cluster
	g.Expect(server.HandleOwnTypes(srv, "h", hooksv1.BeforeClusterCreate, func(_ context.Context, req *struct{ Cluster clusterv1beta1.Cluster }, resp *struct{ Status string }) {
		received, resp.Status = req.Cluster, "Success"
	}, server.HandlerOptions{})).To(Succeed())

	for seed := range int64(100) {
		old := randomOldCluster(t, seed)
		send(t, srv, old)
		g.Expect(asJSON(t, received)).To(MatchJSON(old), "seed %d", seed)

		hub, want := convert[clusterv1.Cluster](t, convertedByUpstream(t, old)), &clusterv1beta1.Cluster{}
		send(t, srv, asJSON(t, hub))
		g.Expect(conversion.ConvertClusterHubToV1Beta1(t.Context(), hub, want)).To(Succeed())
		g.Expect(asJSON(t, received.Spec)).To(MatchJSON(asJSON(t, want.Spec)), "seed %d", seed)
	}
}

func send(t *testing.T, srv *server.Server, cluster string) {
	t.Helper()
	response := httptest.NewRecorder()
	srv.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclustercreate/h", strings.NewReader(`{"cluster":`+cluster+`}`)))
	NewWithT(t).Expect(response).To(HaveHTTPBody(ContainSubstring("Success")))
}

func TestTheCommandsConvertAClusterAsUpstreamDoes(t *testing.T) {
	t.Parallel()
	g, requests := NewWithT(t), make(chan apiextensionsv1.JSON, 1)
	extension := extensionWith(t, "BeforeClusterCreate", 1, func(_ int, request []byte) string {
		requests <- apiextensionsv1.JSON{Raw: request}
		return kit.Pass
	})
	for seed := range int64(6) {
		old := randomOldCluster(t, seed)
		cmd := exec.CommandContext(t.Context(), kit.Build(t, "."), append([]string{"call", "BeforeClusterCreate", "--cluster", "-"}, target(t, extension)...)...)
		cmd.Stdin = strings.NewReader(old)
		output, err := cmd.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
		sent := convert[hooksv1.BeforeClusterCreateRequest](t, <-requests).Cluster
		g.Expect(asJSON(t, sent)).To(MatchJSON(asJSON(t, hooksv1.ClusterForRequest(convertedByUpstream(t, old)))), "seed %d", seed)
	}
}
