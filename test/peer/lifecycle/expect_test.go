package lifecycle

import (
	"fmt"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (s *site) awaitCondition(kind string, status metav1.ConditionStatus, message types.GomegaMatcher) {
	s.t.Helper()
	s.Eventually(func(g Gomega) *metav1.Condition {
		return meta.FindStatusCondition(s.cluster(g).Status.Conditions, kind)
	}).Should(And(Not(BeNil()), HaveField("Status", status), HaveField("Message", message)), "condition %s", kind)
}

func (s *site) awaitBlocked(name hook) {
	s.t.Helper()
	s.awaitCondition(ourCondition, metav1.ConditionFalse, And(HavePrefix(string(name)), ContainSubstring(name.handler()+".gates"), ContainSubstring("not yet")))
}

// awaitPassed returns once a hook has passed and no other is pending.
func (s *site) awaitPassed(name hook) {
	s.t.Helper()
	s.Eventually(s.calls).Should(ContainElement(And(HaveField("Hook", name), HaveField("Blocked", false))))
	s.Eventually(func(g Gomega) {
		cluster := s.cluster(g)
		g.Expect(meta.IsStatusConditionFalse(cluster.Status.Conditions, ourCondition)).To(BeFalse())
		g.Expect(cluster.Annotations).NotTo(HaveKey(ourPrefix + "lifecycle-state"))
		g.Expect(s.get(g, planeKind).GetAnnotations()).NotTo(HaveKey(ourPrefix + "lifecycle-state"))
	}).Should(Succeed())
}

func (s *site) awaitProvisioned() {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		cluster := s.cluster(g)
		g.Expect(cluster.Status.Initialization.InfrastructureProvisioned).To(HaveValue(BeTrue()))
		g.Expect(cluster.Status.Initialization.ControlPlaneInitialized).To(HaveValue(BeTrue()))
		g.Expect(cluster.Spec.ControlPlaneEndpoint.IsValid()).To(BeTrue())
	}).Should(Succeed())
}

// awaitParts returns once there is one object of each kind, and it has an owner.
func (s *site) awaitParts(kinds ...schema.GroupVersionKind) {
	s.t.Helper()
	for _, kind := range kinds {
		s.Eventually(func(g Gomega) {
			parts := s.list(g, kind)
			g.Expect(names(parts)).To(HaveLen(1))
			g.Expect(parts[0].GetOwnerReferences()).NotTo(BeEmpty())
		}).Should(Succeed(), kind.Kind)
	}
}

func names(objects []unstructured.Unstructured) []string {
	var all []string
	for _, o := range objects {
		all = append(all, fmt.Sprintf("%s/%s %v", o.GetKind(), o.GetName(), o.GetFinalizers()))
	}
	return all
}

// expectUnprovisioned waits until stock has seen the Cluster, and checks that it has started nothing.
func (s *site) expectUnprovisioned() {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		cluster := s.cluster(g)
		g.Expect(meta.FindStatusCondition(cluster.Status.Conditions, clusterv1.PausedCondition)).To(
			And(Not(BeNil()), HaveField("Status", metav1.ConditionTrue)))
	}).Should(Succeed())
	s.Consistently(func(g Gomega) {
		for _, part := range s.list(g, infraKind, planeKind) {
			g.Expect(part.GetOwnerReferences()).To(BeEmpty(), part.GetKind())
		}
		g.Expect(names(s.list(g, setKind, machineKind))).To(BeEmpty())
	}).WithPolling(5 * pollQuickly).Should(Succeed())
}

// expectUpgradeHeld waits until the provider has seen the latest spec, and checks that it stands still.
func (s *site) expectUpgradeHeld(wanted string) {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		plane := s.get(g, planeKind)
		g.Expect(plane.Object).To(HaveKeyWithValue("status", HaveKeyWithValue("pausedAtGeneration", plane.GetGeneration())))
	}).Should(Succeed())
	plane := s.get(s, planeKind)
	s.Expect(plane.GetAnnotations()).To(HaveKey(clusterv1.PausedAnnotation))
	s.Expect(field(plane, "spec", "version")).To(Equal(wanted))
	s.Expect(field(plane, "status", "version")).To(Equal(oldVersion))
}

func (s *site) awaitRunning(version string) {
	s.t.Helper()
	s.Eventually(func(g Gomega) string { return field(s.get(g, planeKind), "status", "version") }).Should(Equal(version))
}

// awaitStockRefused returns once stock has tried to tear the Cluster down.
func (s *site) awaitStockRefused() {
	s.t.Helper()
	s.Eventually(func(g Gomega) *metav1.Condition {
		return meta.FindStatusCondition(s.cluster(g).Status.Conditions, clusterv1.DeletingCondition)
	}).Should(And(Not(BeNil()), HaveField("Reason", clusterv1.InternalErrorReason)))
}

// expectIntact checks that there is one object of each kind, and that it is not being deleted.
func (s *site) expectIntact(kinds ...schema.GroupVersionKind) {
	s.t.Helper()
	s.Consistently(func(g Gomega) {
		parts := s.list(g, kinds...)
		g.Expect(names(parts)).To(HaveLen(len(kinds)))
		for _, part := range parts {
			g.Expect(part.GetDeletionTimestamp()).To(BeNil(), part.GetKind())
		}
	}).WithPolling(10 * pollQuickly).Should(Succeed())
}

func (s *site) awaitDeleted(object client.Object) {
	s.t.Helper()
	s.Eventually(func() error {
		return s.rig.Client.Get(s.t.Context(), client.ObjectKeyFromObject(object), object)
	}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"), "%s is still there", object.GetName())
}

// awaitGone returns once nothing is left of the Cluster.
func (s *site) awaitGone() {
	s.t.Helper()
	s.awaitDeleted(s.object(clusterKind))
	s.Eventually(func(g Gomega) []string { return names(s.list(g, partKinds...)) }).Should(BeEmpty())
}

// hasNothingOfOurs checks the Cluster and its control plane for our keys, our condition and any pause.
func (s *site) hasNothingOfOurs(g Gomega) {
	for _, object := range s.list(g, clusterKind, planeKind) {
		g.Expect(fmt.Sprint(object.GetLabels(), object.GetAnnotations(), object.GetFinalizers())).NotTo(ContainSubstring(ourPrefix))
		g.Expect(object.GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	}
	cluster := s.cluster(g)
	g.Expect(cluster.Spec.Paused).To(BeNil())
	g.Expect(meta.FindStatusCondition(cluster.Status.Conditions, ourCondition)).To(BeNil())
}

func beDenied(why string) types.GomegaMatcher {
	return And(MatchError(apierrors.IsForbidden, "IsForbidden"), MatchError(ContainSubstring(why)))
}

func beCall(name hook, from, to string) types.GomegaMatcher {
	return And(HaveField("Hook", name), HaveField("From", from), HaveField("To", to))
}
