package interop

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	upstreamhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	upstreamv1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	upstreamserver "sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/cluster-api/runtime-sdk-peer/upstream"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

const seeds = 25

var cluster = &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "one"}}

func TestEveryHookArrivesEqual(t *testing.T) {
	tests := map[string]func(*testing.T){
		"BeforeClusterCreate":          bothWays(v1alpha1.BeforeClusterCreate, upstreamhooks.BeforeClusterCreate),
		"AfterControlPlaneInitialized": bothWays(v1alpha1.AfterControlPlaneInitialized, upstreamhooks.AfterControlPlaneInitialized),
		"BeforeClusterDelete":          bothWays(v1alpha1.BeforeClusterDelete, upstreamhooks.BeforeClusterDelete),
		"BeforeClusterUpgrade":         bothWays(v1alpha1.BeforeClusterUpgrade, upstreamhooks.BeforeClusterUpgrade),
		"BeforeControlPlaneUpgrade":    bothWays(v1alpha1.BeforeControlPlaneUpgrade, upstreamhooks.BeforeControlPlaneUpgrade),
		"AfterControlPlaneUpgrade":     bothWays(v1alpha1.AfterControlPlaneUpgrade, upstreamhooks.AfterControlPlaneUpgrade),
		"BeforeWorkersUpgrade":         bothWays(v1alpha1.BeforeWorkersUpgrade, upstreamhooks.BeforeWorkersUpgrade),
		"AfterWorkersUpgrade":          bothWays(v1alpha1.AfterWorkersUpgrade, upstreamhooks.AfterWorkersUpgrade),
		"AfterClusterUpgrade":          bothWays(v1alpha1.AfterClusterUpgrade, upstreamhooks.AfterClusterUpgrade),
		"GenerateUpgradePlan":          bothWays(v1alpha1.GenerateUpgradePlan, upstreamhooks.GenerateUpgradePlan),
		"GeneratePatches":              bothWays(v1alpha1.GeneratePatches, upstreamhooks.GeneratePatches),
		"ValidateTopology":             bothWays(v1alpha1.ValidateTopology, upstreamhooks.ValidateTopology),
		"DiscoverVariables":            bothWays(v1alpha1.DiscoverVariables, upstreamhooks.DiscoverVariables),
		"CanUpdateMachine":             bothWays(v1alpha1.CanUpdateMachine, upstreamhooks.CanUpdateMachine),
		"CanUpdateMachineSet":          bothWays(v1alpha1.CanUpdateMachineSet, upstreamhooks.CanUpdateMachineSet),
		"UpdateMachine":                bothWays(v1alpha1.UpdateMachine, upstreamhooks.UpdateMachine),
	}
	for hook := range upstream.Catalog().AllKnownHooks() {
		if hook.Hook != "Discovery" {
			NewWithT(t).Expect(tests).To(HaveKey(hook.Hook))
			t.Run(hook.Hook, tests[hook.Hook])
		}
	}
}

// bothWays fills each message in the sender's own type, so that the test fails if either side is missing a field.
func bothWays[Req, Resp, UpstreamReq, UpstreamResp any,
	ReqP interface {
		*Req
		hooks.Request
	}, RespP interface {
		*Resp
		hooks.Response
	}, UpstreamReqP interface {
		*UpstreamReq
		upstreamhooks.RequestObject
	}, UpstreamRespP interface {
		*UpstreamResp
		upstreamhooks.ResponseObject
	},
](ours func(ReqP, RespP), theirs func(UpstreamReqP, UpstreamRespP)) func(*testing.T) {
	return func(t *testing.T) {
		leaf := kit.NewLeaf(t)

		t.Run("our client, upstream's server", func(t *testing.T) {
			g := NewWithT(t)
			received, answers := make(chan *UpstreamReq, 1), make(chan *UpstreamResp, 1)
			url := upstream.Serve(t, leaf, upstreamserver.ExtensionHandler{Hook: theirs, Name: "h", HandlerFunc: func(_ context.Context, req *UpstreamReq, resp *UpstreamResp) {
				received <- req
				*resp = *<-answers
			}})
			client := kit.NewClient(t, nil)
			kit.Register(t, client, runtimeregistry.Extension{Name: "ext", URL: url, CABundle: leaf.CA})
			for seed := range int64(seeds) {
				request, answer, response := random[Req](seed), random[UpstreamResp](seed), new(Resp)
				answers <- answer
				g.Expect(client.CallExtension(t.Context(), ours, cluster, "h.ext", ReqP(request), RespP(response))).To(Succeed(), "seed %d", seed)
				g.Expect(payload(t, <-received)).To(BeComparableTo(payload(t, request)), "seed %d", seed)
				g.Expect(payload(t, response)).To(BeComparableTo(payload(t, answer)), "seed %d", seed)
			}
		})

		t.Run("upstream's client, our server", func(t *testing.T) {
			g := NewWithT(t)
			received, answers := make(chan *Req, 1), make(chan *Resp, 1)
			srv := newServer(t)
			g.Expect(server.Handle(srv, "h", ours, func(_ context.Context, req ReqP, resp RespP) error {
				received <- req
				*resp = *<-answers
				return nil
			}, server.HandlerOptions{})).To(Succeed())
			client := upstream.NewClient(t, nil)
			upstream.Register(t, client, upstream.Config("ext", kit.ServeHTTPS(t, leaf, srv).URL, leaf.CA))
			for seed := range int64(seeds) {
				request, answer, response := random[UpstreamReq](seed), random[Resp](seed), new(UpstreamResp)
				answers <- answer
				g.Expect(client.CallExtension(t.Context(), theirs, cluster, "h.ext", UpstreamReqP(request), UpstreamRespP(response))).To(Succeed(), "seed %d", seed)
				g.Expect(payload(t, <-received)).To(BeComparableTo(payload(t, request)), "seed %d", seed)
				g.Expect(payload(t, response)).To(BeComparableTo(payload(t, answer)), "seed %d", seed)
			}
		})
	}
}

