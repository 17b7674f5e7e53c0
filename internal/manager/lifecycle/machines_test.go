package lifecycle_test

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

// withMachineHooks opts in, and creates the Cluster c.
func (s *site) withMachineHooks() *site {
	s.OptInMachines().CreateCluster("c")
	return s
}

func (s *site) createMachine(name string, changes ...func(*clusterv1.Machine)) *clusterv1.Machine {
	s.t.Helper()
	machine := s.NewMachine(name, "c")
	for _, change := range changes {
		change(machine)
	}
	s.Create(machine)
	return machine
}

func provisioned(machine *clusterv1.Machine) { machine.Spec.ProviderID = "mock://" + machine.Name }

func (s *site) annotationsOf(machine *clusterv1.Machine) func() (map[string]string, error) {
	return func() (map[string]string, error) {
		fresh := &clusterv1.Machine{}
		err := s.env.Client.Get(s.t.Context(), client.ObjectKeyFromObject(machine), fresh)
		return fresh.Annotations, err
	}
}

// upstreamWaits sets the Deleting condition, as upstream does when it gets to a deletion hook.
func (s *site) upstreamWaits(machine *clusterv1.Machine, reason string) {
	s.t.Helper()
	s.Expect(objects.Update(s.t.Context(), s.env.Client, machine, func(machine *clusterv1.Machine) error {
		return objects.StoreCondition(s.t.Context(), s.env.Client, machine, metav1.Condition{
			Type: clusterv1.MachineDeletingCondition, Status: metav1.ConditionTrue, Reason: reason, LastTransitionTime: metav1.Now(),
		}, objects.Wait{})
	})).To(Succeed())
}

func (s *site) awaitMachineBlocked(name string, hook plan.Hook) {
	s.t.Helper()
	s.Eventually(s.MachineHooks(name)).Should(MatchRegexp(`^\w+ False HookBlocked: %[1]s is waiting: .* blocks: not yet.* annotate the Machine with \S+=%[1]s`, hook))
}

// A matcher keeps state, so parallel tests cannot share one.
func haveDeletionHolds() OmegaMatcher {
	return And(HaveLen(2), HaveKey(objects.DrainAnnotation), HaveKey(objects.TerminateAnnotation))
}

func waitOnlyToTerminate() OmegaMatcher {
	return And(HaveLen(2), HaveKey(objects.BlockMoveAnnotation), HaveKey(objects.TerminateAnnotation))
}

func machineLife(s *site) {
	s.withMachineHooks().handle(plan.MachineHooks...).block(plan.MachineHooks...)
	machine := s.createMachine("m")
	s.Expect(machine.Annotations).To(HaveKey(clusterv1.PausedAnnotation))
	s.awaitMachineBlocked("m", plan.BeforeMachineCreate)
	s.Expect(s.manager.Sum("capi_runtime_sdk_blocked_machines", s.Namespace+`-ext",hook="BeforeMachineCreate"`)).To(BeEquivalentTo(1))
	s.unblock(plan.BeforeMachineCreate)
	s.Eventually(s.MachineHooks("m")).Should(Equal("running True HookPassed: BeforeMachineCreate passed"))
	s.Expect(s.annotationsOf(machine)()).To(haveDeletionHolds())

	server := s.part(infraKind, "m")
	server.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(machine, objects.MachineKind)})
	server.create("c", "{}")
	s.Expect(s.env.Client.Delete(s.t.Context(), server.Unstructured, client.DryRunAll)).To(Succeed(), "while its Machine lives")

	s.Delete(machine)
	s.Consistently(func() int { return s.ext.Count(handler(plan.BeforeMachineDrain)) }).Should(BeZero(), "upstream may skip the drain")
	s.upstreamWaits(machine, clusterv1.MachineDeletingWaitingForPreDrainHookReason)
	s.awaitMachineBlocked("m", plan.BeforeMachineDrain)
	s.unblock(plan.BeforeMachineDrain)
	s.Eventually(s.annotationsOf(machine)).Should(waitOnlyToTerminate())
	s.Expect(s.ext.Count(handler(plan.BeforeMachineTerminate))).To(BeZero(), "the drain is under way")

	s.upstreamWaits(machine, clusterv1.MachineDeletingWaitingForPreTerminateHookReason)
	s.awaitMachineBlocked("m", plan.BeforeMachineTerminate)
	s.Expect(s.env.Client.Delete(s.t.Context(), server.Unstructured)).To(beDenied("kept until the deletion hooks of Machine m have passed"))
	s.unblock(plan.BeforeMachineTerminate)
	s.Eventually(s.annotationsOf(machine)).Should(BeEmpty())
	s.Delete(server.Unstructured)

	var request sdkhooks.BeforeMachineTerminateRequest
	s.Expect(json.Unmarshal(s.ext.Calls(handler(plan.BeforeMachineTerminate))[0].Body, &request)).To(Succeed())
	s.Expect(request).To(And(
		HaveField("OperationID", hooksv1.OperationID(machine.UID, "BeforeMachineTerminate")), HaveField("Cause", sdkhooks.DeletionCauseOther),
		HaveField("Cluster.Name", "c"), HaveField("Machine.Kind", "Machine"), HaveField("Machine.ManagedFields", BeEmpty()), HaveField("Machine.Status.Conditions", Not(BeEmpty())),
	))
	s.Eventually(s.Events(machine)).Should(ContainElements(HavePrefix("Normal HookBlocked: BeforeMachineDrain"), HavePrefix("Normal HookPassed: BeforeMachineTerminate passed")))
}

