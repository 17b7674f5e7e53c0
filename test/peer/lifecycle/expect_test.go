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
	s.awaitCondition(ourCondition, metav1.ConditionFalse, And(ContainSubstring(string(name)), ContainSubstring(name.handler()+".gates"), ContainSubstring("not yet")))
}

// awaitRetries returns once a hook that blocks has been called three more times, which gives a broken hold the time to show.
func (s *site) awaitRetries(name hook) {
	s.t.Helper()
	before := s.callCount(name, true)
	s.Eventually(func() int { return s.callCount(name, true) }).Should(BeNumerically(">=", before+3), "calls of %s", name)
}

func (s *site) awaitWarning(message types.GomegaMatcher) {
	s.t.Helper()
	s.Eventually(func(g Gomega) []string {
		var warnings []string
		for _, event := range s.list(g, eventKind) {
			if field(&event, "type") == "Warning" {
				warnings = append(warnings, field(&event, "reason")+": "+field(&event, "message"))
			}
		}
		return warnings
	}).Should(ContainElement(message))
}

// awaitPassed returns once a hook has passed and no other is pending.
func (s *site) awaitPassed(name hook) {
	s.t.Helper()
	s.Eventually(s.calls).Should(ContainElement(And(HaveField("Hook", name), HaveField("Blocked", false))))
	s.Eventually(func(g Gomega) {
		cluster := s.cluster(g)
		g.Expect(meta.IsStatusConditionFalse(cluster.Status.Conditions, ourCondition)).To(BeFalse())
		g.Expect(cluster.Annotations).NotTo(HaveKey(ourPrefix + "lifecycle-state"))
		g.Expect(s.get(g, s.plane).GetAnnotations()).NotTo(HaveKey(ourPrefix + "lifecycle-state"))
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
	if s.plane == kubeadmPlaneKind {
		s.awaitAtRest()
	}
}

// awaitParts returns once there are objects of each kind, and they have owners.
func (s *site) awaitParts(kinds ...schema.GroupVersionKind) {
	s.t.Helper()
	for _, kind := range kinds {
		s.Eventually(func(g Gomega) {
			parts := s.list(g, kind)
			g.Expect(parts).NotTo(BeEmpty())
			for _, part := range parts {
				g.Expect(part.GetOwnerReferences()).NotTo(BeEmpty())
			}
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

// expectUnprovisioned waits until upstream has seen the Cluster, and checks that it has started nothing.
func (s *site) expectUnprovisioned() {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		cluster := s.cluster(g)
		g.Expect(meta.FindStatusCondition(cluster.Status.Conditions, clusterv1.PausedCondition)).To(
			And(Not(BeNil()), HaveField("Status", metav1.ConditionTrue)))
	}).Should(Succeed())
	s.Consistently(func(g Gomega) {
		for _, part := range s.list(g, s.infra, s.plane) {
			g.Expect(part.GetOwnerReferences()).To(BeEmpty(), part.GetKind())
		}
		g.Expect(names(s.list(g, setKind, machineKind))).To(BeEmpty())
	}).Should(Succeed())
}

func (s *site) expectNeverAdopted() {
	s.t.Helper()
	_, adopted := s.rig.mocks.adopted.Load(s.Namespace)
	s.Expect(adopted).To(BeFalse(), "a provider saw an object with an owner")
}

// expectUpgradeHeld waits until the mock provider has seen the latest spec, and checks that it stands still.
func (s *site) expectUpgradeHeld(wanted string) {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		plane := s.get(g, s.plane)
		g.Expect(plane.Object).To(HaveKeyWithValue("status", HaveKeyWithValue("pausedAtGeneration", plane.GetGeneration())))
	}).Should(Succeed())
	plane := s.get(s, s.plane)
	s.Expect(plane.GetAnnotations()).To(HaveKey(clusterv1.PausedAnnotation))
	s.Expect(field(plane, "spec", "version")).To(Equal(wanted))
	s.Expect(field(plane, "status", "version")).To(Equal(oldVersion))
}

func (s *site) awaitRunning(version string) {
	s.t.Helper()
	s.Eventually(func(g Gomega) string { return field(s.get(g, s.plane), "status", "version") }).Should(Equal(version))
}

// awaitUpstreamRefused returns once upstream has tried to tear the Cluster down.
func (s *site) awaitUpstreamRefused() {
	s.t.Helper()
	s.Eventually(func(g Gomega) *metav1.Condition {
		return meta.FindStatusCondition(s.cluster(g).Status.Conditions, clusterv1.DeletingCondition)
	}).Should(And(Not(BeNil()), HaveField("Reason", clusterv1.InternalErrorReason)))
}

// expectIntact checks that the objects still exist, and that none is being deleted.
func (s *site) expectIntact(parts []unstructured.Unstructured) {
	s.t.Helper()
	s.Expect(parts).NotTo(BeEmpty())
	s.Consistently(func(g Gomega) {
		for _, part := range parts {
			now := newObject(part.GroupVersionKind(), client.ObjectKeyFromObject(&part))
			g.Expect(s.rig.Client.Get(s.t.Context(), client.ObjectKeyFromObject(now), now)).To(Succeed())
			g.Expect(now.GetUID()).To(Equal(part.GetUID()), "%s %s", part.GetKind(), part.GetName())
			g.Expect(now.GetDeletionTimestamp()).To(BeNil(), "%s %s", part.GetKind(), part.GetName())
		}
	}).Should(Succeed())
}

// guardedParts returns what a delete hold must keep.
func (s *site) guardedParts() []unstructured.Unstructured {
	return append(s.list(s, s.infra, s.plane, deploymentKind, setKind, machineKind, devMachineKind, poolKind, mockPoolKind),
		*s.neighbour(s.Name+"-kubeconfig").get(s, secretKind))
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

// hasNothingOfOurs checks the Cluster, its control plane, its workers and its Machines for our keys, our condition and any pause.
func (s *site) hasNothingOfOurs(g Gomega) {
	for _, object := range s.list(g, clusterKind, s.plane, deploymentKind, setKind, poolKind, machineKind) {
		g.Expect(fmt.Sprint(object.GetLabels(), object.GetAnnotations(), object.GetFinalizers())).NotTo(ContainSubstring(ourPrefix))
		g.Expect(object.GetAnnotations()).NotTo(Or(HaveKey(clusterv1.PausedAnnotation), HaveKey(blockMoveAnnotation)))
	}
	cluster := s.cluster(g)
	g.Expect(cluster.Spec.Paused).To(BeNil())
	g.Expect(meta.FindStatusCondition(cluster.Status.Conditions, ourCondition)).To(BeNil())
}

// beDenied matches a denial whose message matches the regular expression why.
func beDenied(why string) types.GomegaMatcher {
	return And(MatchError(apierrors.IsForbidden, "IsForbidden"), MatchError(MatchRegexp(why)))
}

func beCall(name hook, from, to string) types.GomegaMatcher {
	return And(HaveField("Hook", name), HaveField("From", from), HaveField("To", to))
}
