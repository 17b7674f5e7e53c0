package lifecycle_test

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

// audit registers an extension in audit mode whose handlers all block, and returns the site as that extension sees it.
func (s *site) audit(hooks ...plan.Hook) (*site, *runtimev1.ExtensionConfig) {
	audited := *s
	audited.ext = mockext.New(s.t, offers(hooks)...)
	audited.block(hooks...)
	config := s.NewConfig("audit", audited.ext)
	config.Annotations = map[string]string{runtimev1.AuditAnnotation: "true"}
	return &audited, s.Register(config)
}

func (s *site) awaitWouldBlock(object client.Object, hook plan.Hook) {
	s.t.Helper()
	s.Eventually(s.Events(object)).Should(ContainElement(MatchRegexp(`^Warning HookWouldBlock: Without audit mode, %s\b.* would be waiting: %s.%s-audit blocks: not yet`, hook, handler(hook), s.Namespace)))
}

func auditHoldsNothing(s *site) {
	s.setRejectMode()
	s, config := s.audit(slices.Delete(slices.Clone(plan.ClusterHooks), 1, 2)...) // AfterControlPlaneInitialized cannot block
	plane := s.start("c", mockplane.Kind, v1)
	workers, cluster := s.workers(objects.PoolKind, "pool", "c", v1), s.cluster("c")
	s.awaitWouldBlock(cluster, plan.BeforeClusterCreate)

	s.Expect(plane.wants(v2)).To(Succeed())
	s.Expect(workers.wants(v2)).To(Succeed())
	s.Expect(plane.marks()).NotTo(bePaused())
	before := []string{"BeforeClusterUpgrade v1.32.0 v1.33.0", "BeforeControlPlaneUpgrade v1.32.0 v1.33.0", "BeforeWorkersUpgrade v1.32.0 v1.33.0"}
	s.Eventually(s.upgradeCalls).WithArguments("c").Should(ConsistOf(before))
	s.Consistently(s.upgradeCalls).WithArguments("c").Should(HaveLen(3), "the After hooks wait for the rollout")
	s.Expect(s.run("status")).To(HavePrefix("Nothing"))
	plane.runs(v2)
	workers.runs(v2)
	s.awaitDone("c", plane, workers)
	s.Eventually(s.upgradeCalls).WithArguments("c").Should(ConsistOf(wholeUpgrade(v1, v2)))

	s.Delete(plane.Unstructured)
	s.Delete(cluster)
	s.Eventually(s.Hooks("c")).Should(Equal("gone"))
	s.awaitWouldBlock(cluster, plan.BeforeClusterDelete)
	s.awaitWouldBlock(cluster, plan.AfterClusterDelete)
	s.Eventually(s.manager.Sum).WithArguments("capi_runtime_sdk_audit_calls_total", s.Namespace+"-audit").Should(BeEquivalentTo(9))

	s.Patch(config, fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, runtimev1.AuditAnnotation))
	s.CreateCluster("enforced")
	s.awaitBlocked("enforced", plan.BeforeClusterCreate)
	s.Patch(config, fmt.Sprintf(`{"metadata":{"annotations":{%q:"true"}}}`, runtimev1.AuditAnnotation))
	s.Eventually(s.Hooks("enforced")).Should(HavePrefix("running True"))
}

func auditBesideGate(s *site) {
	audited, _ := s.audit(plan.BeforeControlPlaneUpgrade, plan.AfterControlPlaneUpgrade)
	audited.ext.Reply(handler(plan.BeforeControlPlaneUpgrade), mockext.Reply{Hang: true})
	plane := s.handle(plan.BeforeClusterUpgrade).start("c", mockplane.Kind, v1)
	workers := s.workers(objects.DeploymentKind, "md", "c", v1)
	s.block(plan.BeforeClusterUpgrade)
	s.Expect(plane.wants(v2)).To(Succeed())
	s.Expect(workers.wants(v2)).To(Succeed())
	s.awaitBlocked("c", plan.BeforeClusterUpgrade)
	s.Expect(audited.upgradeCalls("c")).To(BeEmpty())

	s.unblock(plan.BeforeClusterUpgrade)
	s.Eventually(workers.marks).ShouldNot(bePaused(), "the workers do not wait for an audited hook")
	s.Eventually(audited.upgradeCalls).WithArguments("c").Should(ConsistOf(HavePrefix("BeforeControlPlaneUpgrade")))
	plane.runs(v2)
	s.awaitWouldBlock(s.cluster("c"), plan.AfterControlPlaneUpgrade)
}

func auditOfMachines(s *site) {
	s, _ = s.withMachineHooks().audit(plan.MachineHooks...)
	machine := s.createMachine("m")
	s.awaitWouldBlock(machine, plan.BeforeMachineCreate)
	s.part(objects.MachineKind, "m").status(`{"nodeRef":{"name":"node"}}`)
	s.Delete(machine)
	s.awaitWouldBlock(machine, plan.BeforeMachineDrain)
	s.awaitWouldBlock(machine, plan.BeforeMachineTerminate)
	s.Expect(s.annotationsOf(machine)()).To(BeEmpty())
	s.Expect(s.MachineHooks("m")()).To(Equal("running none"))
	s.Expect(s.ext.Count(handler(plan.BeforeMachineCreate))).To(Equal(1))
}

func annotationsForFields(s *site) {
	s.ext = mockext.New(s.t, mockext.Offer("gate", string(plan.BeforeClusterCreate), `"failurePolicy":"Ignore"`))
	s.ext.Reply("gate", mockext.Reply{Status: 500})
	config := s.NewConfig("ext", s.ext)
	config.Annotations = map[string]string{
		runtimev1.ObjectSelectorAnnotation: "env!=test", runtimev1.HandlerOverridesAnnotation: `[{"name":"gate","failurePolicy":"Fail"}]`,
	}
	s.Register(config)
	create := func(name, env string) func() (string, error) {
		cluster := s.NewCluster(name)
		cluster.Labels = map[string]string{"env": env}
		s.Create(cluster)
		return s.Hooks(name)
	}
	s.Eventually(create("left-out", "test")).Should(HavePrefix("running True"))
	s.Eventually(create("selected", "prod")).Should(HavePrefix("paused False HookFailed"))

	s.Expect(s.Kubectl("", "annotate", "--overwrite", "extensionconfig", config.Name,
		runtimev1.ObjectSelectorAnnotation+"=env not test", runtimev1.HandlerOverridesAnnotation+"=gate=Fail")).To(ContainSubstring("Warning: the annotation"))
	s.Eventually(create("malformed", "test")).Should(HavePrefix("paused False HookFailed"))
	s.Eventually(s.ConfigCondition(config, runtimev1.AnnotationsInvalidCondition)).Should(MatchRegexp("^True .*object-selector is malformed.*handler-overrides is malformed"))
	s.Eventually(s.Events(config)).Should(ContainElement(HavePrefix("Warning AnnotationsInvalid")))
	s.Patch(config, `{"metadata":{"annotations":null}}`)
	s.Eventually(s.ConfigCondition(config, runtimev1.AnnotationsInvalidCondition)).Should(Equal("none"))
}
