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
	stockhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	stockv1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	stockserver "sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/cluster-api/runtime-sdk-peer/stock"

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
		"BeforeClusterCreate":          bothWays(v1alpha1.BeforeClusterCreate, stockhooks.BeforeClusterCreate),
		"AfterControlPlaneInitialized": bothWays(v1alpha1.AfterControlPlaneInitialized, stockhooks.AfterControlPlaneInitialized),
		"BeforeClusterDelete":          bothWays(v1alpha1.BeforeClusterDelete, stockhooks.BeforeClusterDelete),
		"BeforeClusterUpgrade":         bothWays(v1alpha1.BeforeClusterUpgrade, stockhooks.BeforeClusterUpgrade),
		"BeforeControlPlaneUpgrade":    bothWays(v1alpha1.BeforeControlPlaneUpgrade, stockhooks.BeforeControlPlaneUpgrade),
		"AfterControlPlaneUpgrade":     bothWays(v1alpha1.AfterControlPlaneUpgrade, stockhooks.AfterControlPlaneUpgrade),
		"BeforeWorkersUpgrade":         bothWays(v1alpha1.BeforeWorkersUpgrade, stockhooks.BeforeWorkersUpgrade),
		"AfterWorkersUpgrade":          bothWays(v1alpha1.AfterWorkersUpgrade, stockhooks.AfterWorkersUpgrade),
		"AfterClusterUpgrade":          bothWays(v1alpha1.AfterClusterUpgrade, stockhooks.AfterClusterUpgrade),
		"GenerateUpgradePlan":          bothWays(v1alpha1.GenerateUpgradePlan, stockhooks.GenerateUpgradePlan),
		"GeneratePatches":              bothWays(v1alpha1.GeneratePatches, stockhooks.GeneratePatches),
		"ValidateTopology":             bothWays(v1alpha1.ValidateTopology, stockhooks.ValidateTopology),
		"DiscoverVariables":            bothWays(v1alpha1.DiscoverVariables, stockhooks.DiscoverVariables),
		"CanUpdateMachine":             bothWays(v1alpha1.CanUpdateMachine, stockhooks.CanUpdateMachine),
		"CanUpdateMachineSet":          bothWays(v1alpha1.CanUpdateMachineSet, stockhooks.CanUpdateMachineSet),
		"UpdateMachine":                bothWays(v1alpha1.UpdateMachine, stockhooks.UpdateMachine),
	}
	for hook := range stock.Catalog().AllKnownHooks() {
		if hook.Hook != "Discovery" {
			NewWithT(t).Expect(tests).To(HaveKey(hook.Hook))
			t.Run(hook.Hook, tests[hook.Hook])
		}
	}
}

