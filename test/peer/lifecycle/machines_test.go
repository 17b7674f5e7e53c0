package lifecycle

import (
	"errors"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// deletionHold is a deletion hook of the tests' own. It keeps a rollout, a repair or a teardown under way for as long as a test needs.
const deletionHold = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/test"

// machine is what the tests compare of a Machine. Its fields are exported for matchers.
type machine struct {
	Name, Version     string
	HasNode, Deleting bool
}

// machines are a Cluster's Machines, sorted by name.
type machines struct{ Plane, Workers []machine }

func (s *site) readMachines() (machines, error) {
	var list clusterv1.MachineList
	var all machines
	err := s.rig.Client.List(s.t.Context(), &list, client.InNamespace(s.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.Name})
	for _, m := range list.Items {
		group := &all.Workers
		if _, ok := m.Labels[clusterv1.MachineControlPlaneLabel]; ok {
			group = &all.Plane
		}
		*group = append(*group, machine{Name: m.Name, Version: m.Spec.Version, HasNode: m.Status.NodeRef.IsDefined(), Deleting: m.DeletionTimestamp != nil})
	}
	return all, err
}

func (s *site) machines() machines {
	s.t.Helper()
	all, err := s.readMachines()
	s.Expect(err).NotTo(HaveOccurred())
	return all
}

// run matches exactly count Machines that have Nodes at the version and are not being deleted.
func run(count int, version string) types.GomegaMatcher {
	return And(HaveLen(count), HaveEach(And(HaveField("Version", version), HaveField("HasNode", true), HaveField("Deleting", false))))
}

func (s *site) awaitPlane(matcher types.GomegaMatcher) {
	s.t.Helper()
	s.Eventually(s.readMachines).Should(HaveField("Plane", matcher))
}

func (s *site) awaitWorkers(matcher types.GomegaMatcher) {
	s.t.Helper()
	s.Eventually(s.readMachines).Should(HaveField("Workers", matcher))
}

// atNextCall runs read while the extension handles the next call of a hook. The result returns afterwards what was read.
func atNextCall[T any](s *site, name hook, read func() (T, error)) func() (T, error) {
	var seen T
	var err error
	done := make(chan struct{})
	s.rig.extension.interrupt(gate{s.ObjectKey, name}, func() {
		seen, err = read()
		close(done)
	})
	return func() (T, error) {
		s.Eventually(done).Should(BeClosed(), "%s was not called", name)
		return seen, err
	}
}

func (s *site) machinesAtNextCall(name hook) func() (machines, error) {
	return atNextCall(s, name, s.readMachines)
}

// partsAtNextCall lists the control plane, the Machines and the infrastructure.
func (s *site) partsAtNextCall(name hook) func() ([]string, error) {
	return atNextCall(s, name, func() (parts []string, err error) {
		g := NewGomega(func(message string, _ ...int) { err = errors.New(message) })
		parts = names(s.list(g, s.infra, s.plane, machineKind, devMachineKind))
		return parts, err
	})
}

// awaitAtRest returns once the control plane and the MachineDeployments have the Machines that they want, and report it.
func (s *site) awaitAtRest() {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		groups := s.list(g, kubeadmPlaneKind, deploymentKind)
		g.Expect(groups).NotTo(BeEmpty())
		var total int64
		for _, group := range groups {
			name := group.GetKind() + " " + group.GetName()
			g.Expect(number(&group, "status", "observedGeneration")).To(Equal(group.GetGeneration()), "generation of %s", name)
			wanted := number(&group, "spec", "replicas")
			total += wanted
			for _, counter := range []string{"replicas", "readyReplicas", "availableReplicas", "upToDateReplicas"} {
				g.Expect(number(&group, "status", counter)).To(Equal(wanted), "%s of %s", counter, name)
			}
			for _, busy := range []string{clusterv1.RollingOutCondition, clusterv1.ScalingUpCondition, clusterv1.ScalingDownCondition, clusterv1.RemediatingCondition} {
				g.Expect(meta.IsStatusConditionFalse(conditionsOf(&group), busy)).To(BeTrue(), "%s is still %s", name, busy)
			}
		}
		all, err := s.readMachines()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(slices.Concat(all.Plane, all.Workers)).To(And(HaveLen(int(total)), HaveEach(And(HaveField("HasNode", true), HaveField("Deleting", false)))))
	}).Should(Succeed())
}

// awaitSpecsSeen returns once upstream has reconciled the latest spec of the control plane and the MachineDeployments, paused or not.
func (s *site) awaitSpecsSeen() {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		for _, group := range s.list(g, kubeadmPlaneKind, deploymentKind) {
			g.Expect(meta.FindStatusCondition(conditionsOf(&group), clusterv1.PausedCondition)).To(
				And(Not(BeNil()), HaveField("ObservedGeneration", group.GetGeneration())), group.GetKind())
		}
	}).Should(Succeed())
}

// expectHeldAt waits until a hook has blocked for a while, and returns the Machines as they are then.
func (s *site) expectHeldAt(name hook) machines {
	s.t.Helper()
	s.awaitSpecsSeen()
	s.awaitRetries(name)
	return s.machines()
}

// fail has the MachineHealthCheck find a Machine unhealthy.
func (s *site) fail(m machine) {
	s.t.Helper()
	s.neighbour(m.Name).patch(machineKind, annotation(clusterv1.RemediateMachineAnnotation, ""))
}

// holdDeletion keeps a Machine from going away until the result is called.
func (s *site) holdDeletion(m machine) (release func()) {
	s.t.Helper()
	s.neighbour(m.Name).patch(machineKind, annotation(deletionHold, "test"))
	return func() {
		s.t.Helper()
		s.neighbour(m.Name).patch(machineKind, fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, deletionHold))
	}
}

func beDeleting(m machine) types.GomegaMatcher {
	return And(HaveField("Name", m.Name), HaveField("Deleting", true))
}

func haveReplaced(m machine, count int) types.GomegaMatcher {
	return And(run(count, m.Version), Not(ContainElement(HaveField("Name", m.Name))))
}

func number(object *unstructured.Unstructured, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, path...)
	return value
}
