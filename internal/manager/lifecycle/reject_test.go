package lifecycle_test

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func rejectMode(s *site) {
	plane := s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	workers := s.workers(objects.DeploymentKind, "md", "c", v1)
	s.setRejectMode()
	s.block(plan.BeforeControlPlaneUpgrade)

	s.Expect(s.Kubectl("", "patch", "mockcontrolplane", "c", "--type=merge", "--dry-run=server", "-p", `{"spec":{"version":"`+v2+`"}}`)).To(
		ContainSubstring("Warning: a dry run calls no lifecycle hook"))
	s.Expect(s.upgradeCalls("c")).To(BeEmpty())

	const why = `MockControlPlane c cannot go to v1.33.0 yet. BeforeControlPlaneUpgrade .* blocks: not yet`
	s.Expect(plane.wants(v2)).To(beDenied(why))
	s.Expect(plane.marks()).NotTo(ContainSubstring(objects.Group))
	s.Expect(objects.Rejection(s.cluster("c"))).To(And(HaveField("Reason", "HookBlocked"), HaveField("Message", MatchRegexp(why))))
	s.Eventually(s.Events(s.cluster("c"))).Should(ContainElement(MatchRegexp("^Warning UpgradeRejected: " + why)))

	s.annotate("c", runtimev1.SkipHookAnnotation, `"BeforeWorkersUpgrade"`)
	s.Expect(workers.wants(v2)).To(And(beDenied("is waiting for the control plane"), MatchError(Not(ContainSubstring("skip-hook")))))
	s.Expect(objects.Rejection(s.cluster("c"))).To(HaveField("Message", MatchRegexp(why)), "the cause stays visible")
	s.annotate("c", runtimev1.SkipHookAnnotation, "null")

	s.unblock(plan.BeforeControlPlaneUpgrade)
	s.Expect(plane.wants(v2)).To(Succeed())
	s.Expect(plane.GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	s.Expect(objects.Rejection(s.cluster("c"))).To(BeNil())
	s.Expect(workers.wants(v2)).To(beDenied("AfterControlPlaneUpgrade .* is waiting for the control plane"))
	plane.runs(v2)
	s.Expect(workers.wants(v2)).To(Succeed(), "the write waits for the hook that the controller is calling")
	workers.runs(v2)
	s.awaitDone("c", plane, workers)
	s.Expect(s.upgradeCalls("c")).To(Equal(append(wholeUpgrade(v1, v2)[:2], wholeUpgrade(v1, v2)...)))

	// A denial that nobody follows up on goes away.
	s.Expect(s.env.Client.Status().Patch(s.t.Context(), s.NewCluster("c"), mergePatch(
		`{"status":{"conditions":[{"type":"UpgradeRejected","status":"True","reason":"HookBlocked","message":"","lastTransitionTime":%q}]}}`,
		time.Now().Add(-time.Hour).Format(time.RFC3339)))).To(Succeed())
	s.Eventually(s.Cluster("c")).Should(WithTransform(objects.Rejection, BeNil()))

	// Running out of time is a denial, even under failurePolicy Ignore.
	slow := mockext.New(s.t, mockext.Offer("slow", "BeforeClusterUpgrade", `"timeoutSeconds":30`, `"failurePolicy":"Ignore"`))
	slow.Handle("slow", mockext.Hangs)
	s.Register(s.NewConfig("slow", slow))
	s.Expect(plane.wants(v3)).To(beDenied("did not all answer within"))
}

func rejectAndSkip(s *site) {
	plane := s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	s.setRejectMode()
	s.block(plan.BeforeClusterUpgrade, plan.BeforeControlPlaneUpgrade)
	s.annotate("c", runtimev1.SkipHookAnnotation, `"BeforeClusterUpgrade"`)
	s.Expect(plane.wants(v2)).To(beDenied("BeforeControlPlaneUpgrade .* blocks"))
	s.Expect(s.cluster("c").Annotations).To(HaveKey(runtimev1.SkipHookAnnotation), "a denied write uses no skip")

	s.annotate("c", runtimev1.SkipHookAnnotation, `"BeforeClusterUpgrade,BeforeControlPlaneUpgrade,BeforeClusterDelete"`)
	s.Expect(plane.wants(v2)).To(Succeed())
	plane.runs(v2)
	s.awaitDone("c", plane)
	s.Expect(s.cluster("c").Annotations).To(HaveKeyWithValue(runtimev1.SkipHookAnnotation, "BeforeClusterDelete"))
	s.Eventually(s.Events(s.cluster("c"))).Should(ContainElement(HavePrefix("Warning HookSkipped: BeforeClusterUpgrade,BeforeControlPlaneUpgrade was passed")))
	s.Eventually(s.manager.Output).Should(MatchRegexp(`"Hook skipped" .*object="%s/c" hook="BeforeClusterUpgrade,BeforeControlPlaneUpgrade"`, s.Namespace))
	s.Expect(plane.wants(v3)).To(beDenied("BeforeClusterUpgrade .* blocks"))
}

func busyControlPlane(s *site) {
	plane := s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	s.block(plan.BeforeClusterUpgrade)
	s.Patch(plane.Unstructured, `{"spec":{"replicas":3}}`)
	for _, status := range []string{`{"replicas":2}`, `{"replicas":3,"conditions":[{"type":"Remediating","status":"True"}]}`, `{"conditions":null,"observedGeneration":1}`} {
		s.Expect(plane.status(status).wants(v2)).To(beDenied("not yet"), status)
	}
	s.unblock(plan.BeforeClusterUpgrade)
	s.Expect(plane.wants(v2)).To(Succeed())
	s.Expect(plane.GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
}

func machinePool(s *site) {
	s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v2)
	pool := s.workers(objects.PoolKind, "pool", "c", v1)
	s.block(plan.BeforeWorkersUpgrade)
	s.Expect(pool.wants(v3)).To(beDenied("waiting for the control plane to run v1.34.0"))
	s.Expect(pool.wants(v2)).To(beDenied("MachinePool pool cannot go to v1.33.0 yet. BeforeWorkersUpgrade .* not yet"))
	s.unblock(plan.BeforeWorkersUpgrade)
	s.Expect(pool.wants(v2)).To(Succeed())
	s.Expect(pool.GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	s.awaitWaiting("c", plan.AfterWorkersUpgrade, "MachinePool pool")
	s.awaitDone("c", pool.runs(v2))
	s.Expect(s.upgradeCalls("c")).To(Equal(wholeUpgrade(v1, v2)[3:5]))
}

func poolWithControlPlane(s *site) {
	plane := s.handle(plan.BeforeClusterUpgrade, plan.BeforeControlPlaneUpgrade).start("c", mockplane.Kind, v1)
	pool := s.workers(objects.PoolKind, "pool", "c", v1)
	s.ext.Reply("beforeclusterupgrade", mockext.Reply{Body: mockext.Pass, Delay: 500 * time.Millisecond})
	s.Expect(plane.wants(v2)).To(Succeed())
	s.Expect(pool.wants(v2)).To(Succeed(), "as in one apply")
	s.awaitDone("c", plane.runs(v2), pool.runs(v2))
	s.Expect(s.ext.Count("beforeclusterupgrade")).To(Equal(1))

	s.block(plan.BeforeControlPlaneUpgrade)
	s.Expect(plane.wants(v3)).To(Succeed())
	s.Expect(pool.wants(v3)).To(beDenied("BeforeControlPlaneUpgrade .* not yet"))
}

// laterMutator adds a webhook that runs after ours, and does what an object's spec.mutate says.
func laterMutator(s *site) {
	plane := s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	leaf := testpki.Leaf(s.t)
	server := testpki.Serve(s.t, leaf, &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, req admission.Request) admission.Response {
		object := &unstructured.Unstructured{}
		_ = object.UnmarshalJSON(req.Object.Raw)
		patches := []jsonpatch.Operation{jsonpatch.NewOperation("add", "/spec/mutate", nil), jsonpatch.NewOperation("remove", "/spec/mutate", nil)}
		switch what, _, _ := unstructured.NestedString(object.Object, "spec", "mutate"); what {
		case "unpause":
			patches = append(patches, jsonpatch.NewOperation("add", "/metadata/annotations", map[string]string{}))
		case v2, "v1.33.1":
			patches = append(patches, jsonpatch.NewOperation("add", "/spec/version", what))
		}
		return admission.Patched("", patches...)
	})})
	s.Create(&admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "zz-" + s.Namespace}, Webhooks: []admissionv1.MutatingWebhook{{
		Name: "later.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
		ClientConfig:      admissionv1.WebhookClientConfig{URL: &server.URL, CABundle: leaf.CA},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{mockplane.Kind.Group}, APIVersions: []string{"*"}, Resources: []string{mockplane.Resource}},
		}},
	}}})
	write := func(spec string, options ...client.PatchOption) error {
		return s.env.Client.Patch(s.t.Context(), plane.Unstructured, mergePatch(`{"spec":%s}`, spec), options...)
	}
	s.Eventually(func(g Gomega) {
		g.Expect(write(`{"mutate":"nothing"}`, client.DryRunAll)).To(Succeed())
		g.Expect(plane.Object["spec"]).NotTo(HaveKey("mutate"))
	}).Should(Succeed())

	s.block(plan.BeforeClusterUpgrade)
	s.Expect(write(`{"mutate":"`+v2+`"}`)).To(beDenied("were not checked"), "our mutating webhook never saw this edit")
	s.Expect(write(`{"version":"` + v2 + `","mutate":"unpause"}`)).To(Succeed())
	s.Expect(plane.marks()).To(bePaused())
	s.Expect(write(`{"mutate":"unpause"}`)).To(beDenied("were not checked"))
	s.Expect(write(`{"version":"v1.33.2","mutate":"v1.33.1"}`)).To(Succeed())
	s.Eventually(s.upgradeCalls).WithArguments("c").Should(ContainElement("BeforeClusterUpgrade v1.32.0 v1.33.1"))

	// Being called again for the same write calls no hook again.
	s.Expect(plane.wants(v1)).To(Succeed())
	s.awaitDone("c", plane)
	s.setRejectMode()
	s.unblock(plan.BeforeClusterUpgrade)
	s.Expect(write(`{"version":"` + v2 + `","mutate":"nothing"}`)).To(Succeed())
	s.Expect(s.ext.Count("beforecontrolplaneupgrade")).To(Equal(1))
}
