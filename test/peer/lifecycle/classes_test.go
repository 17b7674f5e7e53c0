package lifecycle

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func (s *site) createClass() {
	s.t.Helper()
	s.create(mockClassManifest)
	s.awaitClass("class")
}

func (s *site) awaitClass(name string) {
	s.t.Helper()
	s.Eventually(func(g Gomega) []metav1.Condition {
		return conditionsOf(s.neighbour(name).get(g, clusterv1.GroupVersion.WithKind("ClusterClass")))
	}).Should(ContainElement(And(HaveField("Type", "VariablesReady"), HaveField("Status", metav1.ConditionTrue))))
}

func (s *site) expectPatched() {
	s.t.Helper()
	s.Eventually(func(g Gomega) []string {
		var zones []string
		for _, part := range s.list(g, mockInfraKind, mockPlaneKind) {
			zones = append(zones, field(&part, "spec", "zone"))
		}
		return zones
	}).Should(Equal([]string{"zone-of-" + s.Name, "zone-of-" + s.Name}))
}

func oneExtensionForBoth(t *testing.T, r *rig) {
	plain := newManagedSite(t, r)
	// Without our label, an extension is upstream's alone.
	r.extension.register(t, r, "unlabelled", nil, &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: plain.Namespace}})
	classy := plain.neighbour("classy")
	classy.createClass()
	classy.block(beforeCreate, beforeDelete)
	classy.create(mockClassyManifest)
	plain.provision()

	classy.awaitCondition(clusterv1.ClusterTopologyReconciledCondition, metav1.ConditionFalse, ContainSubstring("not yet"))
	classy.Expect(names(classy.list(classy, mockInfraKind, mockPlaneKind))).To(BeEmpty())
	status := func() string { return plain.runtimeSDK("status", "-n", plain.Namespace) }
	classy.Expect(status()).To(MatchRegexp("Cluster/classy Waiting BeforeClusterCreate - .*not yet"))
	plain.Expect(plain.runtimeSDK("explain", classy.Name, "-n", plain.Namespace)).To(ContainSubstring(
		"BeforeClusterCreate upstream beforeclustercreate.gates, beforeclustercreate.unlabelled After"))
	plain.Expect(plain.runtimeSDK("explain", plain.Name, "-n", plain.Namespace)).To(And(
		ContainSubstring("BeforeClusterCreate runtime-sdk beforeclustercreate.gates After"), ContainSubstring("unlabelled Cluster hooks beside upstream")))
	classy.block(afterInitialized)
	classy.unblock(beforeCreate)
	classy.Eventually(status).Should(ContainSubstring("Cluster/classy Waiting AfterControlPlaneInitialized aftercontrolplaneinitialized."))
	classy.unblock(afterInitialized)
	classy.expectPatched()
	classy.Eventually(classy.hooksCalled).Should(ContainElement(afterInitialized))

	classy.block(beforePlaneUpgrade)
	classy.patch(clusterKind, `{"spec":{"topology":{"version":"`+newVersion+`"}}}`)
	classy.Eventually(status).Should(ContainSubstring("Cluster/classy Waiting BeforeControlPlaneUpgrade -"))
	classy.unblock(beforePlaneUpgrade)
	plain.setVersion(newVersion)
	classy.Eventually(classy.hooksCalled).Should(ContainElement(afterUpgrade))
	plain.awaitPassed(afterUpgrade)
	classy.hasNothingOfOurs(classy)
	plain.Expect(fmt.Sprint(plain.cluster(plain).Annotations)).NotTo(Or(ContainSubstring("pending-hooks"), ContainSubstring("ok-to-delete")))

	deletePlainly(plain)
	deletePlainly(classy)
	plain.awaitGone()
	classy.Expect(names(classy.list(classy, mockInfraKind, mockPlaneKind))).To(HaveLen(2))
	classy.Eventually(status).Should(ContainSubstring("Cluster/classy Waiting BeforeClusterDelete -"))
	classy.unblock(beforeDelete)
	classy.awaitGone()

	plain.Expect(plain.hooksCalled()).To(Equal(slices.Concat(lifeWithoutWorkers, []hook{afterDelete})))
	plain.Expect(plain.calls()).To(HaveEach(And(HaveField("Caller", byUs), HaveField("Config", "gates"))))
	plain.Expect(plain.calls()).To(ContainElement(HaveField("Version", "v1alpha2")))
	classy.Expect(classy.hooksCalled()).To(ContainElements(lifeWithoutWorkers))
	classy.Expect(classy.calls()).To(HaveEach(And(HaveField("Caller", byUpstream), HaveField("Version", "v1alpha1"))))
	classy.Expect(classy.calls()).To(ContainElement(HaveField("Config", "unlabelled")))
}

func gainingTopology(t *testing.T, r *rig) {
	s := newManagedSite(t, r)
	s.createClass()
	addTopology := func(s *site) error {
		return s.patchAs(r.editor, clusterKind, fmt.Sprintf(`{"metadata":{"annotations":{%q:""}},"spec":{"topology":{"classRef":{"name":"class"},"version":%q}}}`,
			clusterv1.ClusterTopologyUnsafeUpdateClassNameAnnotation, oldVersion))
	}
	doomed := s.neighbour("doomed")
	doomed.block(beforeDelete)
	doomed.createCluster()
	s.block(beforeCreate, beforeUpgrade)
	s.createCluster()
	s.Expect(addTopology(s)).To(beDenied("topology"))
	s.unblock(beforeCreate)
	s.awaitPassed(afterInitialized)

	doomed.awaitPassed(afterInitialized)
	deletePlainly(doomed)
	s.Expect(addTopology(doomed)).To(beDenied("topology"))

	s.setVersion(newVersion)
	s.Expect(addTopology(s)).To(beDenied("topology"))
	s.setVersion(oldVersion)

	for _, kind := range []schema.GroupVersionKind{mockInfraKind, mockPlaneKind} {
		s.patch(kind, `{"metadata":{"labels":{"`+clusterv1.ClusterTopologyOwnedLabel+`":""}}}`)
	}
	s.Expect(addTopology(s)).To(Succeed())
	s.expectPatched()
	s.Eventually(s.hasNothingOfOurs).Should(Succeed())
	deletePlainly(s)
	s.awaitGone()
	s.Expect(s.calls()).To(ContainElement(And(HaveField("Hook", beforeDelete), HaveField("Caller", byUpstream))))
	s.Expect(s.calls()).To(HaveEach(Or(
		And(HaveField("Hook", beforeDelete), HaveField("Caller", byUpstream)),
		And(HaveField("Hook", Not(Equal(beforeDelete))), HaveField("Caller", byUs)),
	)))
}
