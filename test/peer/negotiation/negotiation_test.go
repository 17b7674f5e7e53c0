package negotiation

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	upstreamhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	upstreamserver "sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/cluster-api/runtime-sdk-peer/upstream"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

var cluster = &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "one", UID: "1234"}}

// BeforeLunch is a hook of another group. If it were offered to upstream, upstream would reject the whole extension.
func BeforeLunch(*v1alpha2.BeforeClusterCreateRequest, *v1alpha2.BeforeClusterCreateResponse) {}

// serveV1alpha2 runs an extension whose handlers are written for v1alpha2 alone. Its backup answers with the operationID.
func serveV1alpha2(t *testing.T) (url string, ca []byte) {
	t.Helper()
	g := NewWithT(t)
	catalog := kit.Catalog()
	other := &runtimecatalog.Builder{GroupVersion: v1alpha1.GroupVersion}
	other.GroupVersion.Group = "hooks.example.com"
	other.RegisterHook(BeforeLunch, nil)
	g.Expect(other.AddToCatalog(catalog)).To(Succeed())
	srv, err := server.New(server.Options{Catalog: catalog})
	g.Expect(err).NotTo(HaveOccurred())

	refuse := func(context.Context, *v1alpha2.BeforeClusterCreateRequest, *v1alpha2.BeforeClusterCreateResponse) error {
		return errors.New("no quota left")
	}
	backUp := func(_ context.Context, req *v1alpha2.BeforeClusterUpgradeRequest, resp *v1alpha2.BeforeClusterUpgradeResponse) error {
		resp.RetryAfterSeconds, resp.Message = 30, req.OperationID
		resp.Reason, resp.Warnings = "BackupRunning", []string{"the disk is nearly full"}
		return nil
	}
	g.Expect(errors.Join(
		server.Handle(srv, "backup", v1alpha2.BeforeClusterUpgrade, backUp, server.HandlerOptions{}),
		server.Handle(srv, "quota", v1alpha2.BeforeClusterCreate, refuse, server.HandlerOptions{}),
		server.Handle(srv, "lunch", BeforeLunch, refuse, server.HandlerOptions{}),
	)).To(Succeed())
	leaf := kit.NewLeaf(t)
	return kit.ServeHTTPS(t, leaf, srv).URL, leaf.CA
}

func TestAV1alpha2HandlerServesUpstreamAndUs(t *testing.T) {
	g := NewWithT(t)
	url, ca := serveV1alpha2(t)

	theirs := upstream.NewClient(t, nil)
	g.Expect(upstream.Register(t, theirs, upstream.Config("ext", url, ca))).To(And(
		ConsistOf(HaveField("Name", "backup.ext"), HaveField("Name", "quota.ext")),
		HaveEach(HaveField("RequestHook.APIVersion", v1alpha1.GroupVersion.String()))))
	operationSeenFromUpstream := func(to string) string {
		response := &upstreamhooks.BeforeClusterUpgradeResponse{}
		request := &upstreamhooks.BeforeClusterUpgradeRequest{Cluster: *cluster, FromKubernetesVersion: "v1.33.0", ToKubernetesVersion: to}
		g.Expect(theirs.CallExtension(t.Context(), upstreamhooks.BeforeClusterUpgrade, cluster, "backup.ext", request, response)).To(Succeed())
		g.Expect(response.RetryAfterSeconds).To(BeEquivalentTo(30))
		return response.Message
	}
	operation := operationSeenFromUpstream("v1.34.0")
	g.Expect(operation).To(MatchRegexp("^[0-9a-f]{32}$"))
	g.Expect(operationSeenFromUpstream("v1.34.0")).To(Equal(operation), "a retry")
	g.Expect(operationSeenFromUpstream("v1.35.0")).NotTo(Equal(operation), "another transition")
	g.Expect(theirs.CallExtension(t.Context(), upstreamhooks.BeforeClusterCreate, cluster, "quota.ext",
		&upstreamhooks.BeforeClusterCreateRequest{Cluster: *cluster}, &upstreamhooks.BeforeClusterCreateResponse{})).
		To(MatchError(ContainSubstring("failure response")))

	ours := kit.NewClient(t, nil)
	g.Expect(kit.Register(t, ours, runtimeregistry.Extension{Name: "ext", URL: url, CABundle: ca})).
		To(ContainElement(And(HaveField("Name", "backup"), HaveField("Hook.Version", "v1alpha2"))))
	g.Expect(runtimeclient.CallAll(t.Context(), ours, v1alpha2.BeforeClusterUpgrade, cluster, &v1alpha2.BeforeClusterUpgradeRequest{OperationID: "mine"})).
		To(And(HaveField("Message", "backup.ext: mine"), HaveField("Reason", "BackupRunning"), HaveField("Warnings", HaveLen(1))))

	old := &v1alpha1.BeforeClusterUpgradeRequest{Cluster: *cluster, FromKubernetesVersion: "v1.33.0", ToKubernetesVersion: "v1.34.0"}
	g.Expect(runtimeclient.CallAll(t.Context(), ours, v1alpha1.BeforeClusterUpgrade, cluster, old)).
		To(HaveField("Message", "backup.ext: "+operation), "a program of ours at v1alpha1 names the same operation")
}

func TestAV1alpha2CallerReachesUpstreamsServer(t *testing.T) {
	leaf := kit.NewLeaf(t)
	url := upstream.Serve(t, leaf, upstreamserver.ExtensionHandler{Hook: upstreamhooks.BeforeClusterUpgrade, Name: "gate",
		HandlerFunc: func(_ context.Context, req *upstreamhooks.BeforeClusterUpgradeRequest, resp *upstreamhooks.BeforeClusterUpgradeResponse) {
			resp.Status, resp.RetryAfterSeconds, resp.Message = upstreamhooks.ResponseStatusSuccess, 7, req.ToKubernetesVersion
		}})
	ours := kit.NewClient(t, nil)
	kit.Register(t, ours, runtimeregistry.Extension{Name: "ext", URL: url, CABundle: leaf.CA})
	request := &v1alpha2.BeforeClusterUpgradeRequest{OperationID: "mine", Cluster: *cluster, ToKubernetesVersion: "v1.34.0"}
	NewWithT(t).Expect(runtimeclient.CallAll(t.Context(), ours, v1alpha2.BeforeClusterUpgrade, cluster, request)).
		To(And(HaveField("RetryAfterSeconds", int32(7)), HaveField("Message", "gate.ext: v1.34.0")))
}
