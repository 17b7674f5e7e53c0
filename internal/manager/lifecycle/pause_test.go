package lifecycle_test

import (
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

func upgradeInOrder(s *site) {
	plane := s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	workers := s.workers(objects.DeploymentKind, "md", "c", v1)
	s.block(plan.BeforeClusterUpgrade, plan.BeforeControlPlaneUpgrade, plan.AfterControlPlaneUpgrade, plan.BeforeWorkersUpgrade)
	s.Expect(workers.wants(v2)).To(Succeed())
	s.awaitWaiting("c", plan.BeforeWorkersUpgrade, "the control plane")
	s.Expect(plane.wants(v2)).To(Succeed())

	for _, hook := range []plan.Hook{plan.BeforeClusterUpgrade, plan.BeforeControlPlaneUpgrade} {
		s.awaitBlocked("c", hook)
		s.Expect(plane.marks()).To(And(bePaused(), ContainSubstring(objects.BlockMoveAnnotation)))
		s.Expect(s.Hooks("c")()).To(ContainSubstring("set MockControlPlane c back to v1.32.0, MachineDeployment md back to v1.32.0, and undo any change of template"))
		s.unblock(hook)
	}
	s.Expect(string(s.ext.Calls("beforeclusterupgrade")[0].Body)).To(ContainSubstring(`"controlPlaneUpgrades":[{"version":"v1.33.0"}],"workersUpgrades":[{"version":"v1.33.0"}]`))
	s.awaitWaiting("c", plan.AfterControlPlaneUpgrade, "the control plane")
	s.Expect(plane.marks()).NotTo(Or(bePaused(), ContainSubstring(objects.BlockMoveAnnotation)))
	plane.runs(v2)
	for _, hook := range []plan.Hook{plan.AfterControlPlaneUpgrade, plan.BeforeWorkersUpgrade} {
		s.awaitBlocked("c", hook)
		s.Expect(workers.marks()).To(bePaused())
		s.unblock(hook)
	}

	s.awaitWaiting("c", plan.AfterWorkersUpgrade, "MachineDeployment md")
	s.Expect(workers.marks()).NotTo(bePaused())
	workers.status(`{"versions":[{"version":"` + v2 + `"}],"readyReplicas":0}`)
	s.Consistently(s.upgradeCalls).WithArguments("c").Should(HaveLen(4), "the Machine has no Node yet")
	workers.runs(v2)
	s.awaitDone("c", plane, workers)
	s.Expect(s.upgradeCalls("c")).To(Equal(wholeUpgrade(v1, v2)))
	s.Expect(s.ext.Count("afterworkersupgrade")).To(Equal(1))
}

func workersAlone(s *site) {
	s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v2)
	first, second := s.workers(objects.DeploymentKind, "a", "c", v1), s.workers(objects.DeploymentKind, "b", "c", v1)

	// A new group cannot claim that the hook has passed.
	forged := s.part(objects.DeploymentKind, "forged")
	forged.SetAnnotations(map[string]string{objects.StateAnnotation: `{"cluster":"c","running":{"hook":"AfterWorkersUpgrade","to":"` + v2 + `"}}`})
	forged.Object["spec"] = map[string]any{"clusterName": "c", "replicas": int64(0)}
	s.Expect(s.asEditor().Create(s.t.Context(), forged.Unstructured)).To(Succeed())
	s.Expect(forged.GetAnnotations()).To(BeEmpty())

	s.block(plan.BeforeWorkersUpgrade)
	s.Expect(first.wants(v2)).To(Succeed())
	s.awaitBlocked("c", plan.BeforeWorkersUpgrade)
	s.Patch(first.Unstructured, `{"metadata":{"annotations":null,"labels":null}}`)
	s.Expect(first.marks()).To(bePaused())
	s.unblock(plan.BeforeWorkersUpgrade)
	s.awaitWaiting("c", plan.AfterWorkersUpgrade, "MachineDeployment a, MachineDeployment b")

	calls := s.ext.Count("beforeworkersupgrade")
	s.Expect(second.wants(v2)).To(Succeed())
	s.Expect(second.GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	first.runs(v2)
	second.runs(v2)
	s.awaitDone("c", first, second)
	s.Expect(s.upgradeCalls("c")).To(Equal(wholeUpgrade(v1, v2)[3:5]))
	s.Expect([]int{s.ext.Count("beforeworkersupgrade"), s.ext.Count("afterworkersupgrade")}).To(Equal([]int{calls, 1}))
}

func noHandler(s *site) {
	plane := s.handle(plan.BeforeClusterDelete).start("c", mockplane.Kind, v1)
	s.setRejectMode()
	for _, p := range []*part{s.workers(objects.PoolKind, "pool", "c", v1), s.workers(objects.DeploymentKind, "md", "c", v1), plane} {
		s.Expect(p.wants(v3)).To(Succeed())
		s.Expect(p.GetAnnotations()).To(BeEmpty())
	}
	s.Consistently(s.Hooks("c")).Should(HavePrefix("running True"))
}

func secondMinorAndRollback(s *site) {
	plane := s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	s.block(plan.BeforeClusterUpgrade)
	s.Expect(plane.wants(v2)).To(Succeed())
	s.Expect(plane.wants(v3)).To(beDenied("still runs v1.32.0, so v1.34.0 would skip a minor version"))
	s.unblock(plan.BeforeClusterUpgrade)
	s.awaitWaiting("c", plan.AfterControlPlaneUpgrade, "the control plane")

	s.block(plan.BeforeClusterUpgrade)
	plane.status(`{"versions":[{"version":"` + v1 + `"},{"version":"` + v2 + `"}]}`)
	s.Expect(plane.wants(v1)).To(Succeed())
	s.Expect(plane.GetAnnotations()).To(BeEmpty())
	s.awaitDone("c", plane)
	s.Eventually(s.Events(s.cluster("c"))).Should(ContainElement(HavePrefix("Warning UpgradeRolledBack: MockControlPlane c goes back from v1.33.0 to v1.32.0")))
	s.Expect(s.upgradeCalls("c")).To(Equal(wholeUpgrade(v1, v2)[:2]))
}

func annotationBlocks(s *site) {
	const key = clusterv1.BeforeClusterUpgradeHookAnnotationPrefix + "/change-freeze"
	plane := s.handle().start("c", mockplane.Kind, v1)
	s.annotate("c", key, `""`)
	s.Expect(plane.wants(v2)).To(Succeed())
	s.Eventually(s.Hooks("c")).Should(And(HavePrefix("running False HookBlocked: BeforeClusterUpgrade"), ContainSubstring(key)))
	s.Expect(plane.marks()).To(bePaused())
	s.Expect(s.manager.Metrics()).To(ContainSubstring(`capi_runtime_sdk_blocked_clusters{handler="",hook="BeforeClusterUpgrade"}`))
	s.annotate("c", key, "null")
	s.awaitDone("c", plane)
}

func pausePreventsRepair(s *site) {
	const metric = "capi_runtime_sdk_repair_blocked_clusters"
	plane := s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	machine := s.machine("m", "c", clusterv1.MachineControlPlaneLabel, "")
	s.block(plan.BeforeClusterUpgrade)
	s.Expect(plane.wants(v2)).To(Succeed())
	s.awaitBlocked("c", plan.BeforeClusterUpgrade)

	machine.status(`{"conditions":[{"type":"HealthCheckSucceeded","status":"False"}]}`)
	says := And(ContainSubstring("prevents the repair of Machine m"), ContainSubstring("To call the upgrade off"), ContainSubstring("skip-hook=BeforeClusterUpgrade"))
	s.Eventually(s.Hooks("c")).Should(And(HavePrefix("running False RepairBlocked"), says))
	s.Eventually(s.Events(s.cluster("c"))).Should(ContainElement(And(HavePrefix("Warning RepairBlocked"), says)))
	s.Expect(s.manager.Sum(metric)).To(BeEquivalentTo(1))

	s.Expect(plane.wants(v1)).To(Succeed())
	s.awaitDone("c", plane)
	s.Expect(s.manager.Sum(metric)).To(BeZero())
}

// writeAsManager bypasses the webhooks.
func (s *site) writeAsManager(object client.Object, state string) {
	s.t.Helper()
	s.Expect(s.env.Client.Patch(s.t.Context(), object, mergePatch(`{"metadata":{"annotations":{%q:%q}}}`, objects.StateAnnotation, state),
		client.FieldOwner(objects.FieldManager))).To(Succeed())
}

func damagedState(s *site) {
	s.handle(plan.ClusterHooks...)
	first, second := s.start("first", mockplane.Kind, v1), s.start("second", mockplane.Kind, v1)
	s.writeAsManager(s.NewCluster("first"), `{"createHeld":`)
	s.writeAsManager(second.Unstructured, `{"held":{"hook":"BeforeClusterDelete"}}`)
	for _, plane := range []*part{first, second} {
		s.Eventually(s.Hooks(plane.GetName())).Should(And(HavePrefix("running False StateDamaged"), ContainSubstring("`runtime-sdk release` removes it")))
		s.Expect(plane.wants(v2)).To(beDenied("is damaged"))
		s.Expect(s.env.Client.Delete(s.t.Context(), plane.Unstructured)).To(beDenied("kept until BeforeClusterDelete"))
	}

	s.Expect(s.release()).To(And(ContainSubstring("Cluster/first - released"), ContainSubstring("MockControlPlane/second - released")))
	s.block(plan.BeforeClusterUpgrade)
	for _, plane := range []*part{first, second} {
		s.Expect(plane.wants(v2)).To(Succeed())
		s.awaitBlocked(plane.GetName(), plan.BeforeClusterUpgrade)
	}
}

func laterRelease(s *site) {
	plane := s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	s.writeAsManager(s.NewCluster("c"), `{"later":[1],"initializedPending":true}`)
	s.writeAsManager(plane.Unstructured, `{"later":[2]}`)
	s.Expect(plane.wants(v2)).To(Succeed())
	plane.runs(v2)
	s.Eventually(s.upgradeCalls).WithArguments("c").Should(HaveLen(4))
	s.Eventually(plane.marks).Should(ContainSubstring(objects.StateAnnotation + `:{"later":[2]}`))
	s.Expect(s.cluster("c").Annotations).To(HaveKeyWithValue(objects.StateAnnotation, `{"later":[1]}`))
}

func secondCluster(s *site) {
	plane := s.handle(plan.ClusterHooks...).start("first", mockplane.Kind, v1)
	s.block(plan.BeforeClusterUpgrade)
	s.Expect(plane.wants(v2)).To(Succeed())
	s.awaitBlocked("first", plan.BeforeClusterUpgrade)

	// The extension would let this one upgrade, and so would its skip.
	second := s.NewCluster("a-second")
	second.Spec.ControlPlaneRef = objects.ReferenceTo(plane.Unstructured)
	second.Annotations = map[string]string{runtimev1.SkipHookAnnotation: "BeforeClusterUpgrade,BeforeControlPlaneUpgrade"}
	s.Create(second)
	s.Eventually(s.Hooks("a-second")).Should(HavePrefix("running True"))
	s.Patch(plane.Unstructured, `{"metadata":{"labels":{"`+clusterv1.ClusterNameLabel+`":"a-second"}}}`)
	s.Expect(plane.wants("v1.33.1")).To(Succeed())
	s.Eventually(s.upgradeCalls).WithArguments("first").Should(ContainElement("BeforeClusterUpgrade v1.32.0 v1.33.1"))
	s.Consistently(plane.marks).Should(bePaused())
	s.Expect(s.upgradeCalls("a-second")).To(BeEmpty())
}

func releaseLiftsAll(s *site) {
	s.handle(plan.ClusterHooks...)
	managed, added := s.start("managed", managedKind, v1), s.start("added", addedKind, v1)
	workers, pool := s.workers(objects.DeploymentKind, "md", "managed", v1), s.workers(objects.PoolKind, "pool", "added", "v1.31.0")
	s.Expect(pool.wants(v1)).To(Succeed())
	s.start("deleted", mockplane.Kind, v1)
	s.block(plan.ClusterHooks...)
	for _, p := range []*part{managed, added, workers} {
		s.Expect(p.wants(v2)).To(Succeed())
	}
	s.Expect(pool.wants(v2)).To(beDenied("not yet"))
	s.Patch(s.NewCluster("deleted"), `{"metadata":{"finalizers":["`+clusterv1.ClusterFinalizer+`"]}}`)
	s.Delete(s.NewCluster("deleted"))
	s.awaitBlocked("deleted", plan.BeforeClusterDelete)

	s.Expect(s.release()).To(And(
		ContainSubstring("MockManagedControlPlane/managed BeforeClusterUpgrade released"), ContainSubstring("AddedControlPlane/added BeforeClusterUpgrade released"),
		ContainSubstring("MachineDeployment/md BeforeWorkersUpgrade released"), ContainSubstring("MachinePool/pool - released"),
		ContainSubstring("Cluster/deleted BeforeClusterDelete released"),
	))
	for _, p := range []*part{managed, added, workers, pool} {
		s.Expect(p.marks()).NotTo(ContainSubstring(objects.Group))
	}
	s.Expect(objects.Rejection(s.cluster("added"))).To(BeNil())
	s.Expect(s.cluster("deleted")).To(And(HaveField("Finalizers", ConsistOf(clusterv1.ClusterFinalizer)), HaveField("Annotations", Not(HaveKey(objects.BlockMoveAnnotation)))))
}

func afterHookStaysDue(s *site) {
	plane := s.handle(plan.BeforeClusterUpgrade, plan.AfterClusterUpgrade).start("c", mockplane.Kind, v1)
	workers := s.workers(objects.DeploymentKind, "md", "c", v2)
	s.block(plan.AfterClusterUpgrade)
	s.Expect(plane.wants(v2)).To(Succeed())
	plane.runs(v2)
	s.awaitBlocked("c", plan.AfterClusterUpgrade)

	workers.status(`{"readyReplicas":0}`)
	s.Expect(plane.wants(v3)).To(Succeed())
	s.Consistently(plane.marks).Should(bePaused())
	s.unblock(plan.AfterClusterUpgrade)
	s.awaitWaiting("c", plan.AfterClusterUpgrade, "the control plane, MachineDeployment md")

	// This one has never been due.
	s.Expect(plane.wants("v1.34.1")).To(Succeed())
	s.Eventually(s.Events(s.cluster("c"))).Should(ContainElement(HavePrefix("Warning UpgradeOvertaken: AfterClusterUpgrade (v1.34.0) is not called for MockControlPlane c")))
}