func onlyDrainHasHandler(s *site) {
	s.withMachineHooks().handle(plan.BeforeMachineDrain).block(plan.BeforeMachineDrain)
	drained, undrained := s.createMachine("drained"), s.createMachine("undrained")
	server := s.part(infraKind, "drained")
	server.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(drained, objects.MachineKind)})
	server.create("c", "{}")
	s.Delete(drained)
	s.upstreamWaits(drained, clusterv1.MachineDeletingWaitingForPreDrainHookReason)
	s.awaitMachineBlocked("drained", plan.BeforeMachineDrain)
	s.Expect(s.env.Client.Delete(s.t.Context(), server.Unstructured)).To(beDenied("kept until"), "as by the garbage collector")

	s.Delete(undrained)
	s.upstreamWaits(undrained, clusterv1.MachineDeletingWaitingForPreTerminateHookReason)
	s.Eventually(s.annotationsOf(undrained)).Should(BeEmpty())
	s.unblock(plan.BeforeMachineDrain)
	s.Eventually(s.annotationsOf(drained)).Should(BeEmpty())
	s.Consistently(s.Events(undrained)).Should(BeEmpty())
}

func strayControlPlaneMachine(s *site) {
	s.OptInMachines()
	cluster, infra := s.NewCluster("c"), s.part(infraKind, "c").create("c", "{}")
	mockplane.For(cluster, v1)
	cluster.Spec.InfrastructureRef, cluster.Finalizers = objects.ReferenceTo(infra.Unstructured), []string{clusterv1.ClusterFinalizer}
	s.Create(cluster)
	s.machine("stray", "c", clusterv1.MachineControlPlaneLabel, "")
	s.Delete(cluster)
	s.Delete(infra.Unstructured)
}

func machineDeletedWhileHeld(s *site) {
	s.withMachineHooks().handle(plan.MachineHooks...).block(plan.MachineHooks...)
	machine := s.createMachine("m")
	s.awaitMachineBlocked("m", plan.BeforeMachineCreate)
	s.Delete(machine)
	s.Eventually(s.annotationsOf(machine)).ShouldNot(HaveKey(clusterv1.PausedAnnotation))
	s.Expect(s.annotationsOf(machine)()).To(BeEmpty())
	s.Eventually(s.MachineHooks("m")).Should(HavePrefix("running True"))
}

