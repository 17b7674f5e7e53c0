package lifecycle

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func ourManagerIsDown(t *testing.T, r *rig, awaitTurn func()) {
	// One Cluster has its control plane and its workers held, and the other only its workers.
	both := newSite(t, r)
	workersOnly := both.neighbour("workers")
	workersOnly.create(clusterManifest, infraManifest, planeManifest(newestVersion, oldTemplate), workersManifest(newVersion, oldTemplate))
	both.provision(workersManifest(oldVersion, oldTemplate))
	workersOnly.awaitPassed(afterInitialized)
	workersOnly.awaitProvisioned()
	awaitTurn()

	bystander := newSiteLabelled(t, r, nil)
	both.block(beforeUpgrade)
	workersOnly.block(beforeWorkersUpgrade)
	controlPlaneFirst(both)
	workersOnly.patch(deploymentKind, workersVersionPatch(newestVersion))
	h := newHolds(t, r)
	s, elsewhere, refused := h.idle, newSite(t, r), newRefusedSite(t, r)
	both.awaitBlocked(beforeUpgrade)
	workersOnly.awaitBlocked(beforeWorkersUpgrade)
	elsewhere.block(beforeCreate)
	elsewhere.create(clusterManifest)
	s.create(restoredMachineManifest)
	defer r.ours.Start(t)
	r.ours.Kill()
	bystander.createCluster(workersManifest(oldVersion, oldTemplate))
	deletePlainly(refused)
	refused.setOptIn(false) // or the guard, which cannot answer, would keep its workers

	// In namespaces that opted in, the gates stay shut.
	unreachable := MatchError(ContainSubstring("failed calling webhook"))
	s.Expect(r.editor.Create(t.Context(), s.neighbour("new").object(clusterKind))).To(unreachable)
	s.Expect(h.creating.patchAs(r.editor, clusterKind, `{"spec":{"paused":false}}`)).To(unreachable)
	s.Expect(s.patchAs(r.editor, s.plane, versionPatch(newVersion))).To(unreachable)
	s.Expect(both.patchAs(r.editor, deploymentKind, workersVersionPatch(newestVersion))).To(unreachable)
	s.Expect(s.remove(h.deleting.object(s.infra))).To(unreachable)
	s.Expect(s.remove(s.neighbour("restored").object(machineKind))).To(unreachable, "so remediation waits")
	unused := s.neighbour("unused").object(devMachineKind)
	s.Expect(unstructured.SetNestedMap(unused.Object, map[string]any{}, "spec", "backend", "inMemory")).To(Succeed())
	s.Expect(r.editor.Create(t.Context(), unused)).To(Succeed())
	s.Expect(s.remove(unused)).To(Succeed(), "upstream cleans up after a Machine that it could not create")
	s.patch(s.plane, `{"spec":{"zone":"any other edit goes through"}}`)

	s.Expect(s.release("--namespace", s.Namespace, "--dry-run")).To(And(
		ContainSubstring("Cluster/creating BeforeClusterCreate would be released"),
		ContainSubstring("MockControlPlane/upgrading BeforeClusterUpgrade would be released"),
		ContainSubstring("Cluster/deleting BeforeClusterDelete would be released"),
	))
	s.Expect(h.creating.cluster(s).Spec.Paused).To(HaveValue(BeTrue()))
	s.Expect(h.upgrading.get(s, s.plane).GetAnnotations()).To(HaveKey(clusterv1.PausedAnnotation))

	s.Expect(s.release("--namespace", s.Namespace)).To(ContainSubstring("kubectl label namespace " + s.Namespace + " " + optInLabel + "-"))
	h.areClean(s)
	s.Expect(h.deleting.cluster(s).Finalizers).NotTo(ContainElement(ourFinalizer))
	s.Expect(h.deleting.cluster(s).Annotations).NotTo(HaveKey(blockMoveAnnotation))
	s.setOptIn(false)
	s.Expect(s.release("--namespace", s.Namespace)).To(Equal("Nothing to release."))

	s.Expect(elsewhere.cluster(s).Spec.Paused).To(HaveValue(BeTrue()))
	s.Expect(both.machines()).To(And(HaveField("Plane", run(1, oldVersion)), HaveField("Workers", run(1, oldVersion))))
	s.Expect(workersOnly.machines().Workers).To(run(1, newVersion))
	s.Expect(s.release("--all-namespaces")).To(And(
		ContainSubstring(elsewhere.Namespace+" Cluster/plain BeforeClusterCreate released"),
		ContainSubstring(both.Namespace+" KubeadmControlPlane/plain"),
		ContainSubstring(both.Namespace+" MachineDeployment/plain"),
		ContainSubstring(both.Namespace+" MachineDeployment/workers"),
	))
	both.setOptIn(false)
	for _, released := range []*site{elsewhere, both, workersOnly} {
		released.hasNothingOfOurs(s)
	}
	s.Expect(names(refused.list(s, clusterKind, deploymentKind, poolKind))).To(BeEmpty())
	refused.expectNeverAdopted()
	var clusters clusterv1.ClusterList
	s.Expect(r.Client.List(t.Context(), &clusters)).To(Succeed())
	s.Expect(clusters.Items).To(HaveEach(HaveField("Finalizers", Not(ContainElement(ourFinalizer)))))

	bystander.awaitProvisioned()
	bystander.setVersion(newVersion)
	bystander.awaitPlane(run(1, newVersion))
	bystander.hasNothingOfOurs(bystander)
	deletePlainly(bystander)
	bystander.awaitGone()
	bystander.Expect(bystander.calls()).To(BeEmpty())

	h.awaitMoving()
	both.awaitPlane(run(1, newVersion))
	both.awaitWorkers(run(1, newVersion))
	workersOnly.awaitWorkers(run(1, newestVersion))
}
