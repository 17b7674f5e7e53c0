package lifecycle

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func createGateThenDeletion(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.block(beforeCreate)
	s.createCluster(workersManifest(oldVersion, oldTemplate), poolManifest(oldVersion))
	s.step("quota before create", quotaBeforeCreate)
	s.step("pruning children first", pruningChildrenFirst)
	s.step("backup before plain deletion", backupBefore(deletePlainly))
}

func quotaBeforeCreate(s *site) {
	s.awaitBlocked(beforeCreate)
	for _, kind := range []schema.GroupVersionKind{deploymentKind, poolKind} {
		s.Eventually(func(g Gomega) bool {
			return meta.IsStatusConditionTrue(conditionsOf(s.get(g, kind)), clusterv1.PausedCondition)
		}).Should(BeTrue(), "%s is paused", kind.Kind)
	}
	s.expectUnprovisioned()

	for _, e := range append(s.rewrites(clusterKind, clusterManifest),
		edit{"the older API version", func() {
			s.patch(schema.GroupVersionKind{Group: clusterKind.Group, Version: "v1beta1", Kind: clusterKind.Kind}, `{"spec":{"paused":false}}`)
		}},
		edit{"paused: false", func() { s.patch(clusterKind, `{"spec":{"paused":false}}`) }},
	) {
		e.make()
		cluster := s.cluster(s)
		s.Expect(cluster.Spec.Paused).To(HaveValue(BeTrue()), e.name)
		s.Expect(cluster.Finalizers).To(ContainElement(ourFinalizer), e.name)
	}
	// Nothing runs yet, so this is no upgrade.
	s.setVersion(newVersion)
	s.patch(deploymentKind, workersVersionPatch(newVersion))
	s.patch(poolKind, workersVersionPatch(newVersion))
	s.expectUnprovisioned()
	s.expectNeverAdopted()

	s.unblock(beforeCreate)
	s.awaitPassed(afterInitialized)
	s.awaitProvisioned()
	s.Expect(s.machines()).To(And(HaveField("Plane", run(1, newVersion)), HaveField("Workers", run(1, newVersion))))
	s.Expect(s.cluster(s).Spec.Paused).To(HaveValue(BeFalse()), "as its user last wrote it")
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized}))
}

// newRefusedSite returns a Cluster that is held at create, and that upstream has given its finalizers.
func newRefusedSite(t *testing.T, r *rig) *site {
	s := newSite(t, r)
	s.block(beforeCreate, beforeDelete)
	s.createCluster(workersManifest(oldVersion, oldTemplate), poolManifest(oldVersion))
	s.awaitBlocked(beforeCreate)
	for _, kind := range []schema.GroupVersionKind{clusterKind, deploymentKind, poolKind} {
		s.Eventually(func(g Gomega) []string { return s.get(g, kind).GetFinalizers() }).Should(ContainElement(Not(Equal(ourFinalizer))), "upstream's on the %s", kind.Kind)
	}
	return s
}

func refusedClusterIsDeleted(t *testing.T, r *rig) {
	s := newRefusedSite(t, r)
	s.create(restoredMachineManifest)
	deletePlainly(s)
	s.awaitBlocked(beforeDelete)
	s.expectUnprovisioned()

	s.unblock(beforeDelete)
	s.awaitDeleted(s.object(clusterKind))
	s.Consistently(func(g Gomega) []string { return names(s.list(g, deploymentKind, poolKind, setKind, machineKind)) }).Should(BeEmpty())
	s.Expect(s.neighbour("restored").get(s, machineKind).GetDeletionTimestamp()).To(BeNil(), "this Machine stands for a server")
	// They never got an owner, so they are the user's to delete.
	for _, part := range s.list(s, s.infra, s.plane, mockPoolKind) {
		s.Expect(s.remove(&part)).To(Succeed())
	}
	s.awaitGone()
	s.expectNeverAdopted()
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, beforeDelete, afterDelete}))
}

func refusedNamespaceIsDeleted(t *testing.T, r *rig) {
	s := newRefusedSite(t, r)
	deleteNamespace(s)
	s.awaitBlocked(beforeDelete)
	s.unblock(beforeDelete)
	s.awaitDeleted(s.namespace())
	s.expectNeverAdopted()
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, beforeDelete, afterDelete}))
}