func editsOfHeldMachine(s *site) {
	s.withMachineHooks().handle(plan.MachineHooks...).block(plan.MachineHooks...)
	machine, editor := s.createMachine("m"), s.asEditor()
	annotate := func(c client.Client, key, jsonValue string) error {
		return c.Patch(s.t.Context(), machine, mergePatch(`{"metadata":{"annotations":{%q:%s}}}`, key, jsonValue))
	}
	strip := func() { s.Patch(machine, `{"metadata":{"annotations":null}}`) }
	held := machine.DeepCopy().Annotations
	strip()
	s.Expect(annotate(editor, clusterv1.PausedAnnotation, "null")).To(Succeed())
	s.Expect(s.annotationsOf(machine)()).To(Equal(held))

	s.Expect(annotate(editor, runtimev1.SkipHookAnnotation, `"BeforeMachineCreate"`)).To(beDenied("cannot skip lifecyclehooks"))
	s.Expect(annotate(s.env.Client, runtimev1.SkipHookAnnotation, `"BeforeClusterDelete"`)).To(beDenied("must be one of .BeforeMachineCreate"))
	s.Expect(annotate(editor, clusterv1.PausedAnnotation, `"mine"`)).To(Succeed())
	s.Expect(annotate(s.env.Client, runtimev1.SkipHookAnnotation, `"BeforeMachineCreate"`)).To(Succeed())
	s.Eventually(s.MachineHooks("m")).Should(HavePrefix("paused True HookSkipped"), "the user's pause stays")

	strip()
	s.Expect(s.annotationsOf(machine)()).To(haveDeletionHolds())
}

func machinesNotHeldAtCreate(s *site) {
	s.withMachineHooks().ext = mockext.New(s.t, offers(plan.MachineHooks)...)
	s.block(plan.MachineHooks...)
	config := s.NewConfig("ext", s.ext)
	config.Spec.ObjectSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "exempt", Operator: metav1.LabelSelectorOpDoesNotExist}}}
	s.Register(config)
	label := func(key string) func(*clusterv1.Machine) { return func(m *clusterv1.Machine) { m.Labels[key] = "x" } }

	s.Expect(s.createMachine("restored", provisioned).Annotations).To(haveDeletionHolds())
	s.Expect(s.createMachine("pooled", label(clusterv1.MachinePoolNameLabel)).Annotations).To(haveDeletionHolds())
	exempt := s.createMachine("exempt", label("exempt"))
	s.Consistently(s.annotationsOf(exempt)).Should(BeEmpty())
	s.Patch(exempt, `{"metadata":{"labels":{"exempt":null}}}`)
	s.Eventually(s.annotationsOf(exempt)).Should(haveDeletionHolds())
	s.Expect(s.ext.Count(handler(plan.BeforeMachineCreate))).To(BeZero())
}

// While the extension is not discovered, the controller adds no annotation, so only the webhook can.
func machineDeletedAtOnce(s *site) {
	machine, discover := s.withMachineHooks().createMachine("m"), make(chan struct{})
	s.ext = mockext.New(s.t)
	s.ext.Reply(mockext.Discovery, mockext.Reply{Until: discover, Body: mockext.Discovered(offers([]plan.Hook{plan.BeforeMachineTerminate})...)})
	s.block(plan.BeforeMachineTerminate)
	s.Create(s.NewConfig("ext", s.ext))
	s.Delete(machine)
	s.Expect(s.annotationsOf(machine)()).To(And(HaveKey(objects.DrainAnnotation), HaveKey(objects.TerminateAnnotation)))

	s.upstreamWaits(machine, clusterv1.MachineDeletingWaitingForPreDrainHookReason)
	s.Eventually(s.MachineHooks("m")).Should(HavePrefix("running False ExtensionNotDiscovered"))
	close(discover)
	s.Eventually(s.annotationsOf(machine)).Should(waitOnlyToTerminate())
	s.upstreamWaits(machine, clusterv1.MachineDeletingWaitingForPreTerminateHookReason)
	s.awaitMachineBlocked("m", plan.BeforeMachineTerminate)
}

func machineWithoutCluster(s *site) {
	s.OptInMachines()
	s.handle(plan.BeforeMachineCreate).createMachine("m")
	s.Eventually(s.MachineHooks("m")).Should(MatchRegexp(`^paused False HookFailed: .* needs the Machine's Cluster: .*"c" not found`))
	s.CreateCluster("c")
	s.Eventually(s.MachineHooks("m")).Should(HavePrefix("running True"))
}

