package lifecycle

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

var machineHooks = []hook{beforeMachineCreate, beforeMachineDrain, beforeMachineTerminate}

// clusterStyle is how a user writes a Cluster with one control plane Machine and one worker, and how they change it.
type clusterStyle struct {
	labels                   map[string]string
	create, upgrade, remove  func(*site)
	scalePlane, scaleWorkers func(s *site, replicas int)
}

var plainCluster = clusterStyle{
	labels:     map[string]string{machineHooksLabel: "enabled", optInLabel: "enabled"},
	create:     func(s *site) { s.createCluster(workersManifest(oldVersion, oldTemplate)) },
	scalePlane: func(s *site, replicas int) { s.patch(s.plane, fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas)) },
	scaleWorkers: func(s *site, replicas int) {
		s.patch(deploymentKind, fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas))
	},
	upgrade: func(s *site) {
		s.setVersion(newVersion)
		s.patch(deploymentKind, workersVersionPatch(newVersion))
	},
	remove: deleteInForeground,
}

// This one has only the label for Machines, so nothing else keeps its namespace from being emptied at once.
var classCluster = clusterStyle{
	labels: map[string]string{machineHooksLabel: "enabled"},
	create: func(s *site) {
		s.create(classManifest)
		s.awaitClass(s.Name)
		s.create(classyManifest)
	},
	scalePlane: func(s *site, replicas int) {
		s.patch(clusterKind, fmt.Sprintf(`{"spec":{"topology":{"controlPlane":{"replicas":%d}}}}`, replicas))
	},
	scaleWorkers: func(s *site, replicas int) {
		s.patch(clusterKind, fmt.Sprintf(`{"spec":{"topology":{"workers":{"machineDeployments":[{"class":"worker","name":"workers","replicas":%d}]}}}}`, replicas))
	},
	upgrade: func(s *site) { s.patch(clusterKind, `{"spec":{"topology":{"version":"`+newVersion+`"}}}`) },
	remove:  deleteNamespace,
}

func machineHooksInOneLife(style clusterStyle) func(*testing.T, *rig) {
	return func(t *testing.T, r *rig) {
		s := newSiteLabelled(t, r, style.labels)
		style.create(s)
		s.create(healthCheckManifest)
		s.awaitWorkers(run(1, oldVersion))
		s.awaitAtRest()
		s.step("quota", style.quotaOfThree)

		s.neighbour("").block(beforeMachineDrain, beforeMachineTerminate)
		s.step("rolling upgrade", func(s *site) {
			before := s.machines()
			style.upgrade(s)
			s.neighbour(before.Plane[0].Name).expectDeletionHooks(sdkhooks.DeletionCauseOther)
			s.neighbour(before.Workers[0].Name).expectDeletionHooks(sdkhooks.DeletionCauseOther)
			s.awaitWorkers(run(1, newVersion))
		})
		s.step("remediation", func(s *site) {
			failing := s.machines()
			style.scalePlane(s, 3) // a single Machine of a control plane is never remediated
			s.awaitPlane(run(3, newVersion))
			s.awaitAtRest()
			for _, m := range slices.Concat(failing.Workers, failing.Plane) {
				s.fail(m)
				s.neighbour(m.Name).expectDeletionHooks(sdkhooks.DeletionCauseRemediation)
			}
			s.awaitPlane(run(3, newVersion))
			s.awaitAtRest()
		})
		s.step("leaving", func(s *site) {
			s.labelNamespace(ungatedLabel, `"true"`) // no handler selects the Machines
			s.Eventually(s.machinesHaveNothingOfOurs).Should(Succeed())
			s.labelNamespace(ungatedLabel, "null")
			s.optInMachines()
			s.labelNamespace(machineHooksLabel, "null")
			s.Eventually(s.machinesHaveNothingOfOurs).Should(Succeed())
			s.optInMachines()
		})
		s.step("deletion", func(s *site) {
			all := s.machines()
			style.remove(s)
			s.neighbour(all.Workers[0].Name).awaitMachineBlocked(beforeMachineTerminate)
			s.Consistently(s.readMachines).Should(HaveField("Plane", all.Plane), "the workers go first")
			for _, m := range slices.Concat(all.Workers, all.Plane) {
				s.neighbour(m.Name).passDeletionHook(beforeMachineTerminate, sdkhooks.DeletionCauseClusterDeletion)
			}
			s.awaitGone()
		})
	}
}

// quotaOfThree uses the sample extension's quota.
func (style clusterStyle) quotaOfThree(s *site) {
	s.startQuota(3)
	waiting := func() *site {
		s.t.Helper()
		s.awaitWorkers(And(HaveLen(3), HaveEach(HaveField("Deleting", false)), ContainElements(HaveField("HasNode", true), HaveField("HasNode", true))))
		workers := s.machines().Workers
		fourth := s.neighbour(workers[slices.IndexFunc(workers, func(m machine) bool { return !m.HasNode })].Name)
		s.Eventually(fourth.ourMachineCondition).Should(HaveField("Reason", "QuotaExceeded"))
		fourth.expectNoInfrastructure()
		return fourth
	}
	style.scaleWorkers(s, 3)
	unwanted := waiting()
	release := s.holdDeletion(machine{Name: unwanted.Name}) // which would give upstream the time to provision it
	style.scaleWorkers(s, 2)
	s.awaitDeleted(unwanted.object(devMachineKind))
	s.Expect(field(unwanted.get(s, machineKind), "spec", "providerID")).To(BeEmpty())
	release()
	s.awaitDeleted(unwanted.object(machineKind))
	s.Expect(unwanted.hooksCalled()).To(Equal([]hook{beforeMachineCreate}))

	running := s.machines().Workers
	s.Expect(running).To(run(2, oldVersion))
	style.scaleWorkers(s, 3)
	fourth := waiting()
	s.Expect(s.remove(s.neighbour(running[0].Name).object(machineKind))).To(Succeed())
	s.awaitWorkers(ContainElement(And(HaveField("Name", fourth.Name), HaveField("HasNode", true))))
	s.Expect(s.machines().Workers).NotTo(ContainElement(HaveField("Name", running[0].Name)))
	style.scaleWorkers(s, 1)
	s.awaitWorkers(run(1, oldVersion))
	s.awaitAtRest()
}

