package lifecycle

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func namespaceDeletion(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision(workersManifest(oldVersion, oldTemplate), poolManifest(oldVersion))
	s.Expect(s.cluster(s).Spec.Paused).To(BeNil(), "the create hold leaves nothing behind")
	backupBefore(deleteNamespace)(s)
}

// backupBefore deletes a running Cluster that has a MachineDeployment and a MachinePool.
func backupBefore(deletion func(*site)) func(*site) {
	return func(s *site) {
		ctx := s.t.Context()
		s.awaitParts(s.infra, s.plane, deploymentKind, setKind, machineKind, devMachineKind, poolKind, mockPoolKind)
		parts := s.guardedParts()
		// Nothing guards this, so it shows when the garbage collector or the namespace controller has been at work.
		canary := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: "canary", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(s.cluster(s), clusterKind)},
		}}
		s.Expect(s.rig.Client.Create(ctx, canary)).To(Succeed())

		s.block(beforeDelete)
		deletion(s)
		s.awaitBlocked(beforeDelete)
		s.awaitUpstreamRefused()
		namespace := s.namespace()
		s.Expect(s.rig.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)).To(Succeed())
		if namespace.DeletionTimestamp != nil {
			s.Eventually(func(g Gomega) []corev1.NamespaceCondition {
				g.Expect(s.rig.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)).To(Succeed())
				return namespace.Status.Conditions
			}).Should(ContainElement(HaveField("Message", MatchRegexp("plain-kubeconfig.*BeforeClusterDelete"))))
		}
		if namespace.DeletionTimestamp != nil || slices.Contains(s.cluster(s).Finalizers, metav1.FinalizerDeleteDependents) {
			s.awaitDeleted(canary)
		}
		for _, part := range parts {
			s.Expect(s.remove(part.DeepCopy())).To(And(beDenied("BeforeClusterDelete"), beDenied(`Cluster "?plain`), beDenied("beforeclusterdelete.gates")), part.GetKind())
		}
		s.expectIntact(parts)

		left := s.partsAtNextCall(afterDelete)
		s.expectOrderlyTeardown(func() { s.unblock(beforeDelete) })
		s.awaitGone()
		s.Expect(left()).To(BeEmpty(), "when %s was called", afterDelete)
		if namespace.DeletionTimestamp != nil {
			s.awaitDeleted(namespace)
		}
		s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized, beforeDelete, afterDelete}))
	}
}

// expectOrderlyTeardown checks that the infrastructure outlives the Machines, which its provider cannot delete without it.
// The namespace controller and the garbage collector delete in any order and retry at any time, so this tries at the worst time.
func (s *site) expectOrderlyTeardown(start func()) {
	s.t.Helper()
	worker := s.machines().Workers[0]
	release := s.holdDeletion(worker)
	start()
	s.awaitWorkers(ContainElement(beDeleting(worker)))
	s.Expect(s.remove(s.object(s.infra))).To(beDenied("Machine"))
	release()
}

// A GitOps tool may delete a Cluster last.
func pruningChildrenFirst(s *site) {
	const clusterFirst = "(?i)delete the Cluster first"
	for _, kind := range []schema.GroupVersionKind{s.plane, s.infra} {
		s.Expect(s.remove(s.object(kind))).To(beDenied(clusterFirst))
		s.patch(kind, `{"metadata":{"labels":null}}`)
		s.Expect(s.remove(s.object(kind))).To(beDenied(clusterFirst), "without its label")
	}

	// Workers come and go while the Cluster lives.
	worker := s.machines().Workers[0]
	s.create(namedWorkersManifest("NAME-spare", newVersion, oldTemplate))
	s.Expect(s.remove(s.neighbour(worker.Name).object(machineKind))).To(Succeed())
	s.awaitWorkers(haveReplaced(worker, 2))
	s.Expect(s.remove(s.object(deploymentKind))).To(Succeed())
	s.awaitDeleted(s.object(deploymentKind))
	s.awaitAtRest()
	s.Expect(s.hooksCalled()).NotTo(ContainElement(beforeDelete))
}

// A paused control plane or MachineDeployment does not process its deletion, so the holds must end with the delete hold, and not before.
func deletionDuringUpgradeHold(s *site) {
	const nextVersion = "v1.35.0"
	before, callsBefore := s.machines(), len(s.calls())
	s.block(beforeUpgrade, beforeDelete)
	s.setVersion(nextVersion)
	s.patch(deploymentKind, workersVersionPatch(nextVersion))
	s.awaitBlocked(beforeUpgrade)

	deletePlainly(s)
	s.awaitBlocked(beforeDelete)
	s.awaitUpstreamRefused()
	s.Expect(s.expectHeldAt(beforeDelete)).To(Equal(before))

	s.unblock(beforeDelete)
	s.awaitGone()
	s.Expect(sequence(s.calls()[callsBefore:])).To(Equal([]string{describe(beforeUpgrade, before.Plane[0].Version, nextVersion), string(beforeDelete), string(afterDelete)}))
}
