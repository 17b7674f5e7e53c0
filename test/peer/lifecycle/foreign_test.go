package lifecycle

import (
	"context"
	"maps"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

// BeforeSnapshot is a hook of a group that upstream does not know.
func BeforeSnapshot(*BeforeSnapshotRequest, *BeforeSnapshotResponse) {}

type BeforeSnapshotRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	Volume string `json:"volume"`
}

func (r BeforeSnapshotRequest) DeepCopyObject() runtime.Object {
	r.Settings = maps.Clone(r.Settings)
	return &r
}

type BeforeSnapshotResponse struct {
	metav1.TypeMeta      `json:",inline"`
	hooks.CommonResponse `json:",inline"`
}

func (r BeforeSnapshotResponse) DeepCopyObject() runtime.Object { return &r }

func catalogWithForeignHook(t *testing.T) *runtimecatalog.Catalog {
	catalog, foreign := kit.Catalog(), &runtimecatalog.Builder{GroupVersion: schema.GroupVersion{Group: "hooks.storage.example.com", Version: "v1"}}
	foreign.RegisterHook(BeforeSnapshot, nil)
	NewWithT(t).Expect(foreign.AddToCatalog(catalog)).To(Succeed())
	return catalog
}

func approveSnapshot(_ context.Context, request *BeforeSnapshotRequest, response *BeforeSnapshotResponse) error {
	response.Message = request.Volume + " is quiesced"
	return nil
}

// runSnapshotController calls the foreign hook once for each ConfigMap that names a volume, and stores the answer in it.
func runSnapshotController(t *testing.T, r *rig) {
	g := NewWithT(t)
	r.runControllers(t, func(mgr manager.Manager) {
		rc := runtimeclient.New(runtimeclient.Options{Catalog: catalogWithForeignHook(t), Client: mgr.GetClient(), Registerer: prometheus.NewRegistry()})
		g.Expect(discovery.SetupWithManager(t.Context(), mgr, discovery.Options{Client: rc, Mode: discovery.Follow, Registerer: prometheus.NewRegistry()})).To(Succeed())
		g.Expect(builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.AsReconciler(mgr.GetClient(), snapshotter{mgr.GetClient(), rc}))).To(Succeed())
	})
}

type snapshotter struct {
	client client.Client
	hooks  *runtimeclient.Client
}

func (s snapshotter) Reconcile(ctx context.Context, snapshot *corev1.ConfigMap) (reconcile.Result, error) {
	if _, answered := snapshot.Data["answer"]; answered || snapshot.Data["volume"] == "" {
		return reconcile.Result{}, nil
	}
	response, err := runtimeclient.CallAll(ctx, s.hooks, BeforeSnapshot, snapshot, &BeforeSnapshotRequest{Volume: snapshot.Data["volume"]})
	if err != nil {
		return reconcile.Result{}, err
	}
	snapshot.Data["answer"] = response.Message
	return reconcile.Result{}, s.client.Update(ctx, snapshot)
}

func upstreamRestartsBesideForeignHook(t *testing.T, r *rig, awaitTurn func()) {
	awaitTurn()
	s := newManagedSite(t, r).neighbour("classy")
	runSnapshotController(t, r)
	expectForeignCall := func(volume string) {
		t.Helper()
		snapshot := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: volume}, Data: map[string]string{"volume": volume}}
		s.Expect(r.Client.Create(t.Context(), snapshot)).To(Succeed())
		s.Eventually(func(g Gomega) map[string]string {
			g.Expect(r.Client.Get(t.Context(), client.ObjectKeyFromObject(snapshot), snapshot)).To(Succeed())
			return snapshot.Data
		}).Should(HaveKey("answer"))
		s.Expect(snapshot.Data["answer"]).To(ContainSubstring(volume + " is quiesced"))
	}
	expectDiscovered := func() {
		t.Helper()
		config := &runtimev1.ExtensionConfig{}
		s.Expect(r.Client.Get(t.Context(), client.ObjectKey{Name: "gates"}, config)).To(Succeed())
		s.Expect(meta.IsStatusConditionTrue(config.Status.Conditions, "Discovered")).To(BeTrue())
		s.Expect(config.Status.Handlers).To(And(HaveLen(len(wholeLife)+1), HaveEach(HaveField("RequestHook.APIVersion", hooks.Group+"/v1alpha1"))))
		s.Expect(config.ManagedFields).NotTo(ContainElement(HaveField("Manager", ContainSubstring("runtime-sdk"))))
	}
	expectDiscovered()
	expectForeignCall("before")

	defer r.core.Start(t)
	s.Expect(r.core.Stop()).To(BeZero())
	expectForeignCall("during")
	r.core.Start(t)

	// Upstream calls nothing until it has discovered every extension again.
	s.createClass()
	s.create(mockClassyManifest)
	s.expectPatched()
	s.Expect(s.calls()).To(ContainElement(And(HaveField("Hook", beforeCreate), HaveField("Caller", byUpstream))))
	s.Expect(r.core.Running()).To(BeTrue())
	expectDiscovered()
	expectForeignCall("after")
}
