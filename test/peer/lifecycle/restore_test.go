package lifecycle

import (
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// backUp returns a running Cluster as a scheduled backup has it: not paused, and with its finalizers. Owners come before what they own.
func (s *site) backUp() []unstructured.Unstructured {
	return s.list(s, clusterKind, devClusterKind, templateOf(devMachineKind), templateOf(kubeadmConfigKind), kubeadmPlaneKind,
		deploymentKind, setKind, machineKind, devMachineKind, kubeadmConfigKind, secretKind)
}

// restore creates the objects, without their status, as a user who lacks the verb move.
func (s *site) restore(backup []unstructured.Unstructured) {
	s.t.Helper()
	uids := map[types.UID]types.UID{}
	for _, original := range backup {
		restored := original.DeepCopy()
		restored.SetNamespace(s.Namespace)
		restored.SetResourceVersion("")
		owners := restored.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = uids[owners[i].UID]
		}
		restored.SetOwnerReferences(owners)
		s.Expect(s.rig.editor.Create(s.t.Context(), restored)).To(Succeed())
		uids[original.GetUID()] = restored.GetUID()
	}
}

// The restored Cluster is held like a new one. But it has servers, which only upstream can tear down.
func deleteRestoredCluster(s *site, backup []unstructured.Unstructured) {
	s.block(beforeCreate, beforeDelete)
	s.restore(backup)
	s.awaitBlocked(beforeCreate)
	parts := s.guardedParts()

	deletePlainly(s)
	s.Consistently(func(g Gomega) []string { return s.cluster(g).Finalizers }).Should(ContainElement(clusterv1.ClusterFinalizer))
	s.awaitBlocked(beforeDelete)
	s.awaitRetries(beforeDelete)
	s.expectIntact(parts)

	// Only upstream's teardown waits for this Machine.
	worker := s.machines().Workers[0]
	const keep = "example.com/keep"
	s.neighbour(worker.Name).patch(machineKind, `{"metadata":{"finalizers":["`+clusterv1.MachineFinalizer+`","`+keep+`"]}}`)
	s.unblock(beforeDelete)
	s.Eventually(func(g Gomega) []string { return s.neighbour(worker.Name).get(g, machineKind).GetFinalizers() }).Should(ConsistOf(keep))
	s.Expect(s.cluster(s).Finalizers).To(ContainElement(clusterv1.ClusterFinalizer))
	s.neighbour(worker.Name).patch(machineKind, `{"metadata":{"finalizers":null}}`)
	s.awaitGone()
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, beforeDelete, afterDelete}))
}