// bothWays fills each message in the sender's own type, so that a field which either side lacks shows.
func bothWays[Req, Resp, StockReq, StockResp any,
	ReqP interface {
		*Req
		hooks.Request
	}, RespP interface {
		*Resp
		hooks.Response
	}, StockReqP interface {
		*StockReq
		stockhooks.RequestObject
	}, StockRespP interface {
		*StockResp
		stockhooks.ResponseObject
	},
](ours func(ReqP, RespP), theirs func(StockReqP, StockRespP)) func(*testing.T) {
	return func(t *testing.T) {
		leaf := kit.NewLeaf(t)

		t.Run("our client, stock's server", func(t *testing.T) {
			g := NewWithT(t)
			received, answers := make(chan *StockReq, 1), make(chan *StockResp, 1)
			url := stock.Serve(t, leaf, stockserver.ExtensionHandler{Hook: theirs, Name: "h", HandlerFunc: func(_ context.Context, req *StockReq, resp *StockResp) {
				received <- req
				*resp = *<-answers
			}})
			client := kit.NewClient(t, nil)
			kit.Register(t, client, runtimeregistry.Extension{Name: "ext", URL: url, CABundle: leaf.CA})
			for seed := range int64(seeds) {
				request, answer, response := random[Req](seed), random[StockResp](seed), new(Resp)
				answers <- answer
				g.Expect(client.CallExtension(t.Context(), ours, cluster, "h.ext", ReqP(request), RespP(response))).To(Succeed(), "seed %d", seed)
				g.Expect(payload(t, <-received)).To(BeComparableTo(payload(t, request)), "seed %d", seed)
				g.Expect(payload(t, response)).To(BeComparableTo(payload(t, answer)), "seed %d", seed)
			}
		})

		t.Run("stock's client, our server", func(t *testing.T) {
			g := NewWithT(t)
			received, answers := make(chan *Req, 1), make(chan *Resp, 1)
			srv := newServer(t)
			g.Expect(server.Handle(srv, "h", ours, func(_ context.Context, req ReqP, resp RespP) error {
				received <- req
				*resp = *<-answers
				return nil
			}, server.HandlerOptions{})).To(Succeed())
			client := stock.NewClient(t, nil)
			stock.Register(t, client, stock.Config("ext", kit.ServeHTTPS(t, leaf, srv).URL, leaf.CA))
			for seed := range int64(seeds) {
				request, answer, response := random[StockReq](seed), random[Resp](seed), new(StockResp)
				answers <- answer
				g.Expect(client.CallExtension(t.Context(), theirs, cluster, "h.ext", StockReqP(request), StockRespP(response))).To(Succeed(), "seed %d", seed)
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

func TestOurClientDiscoversStockAndSeesItsFailure(t *testing.T) {
	g := NewWithT(t)
	leaf := kit.NewLeaf(t)
	refuse := func(_ context.Context, req *stockhooks.BeforeClusterCreateRequest, resp *stockhooks.BeforeClusterCreateResponse) {
		resp.Status, resp.Message = stockhooks.ResponseStatusFailure, "no quota in "+req.Settings["region"]
	}
	url := stock.Serve(t, leaf,
		stockserver.ExtensionHandler{Hook: stockhooks.BeforeClusterCreate, Name: "plain", HandlerFunc: refuse},
		stockserver.ExtensionHandler{
			Hook: stockhooks.BeforeClusterCreate, Name: "tuned", HandlerFunc: refuse,
			TimeoutSeconds: ptr.To[int32](30), FailurePolicy: ptr.To(stockhooks.FailurePolicyIgnore),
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

func TestStockDiscoversOurServerAndSeesItsFailure(t *testing.T) {
	g := NewWithT(t)
	leaf := kit.NewLeaf(t)
	srv := newServer(t)
	refuse := func(context.Context, *v1alpha1.BeforeClusterCreateRequest, *v1alpha1.BeforeClusterCreateResponse) error {
		return errors.New("no quota")
	}
	g.Expect(server.Handle(srv, "plain", v1alpha1.BeforeClusterCreate, refuse, server.HandlerOptions{})).To(Succeed())
	g.Expect(server.Handle(srv, "tuned", v1alpha1.BeforeClusterCreate, refuse,
		server.HandlerOptions{Timeout: 30 * time.Second, FailurePolicy: hooks.FailurePolicyIgnore})).To(Succeed())
	client := stock.NewClient(t, nil)

	handlers := stock.Register(t, client, stock.Config("ext", kit.ServeHTTPS(t, leaf, srv).URL+"/prefix", leaf.CA))

	hook := stockv1.GroupVersionHook{APIVersion: stockhooks.GroupVersion.String(), Hook: "BeforeClusterCreate"}
	g.Expect(handlers).To(ConsistOf(
		stockv1.ExtensionHandler{Name: "plain.ext", RequestHook: hook, TimeoutSeconds: 10, FailurePolicy: stockv1.FailurePolicyFail},
		stockv1.ExtensionHandler{Name: "tuned.ext", RequestHook: hook, TimeoutSeconds: 30, FailurePolicy: stockv1.FailurePolicyIgnore},
	))
	response := &stockhooks.BeforeClusterCreateResponse{}
	g.Expect(client.CallExtension(t.Context(), stockhooks.BeforeClusterCreate, cluster, "tuned.ext", &stockhooks.BeforeClusterCreateRequest{}, response)).NotTo(Succeed())
	g.Expect(response.CommonResponse).To(Equal(stockhooks.CommonResponse{Status: stockhooks.ResponseStatusFailure, Message: "no quota"}))
}