func (s *site) startQuota(machines int) {
	leaf, address := kit.NewLeaf(s.t), kit.FreeAddress(s.t)
	kit.Run(s.t, exec.Command(kit.Build(s.t, "./test/extension"),
		"--addr", address, "--cert-dir", kit.CertDir(s.t, leaf), "--kubeconfig", s.rig.Kubeconfig, "--configmap", s.Namespace+"/none"))
	s.rig.register(s.t, &runtimev1.ExtensionConfig{
		ObjectMeta: metav1.ObjectMeta{Name: "quota-" + s.Namespace, Labels: optedIn},
		Spec: runtimev1.ExtensionConfigSpec{
			ClientConfig:      runtimev1.ClientConfig{URL: "https://" + address, CABundle: leaf.CA},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}},
			Settings:          map[string]string{"maxMachinesPerNamespace": fmt.Sprint(machines)},
		},
	})
}

// optInMachines labels the namespace, and waits until the existing Machines have their deletion hooks.
func (s *site) optInMachines() {
	s.t.Helper()
	s.labelNamespace(machineHooksLabel, `"enabled"`)
	s.Eventually(func(g Gomega) {
		for _, m := range s.list(g, machineKind) {
			g.Expect(m.GetAnnotations()).To(And(
				HaveKey(clusterv1.PreDrainDeleteHookAnnotationPrefix+"/runtime-sdk"), HaveKey(clusterv1.PreTerminateDeleteHookAnnotationPrefix+"/runtime-sdk")))
		}
	}).Should(Succeed())
}

func (s *site) machinesHaveNothingOfOurs(g Gomega) {
	all := s.list(g, machineKind)
	g.Expect(all).NotTo(BeEmpty())
	for _, m := range all {
		g.Expect(fmt.Sprint(m.GetAnnotations(), m.GetLabels(), m.GetFinalizers())).NotTo(MatchRegexp(`sdk\.runtime|runtime-sdk|paused`))
		g.Expect(meta.FindStatusCondition(conditionsOf(&m), ourCondition)).To(BeNil())
	}
}

// From here on, the site has the name of a Machine. Its infrastructure has that name too.

func (s *site) machineCondition(g Gomega, kind string) metav1.Condition {
	condition := meta.FindStatusCondition(conditionsOf(s.get(g, machineKind)), kind)
	g.Expect(condition).NotTo(BeNil(), "condition %s of Machine %s", kind, s.Name)
	return *condition
}

func (s *site) ourMachineCondition(g Gomega) metav1.Condition {
	return s.machineCondition(g, ourCondition)
}

func (s *site) awaitMachineBlocked(name hook) {
	s.t.Helper()
	s.Eventually(s.ourMachineCondition).Should(And(HaveField("Status", metav1.ConditionFalse), HaveField("Message", MatchRegexp("^%s .* not yet", name))))
}

func (s *site) expectNoInfrastructure() {
	s.t.Helper()
	s.Eventually(s.machineCondition).WithArguments(clusterv1.PausedCondition).Should(HaveField("Status", metav1.ConditionTrue))
	s.Consistently(func(g Gomega) {
		server := s.get(g, devMachineKind)
		g.Expect(server.GetOwnerReferences()).NotTo(ContainElement(HaveField("Kind", "Machine")))
		g.Expect(field(server, "spec", "providerID")).To(BeEmpty())
	}).Should(Succeed())
}

// expectWaitingFor checks that upstream has not gone past a deletion hook.
func (s *site) expectWaitingFor(name hook) {
	s.t.Helper()
	s.Consistently(func(g Gomega) {
		g.Expect(s.get(g, devMachineKind).GetDeletionTimestamp()).To(BeNil())
		if name == beforeMachineDrain {
			g.Expect(field(s.get(g, machineKind), "status", "deletion", "nodeDrainStartTime")).To(BeEmpty())
		}
	}).Should(Succeed(), "while %s waits", name)
}

func (s *site) passDeletionHook(name hook, cause sdkhooks.DeletionCause) {
	s.t.Helper()
	s.awaitMachineBlocked(name)
	s.expectWaitingFor(name)
	s.unblock(name)
	s.Eventually(s.calls).Should(ContainElement(And(HaveField("Hook", name), HaveField("Blocked", false))))
	s.Expect(slices.DeleteFunc(s.calls(), func(c call) bool { return c.Hook != name })).To(HaveEach(HaveField("Cause", cause)))
}

// expectDeletionHooks takes a Machine through both hooks, which must be blocking.
func (s *site) expectDeletionHooks(cause sdkhooks.DeletionCause) {
	s.t.Helper()
	s.passDeletionHook(beforeMachineDrain, cause)
	s.awaitMachineBlocked(beforeMachineTerminate)
	s.Expect(field(s.get(s, machineKind), "status", "deletion", "nodeDrainStartTime")).NotTo(BeEmpty())
	s.passDeletionHook(beforeMachineTerminate, cause)
	s.awaitDeleted(s.object(machineKind))
	s.Expect(s.hooksCalled()).To(Equal(machineHooks))
}
