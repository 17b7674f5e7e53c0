package lifecycle

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func quotaBeforeCreate(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.block(beforeCreate)
	s.createCluster(deploymentManifest, poolManifest)
	s.awaitBlocked(beforeCreate)
	for _, kind := range []schema.GroupVersionKind{deploymentKind, poolKind} {
		s.Eventually(func(g Gomega) any { return s.get(g, kind).Object["status"] }).Should(
			HaveKeyWithValue("conditions", ContainElement(And(HaveKeyWithValue("type", "Paused"), HaveKeyWithValue("status", "True")))))
	}
	s.expectUnprovisioned()
	s.expectNeverAdopted()

	s.unblock(beforeCreate)
	s.awaitParts(partKinds...)
	s.awaitPassed(afterInitialized)
	s.Expect(s.cluster(s).Spec.Paused).To(BeNil())
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized}))
}

func (s *site) expectNeverAdopted() {
	s.t.Helper()
	_, adopted := s.rig.providers.adopted.Load(s.Namespace)
	s.Expect(adopted).To(BeFalse(), "a provider saw an object with an owner")
}

func hooksAroundUpgrade(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision(deploymentManifest, poolManifest)
	s.awaitParts(machineKind)
	s.block(beforeUpgrade, beforePlaneUpgrade, afterPlaneUpgrade, afterUpgrade)
	r.providers.stalled.Store(s.Namespace, true)
	s.setVersion(newVersion)
	for _, name := range []hook{beforeUpgrade, beforePlaneUpgrade} {
		s.awaitBlocked(name)
		s.expectUpgradeHeld(newVersion)
		s.unblock(name)
	}

	awaitWaitingFor := func(name hook, what string) {
		t.Helper()
		s.awaitCondition(ourCondition, metav1.ConditionFalse, And(HavePrefix(string(name)), ContainSubstring("is waiting for "+what+" to run "+newVersion)))
		s.Expect(s.hooksCalled()).NotTo(ContainElement(name))
	}
	awaitWaitingFor(afterPlaneUpgrade, "the control plane")
	s.Expect(s.get(s, planeKind).GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	r.providers.stalled.Delete(s.Namespace)
	s.awaitBlocked(afterPlaneUpgrade)
	s.unblock(afterPlaneUpgrade)

	awaitWaitingFor(afterUpgrade, "MachineDeployment plain, MachinePool plain")
	for _, kind := range []schema.GroupVersionKind{poolKind, deploymentKind} {
		s.patch(kind, `{"spec":{"template":`+versionPatch(newVersion)+`}}`)
	}
	s.awaitBlocked(afterUpgrade)
	for _, machine := range s.list(s, machineKind) {
		s.Expect(field(&machine, "spec", "version")).To(Equal(newVersion))
	}
	s.unblock(afterUpgrade)
	s.awaitPassed(afterUpgrade)

	s.Expect(s.hooksCalled()).To(Equal(wholeLife[:6]))
	s.Expect(s.calls()).To(ContainElements(beCall(beforeUpgrade, oldVersion, newVersion), beCall(beforePlaneUpgrade, oldVersion, newVersion),
		beCall(afterPlaneUpgrade, "", newVersion), beCall(afterUpgrade, "", newVersion)))
}

func backupBefore(deletion func(*site)) func(*testing.T, *rig) {
	return func(t *testing.T, r *rig) {
		s := newSite(t, r)
		s.provision(deploymentManifest, poolManifest)
		s.awaitParts(partKinds...)
		// Nothing guards this, so it shows when the garbage collector or the namespace controller has been at work.
		canary := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: "canary", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(s.cluster(s), clusterKind)},
		}}
		s.Expect(r.Client.Create(t.Context(), canary)).To(Succeed())

		s.block(beforeDelete)
		deletion(s)
		s.awaitBlocked(beforeDelete)
		s.awaitStockRefused()
		namespace := s.namespace()
		s.Expect(r.Client.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace)).To(Succeed())
		if namespace.DeletionTimestamp != nil {
			s.Eventually(func(g Gomega) []corev1.NamespaceCondition {
				g.Expect(r.Client.Get(t.Context(), client.ObjectKeyFromObject(namespace), namespace)).To(Succeed())
				return namespace.Status.Conditions
			}).Should(ContainElement(HaveField("Message", ContainSubstring("Secret plain-kubeconfig is kept until BeforeClusterDelete"))))
		}
		if namespace.DeletionTimestamp != nil || slices.Contains(s.cluster(s).Finalizers, metav1.FinalizerDeleteDependents) {
			s.awaitDeleted(canary)
		}
		for _, part := range s.list(s, partKinds...) {
			s.Expect(s.remove(&part)).To(beDenied("BeforeClusterDelete has passed for Cluster plain (beforeclusterdelete.gates)"), part.GetKind())
		}
		s.expectIntact(partKinds...)

		s.unblock(beforeDelete)
		s.awaitGone()
		if namespace.DeletionTimestamp != nil {
			s.awaitDeleted(namespace)
		}
		s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized, beforeDelete}))
	}
}

