package lifecycle_test

import (
	"strings"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

func deletedDuringCreateHold(s *site) {
	s.handle(plan.ClusterHooks...).block(plan.BeforeClusterCreate, plan.BeforeClusterDelete)
	s.apply(s.input("deleted-during-create-hold")...)
	s.awaitBlocked("shop", plan.BeforeClusterCreate)
	s.Delete(s.NewCluster("shop"))
	s.awaitBlocked("shop", plan.BeforeClusterDelete)
	s.unblock(plan.BeforeClusterCreate)
	s.Consistently(s.Hooks("shop")).Should(HavePrefix("paused False"))
	s.Expect(s.cluster("shop").Annotations).To(HaveKey(objects.BlockMoveAnnotation))
	s.unblock(plan.BeforeClusterDelete)
	s.Eventually(s.Hooks("shop")).Should(Equal("gone"))
}

func pausedFalseServerSide(s *site) {
	s.handle(plan.ClusterHooks...).block(plan.BeforeClusterCreate)
	manifest := s.input("paused-false-server-side")[0]
	apply := func(manifest string) {
		s.Kubectl(manifest, "apply", "--server-side", "--field-manager=helm", "-f", "-")
	}
	apply(manifest)
	s.awaitBlocked("shop", plan.BeforeClusterCreate)
	s.unblock(plan.BeforeClusterCreate)
	s.Eventually(s.Hooks("shop")).Should(HavePrefix("running True"))
	s.Expect(objects.PausedManagers(s.cluster("shop"))).To(ConsistOf(And(HaveField("Manager", "helm"), HaveField("Operation", BeEquivalentTo("Apply")))))
	paused := strings.ReplaceAll(manifest, "  paused: false", "  paused: true")
	apply(paused)
	s.Expect(s.Hooks("shop")()).To(HavePrefix("paused"))

	apply(strings.ReplaceAll(paused, "shop", "wished"))
	s.Eventually(s.Hooks("wished")).Should(MatchRegexp(`^paused True HookPassed: BeforeClusterCreate passed. The Cluster stays paused, .* kubectl patch cluster wished`))
	s.Patch(s.NewCluster("wished"), `{"spec":{"paused":false}}`)
	s.Eventually(s.Hooks("wished")).Should(Equal("running True HookPassed: BeforeClusterCreate passed"))
}

// expectDeletedAsRunning deletes the Cluster of restored-running-cluster.yaml.
func (s *site) expectDeletedAsRunning() {
	s.t.Helper()
	workers := s.part(objects.DeploymentKind, "shop-workers")
	s.Delete(s.NewCluster("shop"))
	s.awaitBlocked("shop", plan.BeforeClusterDelete)
	s.Expect(s.env.Client.Delete(s.t.Context(), workers.Unstructured)).To(beDenied("kept until BeforeClusterDelete"))
	s.unblock(plan.BeforeClusterDelete)
	s.Eventually(s.Hooks("shop")).Should(Equal("running True HookPassed: BeforeClusterDelete passed"))
	s.Expect(s.cluster("shop").Finalizers).To(ConsistOf(clusterv1.ClusterFinalizer, runtimev1.AfterClusterDeleteFinalizer))
	s.Expect(workers.refresh()).To(Succeed())
	s.Expect(workers.GetDeletionTimestamp()).To(BeNil())
	s.Expect(workers.GetFinalizers()).To(HaveLen(1))
}

func restoredRunningCluster(s *site) {
	s.handle(plan.ClusterHooks...).block(plan.ClusterHooks...)
	s.apply(s.input("restored-running-cluster")...)
	s.Consistently(s.Hooks("shop")).Should(Equal("running none"))
	s.expectDeletedAsRunning()
	s.Expect(s.ext.Count("beforeclustercreate")).To(BeZero())
}

func restoredByEditor(s *site) {
	s.handle(plan.ClusterHooks...).block(plan.ClusterHooks...)
	for _, document := range s.input("restored-running-cluster") {
		object := &unstructured.Unstructured{}
		s.Expect(yaml.Unmarshal([]byte(document), object)).To(Succeed())
		object.SetNamespace(s.Namespace)
		s.Expect(s.asEditor().Create(s.t.Context(), object)).To(Succeed())
	}
	s.awaitBlocked("shop", plan.BeforeClusterCreate)
	s.expectDeletedAsRunning()
}

func restoredUpgradeHold(s *site) {
	s.handle(plan.ClusterHooks...).block(plan.BeforeClusterUpgrade)
	documents, plane := s.input("restored-upgrade-hold"), s.part(mockplane.Kind, "shop")
	s.apply(documents[0], strings.ReplaceAll(documents[0], "shop", "abandoned"))
	s.Patch(plane.Unstructured, `{"metadata":{"annotations":null}}`)
	s.Consistently(plane.marks).Should(bePaused())

	s.apply(documents[1])
	s.awaitBlocked("shop", plan.BeforeClusterUpgrade)
	s.Expect(plane.marks()).To(bePaused())
	s.unblock(plan.BeforeClusterUpgrade)
	s.Eventually(plane.marks).ShouldNot(bePaused())
	s.Expect(s.upgradeCalls("shop")).To(Equal(wholeUpgrade("v1.33.1", "v1.34.1")[:2]))

	// A paused object would not process its deletion.
	abandoned := s.part(mockplane.Kind, "abandoned")
	s.Patch(abandoned.Unstructured, `{"metadata":{"finalizers":["example.com/provider"]}}`)
	s.Expect(abandoned.marks()).To(bePaused())
	s.Delete(abandoned.Unstructured)
	s.Eventually(abandoned.marks).ShouldNot(ContainSubstring(objects.Group))
}

func moverWithoutVerb(s *site) {
	s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	editor, machine := s.asEditor(), s.machine("m", "c", clusterv1.MachineControlPlaneLabel, "")
	pause := func(user client.Client, tool string) error {
		return user.Patch(s.t.Context(), s.NewCluster("c"), mergePatch(`{"spec":{"paused":true}}`), client.FieldOwner(tool), client.DryRunAll)
	}
	s.Expect(pause(editor, "clusterctl")).To(beDenied(`user "editor" cannot move lifecyclehooks .* required to run clusterctl move`))
	s.Expect(pause(editor, "kubectl")).To(Succeed())
	s.Expect(pause(s.env.Client, "clusterctl")).To(Succeed())

	s.Patch(machine.Unstructured, `{"metadata":{"annotations":{"`+objects.MoveAnnotation+`":""}}}`)
	s.Expect(editor.Delete(s.t.Context(), machine.Unstructured)).To(beDenied("cannot move"))
	s.Expect(editor.Patch(s.t.Context(), s.NewCluster("c"), mergePatch(`{"metadata":{"annotations":{%q:"BeforeClusterDelete"}}}`, runtimev1.SkipHookAnnotation))).To(beDenied("cannot skip"))
}

func orderOfTeardown(s *site) {
	plane := s.handle(plan.ClusterHooks...).start("c", mockplane.Kind, v1)
	infrastructure := s.part(infraKind, "c").create("c", "{}")
	planeMachine, worker := s.machine("plane", "c", clusterv1.MachineControlPlaneLabel, ""), s.machine("worker", "c", clusterv1.MachineDeploymentNameLabel, "md")
	s.Patch(s.NewCluster("c"), `{"metadata":{"finalizers":["`+clusterv1.ClusterFinalizer+`"]},"spec":{"infrastructureRef":{"apiGroup":"`+infraKind.Group+`","kind":"MockCluster","name":"c"}}}`)
	planeMachine.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(plane, mockplane.Kind)})
	s.Expect(s.env.Client.Update(s.t.Context(), planeMachine.Unstructured)).To(Succeed())
	s.Delete(s.NewCluster("c"))
	s.Eventually(s.Hooks("c")).Should(Equal("running True HookPassed: BeforeClusterDelete passed"))

	remove := func(p *part) error { return s.env.Client.Delete(s.t.Context(), p.Unstructured) }
	s.Expect(remove(plane)).To(beDenied("kept until Machine worker of Cluster c is gone"))
	s.Expect(remove(worker)).To(Succeed())
	s.Expect(remove(plane)).To(Succeed())
	s.Expect(remove(infrastructure)).To(beDenied("kept until Machine plane of Cluster c is gone"))
	s.Expect(remove(planeMachine)).To(Succeed())
	s.Expect(remove(infrastructure)).To(Succeed())
}

func restoredUnderReleaseOne(s *site) {
	s.handle(plan.ClusterHooks...).block(plan.ClusterHooks...)
	documents := s.input("restored-running-cluster")
	s.apply(documents[0])
	s.part(objects.MachineKind, "m").create("shop", `{"clusterName":"shop","providerID":"mock://m"}`)
	cluster := &unstructured.Unstructured{}
	s.Expect(yaml.Unmarshal([]byte(documents[1]+"  paused: true\n"), cluster)).To(Succeed())
	cluster.SetNamespace(s.Namespace)
	cluster.SetAnnotations(map[string]string{objects.StateAnnotation: `{"createHeld":true,"initializedPending":true}`})
	s.Expect(s.env.Client.Create(s.t.Context(), cluster, client.FieldOwner(objects.FieldManager))).To(Succeed())
	s.awaitBlocked("shop", plan.BeforeClusterCreate)
	s.expectDeletedAsRunning()
}