func nothingLeftOnMachines(s *site) {
	s.withMachineHooks().handle(plan.MachineHooks...).block(plan.MachineHooks...)
	config, namespace := s.NewConfig("ext", s.ext), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
	leave := func(name string, how func()) {
		s.t.Helper()
		waiting, running := s.createMachine(name), s.createMachine(name+"-running", provisioned)
		s.awaitMachineBlocked(name, plan.BeforeMachineCreate)
		how()
		for _, machine := range []*clusterv1.Machine{waiting, running} {
			s.Eventually(s.annotationsOf(machine)).Should(BeEmpty(), name)
			s.Eventually(s.MachineHooks(machine.Name)).Should(Equal("running none"), name)
		}
		s.Eventually(s.Events(waiting)).Should(ContainElement(HavePrefix("Warning HoldReleased")))
	}
	leave("handler", func() { s.Delete(config) })
	s.Register(config)
	leave("label", func() {
		s.Patch(namespace, fmt.Sprintf(`{"metadata":{"labels":{%q:null}}}`, runtimev1.MachineHooksLabel))
	})

	s.OptInMachines()
	s.createMachine("released")
	s.awaitMachineBlocked("released", plan.BeforeMachineCreate)
	s.Expect(s.release()).To(And(ContainSubstring("Machine/released BeforeMachineCreate released"), ContainSubstring(runtimev1.MachineHooksLabel+"-")))
	s.Expect(s.MachineHooks("released")()).To(HavePrefix("running"))
}

// This reads the manager's counters, so it runs alone.
func machinesNotOptedIn(s *site) {
	s.handle(plan.MachineHooks...)
	webhookCalls := func() (float64, error) {
		return s.manager.Sum("controller_runtime_webhook_requests_total", "/lifecycle/")
	}
	machine := s.createMachine("m")
	created := machine.ResourceVersion
	s.Eventually(s.manager.Sum).WithArguments("controller_runtime_reconcile_total", "machine-lifecycle").ShouldNot(BeZero())
	s.Consistently(func() (string, error) {
		err := s.env.Client.Get(s.t.Context(), client.ObjectKeyFromObject(machine), machine)
		return machine.ResourceVersion, err
	}).Should(Equal(created))
	s.Patch(machine, fmt.Sprintf(`{"metadata":{"annotations":{%q:"BeforeMachineDrain"}}}`, runtimev1.SkipHookAnnotation))
	s.Delete(machine)
	s.Expect(webhookCalls()).To(BeZero())
}

func afterClusterDelete(s *site) {
	s.handle(plan.AfterClusterDelete).block(plan.AfterClusterDelete)
	for _, name := range []string{"passes", "skipped", "released"} {
		cluster := s.NewCluster(name)
		cluster.Finalizers = []string{clusterv1.ClusterFinalizer}
		s.Create(cluster)
		s.Eventually(s.Hooks(name)).Should(HavePrefix("running True"))
		s.Delete(cluster)
		s.Eventually(s.Cluster(name)).Should(HaveField("Finalizers", ConsistOf(clusterv1.ClusterFinalizer, runtimev1.AfterClusterDeleteFinalizer)))
		s.Expect(s.ext.CallsFor(handler(plan.AfterClusterDelete), name)).To(BeEmpty(), "upstream has not finished")
		s.Patch(cluster, `{"metadata":{"finalizers":null}}`)
		s.awaitBlocked(name, plan.AfterClusterDelete)
		s.Expect(s.cluster(name).Annotations).To(HaveKey(objects.BlockMoveAnnotation))
	}
	s.ext.ReplyFor(handler(plan.AfterClusterDelete), "passes", mockext.Reply{Body: mockext.Pass})
	s.annotate("skipped", runtimev1.SkipHookAnnotation, `"AfterClusterDelete"`)
	s.Eventually(s.Hooks("passes")).Should(Equal("gone"))
	s.Eventually(s.Hooks("skipped")).Should(Equal("gone"))
	s.Expect(s.release()).To(ContainSubstring("Cluster/released AfterClusterDelete released"))
	s.Expect(s.Hooks("released")()).To(Equal("gone"))
}