func newServer(t *testing.T) *server.Server {
	t.Helper()
	srv, err := server.New(server.Options{Catalog: kit.Catalog()})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return srv
}

func TestOurClientDiscoversUpstreamAndSeesItsFailure(t *testing.T) {
	g := NewWithT(t)
	leaf := kit.NewLeaf(t)
	refuse := func(_ context.Context, req *upstreamhooks.BeforeClusterCreateRequest, resp *upstreamhooks.BeforeClusterCreateResponse) {
		resp.Status, resp.Message = upstreamhooks.ResponseStatusFailure, "no quota in "+req.Settings["region"]
	}
	url := upstream.Serve(t, leaf,
		upstreamserver.ExtensionHandler{Hook: upstreamhooks.BeforeClusterCreate, Name: "plain", HandlerFunc: refuse},
		upstreamserver.ExtensionHandler{
			Hook: upstreamhooks.BeforeClusterCreate, Name: "tuned", HandlerFunc: refuse,
			TimeoutSeconds: ptr.To[int32](30), FailurePolicy: ptr.To(upstreamhooks.FailurePolicyIgnore),
		})
	client := kit.NewClient(t, nil)

	handlers := kit.Register(t, client, runtimeregistry.Extension{Name: "ext", URL: url, CABundle: leaf.CA, Settings: map[string]string{"region": "north"}})

	hook := runtimecatalog.GroupVersionHook{Group: hooks.Group, Version: "v1alpha1", Hook: "BeforeClusterCreate"}
	g.Expect(handlers).To(Equal([]runtimeregistry.Handler{
		{Name: "plain", Hook: hook, Timeout: 10 * time.Second, FailurePolicy: hooks.FailurePolicyFail},
		{Name: "tuned", Hook: hook, Timeout: 30 * time.Second, FailurePolicy: hooks.FailurePolicyIgnore},
	}))
	_, err := runtimeclient.CallAll(t.Context(), client, v1alpha1.BeforeClusterCreate, cluster, &v1alpha1.BeforeClusterCreateRequest{})
	g.Expect(err).To(MatchError("BeforeClusterCreate: plain.ext failed: no quota in north; tuned.ext failed: no quota in north"))
}

func TestUpstreamDiscoversOurServerAndSeesItsFailure(t *testing.T) {
	g := NewWithT(t)
	leaf := kit.NewLeaf(t)
	srv := newServer(t)
	refuse := func(context.Context, *v1alpha1.BeforeClusterCreateRequest, *v1alpha1.BeforeClusterCreateResponse) error {
		return errors.New("no quota")
	}
	g.Expect(server.Handle(srv, "plain", v1alpha1.BeforeClusterCreate, refuse, server.HandlerOptions{})).To(Succeed())
	g.Expect(server.Handle(srv, "tuned", v1alpha1.BeforeClusterCreate, refuse,
		server.HandlerOptions{Timeout: 30 * time.Second, FailurePolicy: hooks.FailurePolicyIgnore})).To(Succeed())
	client := upstream.NewClient(t, nil)

	handlers := upstream.Register(t, client, upstream.Config("ext", kit.ServeHTTPS(t, leaf, srv).URL+"/prefix", leaf.CA))

	hook := upstreamv1.GroupVersionHook{APIVersion: upstreamhooks.GroupVersion.String(), Hook: "BeforeClusterCreate"}
	g.Expect(handlers).To(ConsistOf(
		upstreamv1.ExtensionHandler{Name: "plain.ext", RequestHook: hook, TimeoutSeconds: 10, FailurePolicy: upstreamv1.FailurePolicyFail},
		upstreamv1.ExtensionHandler{Name: "tuned.ext", RequestHook: hook, TimeoutSeconds: 30, FailurePolicy: upstreamv1.FailurePolicyIgnore},
	))
	response := &upstreamhooks.BeforeClusterCreateResponse{}
	g.Expect(client.CallExtension(t.Context(), upstreamhooks.BeforeClusterCreate, cluster, "tuned.ext", &upstreamhooks.BeforeClusterCreateRequest{}, response)).NotTo(Succeed())
	g.Expect(response.CommonResponse).To(Equal(upstreamhooks.CommonResponse{Status: upstreamhooks.ResponseStatusFailure, Message: "no quota"}))
}