// A GitOps tool may delete a Cluster last.
func pruningChildrenFirst(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision(deploymentManifest)
	s.awaitParts(machineKind)
	for _, kind := range []schema.GroupVersionKind{planeKind, infraKind} {
		s.Expect(s.remove(s.object(kind))).To(beDenied("delete the Cluster first"))
		s.patch(kind, `{"metadata":{"labels":null}}`)
		s.Expect(s.remove(s.object(kind))).To(beDenied("delete the Cluster first"), "without its label")
	}

	// Workers come and go while the Cluster lives.
	machine := s.list(s, machineKind)[0]
	s.Expect(s.remove(&machine)).To(Succeed())
	s.awaitDeleted(&machine)
	s.Expect(s.remove(s.object(deploymentKind))).To(Succeed())
	s.awaitDeleted(s.object(deploymentKind))
	s.Expect(s.hooksCalled()).NotTo(ContainElement(beforeDelete))
}

func noHandlerApplies(t *testing.T, r *rig) {
	s := newSiteLabelled(t, r, map[string]string{optInLabel: "enabled", ungatedLabel: "true"})
	s.block(wholeLife...)
	s.createCluster()
	s.awaitProvisioned()
	s.setVersion(newVersion)
	s.awaitRunning(newVersion)
	s.Expect(s.remove(s.object(planeKind))).To(Succeed())
	deletePlainly(s)
	s.awaitGone()
	s.Expect(s.calls()).To(BeEmpty())
}

func deletedDuringUpgradeHold(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision()
	s.block(beforeUpgrade, beforeDelete)
	s.setVersion(newVersion)
	s.awaitBlocked(beforeUpgrade)

	deletePlainly(s)
	s.awaitBlocked(beforeDelete)
	s.awaitStockRefused()
	s.expectUpgradeHeld(newVersion)
	s.Expect(s.get(s, planeKind).GetFinalizers()).To(ContainElement(providerFinalizer), "which the provider removes only when unpaused")

	s.unblock(beforeDelete)
	s.awaitGone()
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized, beforeUpgrade, beforeDelete}))
}

func newRefusedSite(t *testing.T, r *rig) *site {
	s := newSite(t, r)
	s.block(beforeCreate, beforeDelete)
	s.createCluster(deploymentManifest, poolManifest)
	s.awaitBlocked(beforeCreate)
	for _, kind := range []schema.GroupVersionKind{clusterKind, deploymentKind, poolKind} {
		s.Eventually(func(g Gomega) []string { return s.get(g, kind).GetFinalizers() }).Should(ContainElement(Not(Equal(ourFinalizer))), "stock's on the %s", kind.Kind)
	}
	return s
}

func refusedClusterIsDeleted(t *testing.T, r *rig) {
	s := newRefusedSite(t, r)
	s.create(restoredMachineManifest)
	deletePlainly(s)
	s.awaitDeleted(s.object(clusterKind))
	s.Consistently(func(g Gomega) []string { return names(s.list(g, deploymentKind, poolKind, setKind, machineKind)) }).Should(BeEmpty())
	s.Expect(s.neighbour("restored").get(s, machineKind).GetDeletionTimestamp()).To(BeNil(), "this Machine stands for a server")
	// They never got an owner, so they are the user's to delete.
	for _, part := range s.list(s, infraKind, planeKind, infraPoolKind) {
		s.Expect(s.remove(&part)).To(Succeed())
	}
	s.awaitGone()
	s.expectNeverAdopted()
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate}))
}

func refusedNamespaceIsDeleted(t *testing.T, r *rig) {
	s := newRefusedSite(t, r)
	deleteNamespace(s)
	s.awaitDeleted(s.namespace())
	s.expectNeverAdopted()
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate}))
}
