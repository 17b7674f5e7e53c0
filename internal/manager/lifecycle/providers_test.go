package lifecycle_test

import (
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

// providersVersions upgrades a control plane and a pool that write versions as each provider does.
func providersVersions(s *site) {
	// versions has what is wanted and what is then reported, for the control plane and for the workers.
	type versions struct{ plane, planeReports, workers, workersReport string }
	s.handle(plan.ClusterHooks...)
	for name, tc := range map[string]struct {
		kind     schema.GroupVersionKind
		from, to versions
	}{
		"eks":       {mockplane.Kind, versions{"v1.33.0", "1.33", "v1.33.0", "v1.33.5-eks-113cf36"}, versions{"v1.34.0", "1.34", "v1.34.0", "v1.34.1-eks-c39b1d0"}},
		"gke":       {managedKind, versions{"1.33.1-gke.100", "1.33.1", "v1.33.1", "v1.33.1-gke.100"}, versions{"1.34.1-gke.200", "1.34.1", "v1.34.1", "v1.34.1-gke.200"}},
		"aks":       {managedKind, versions{"v1.33.1", "v1.33.1", "v1.33.1", "v1.33.1"}, versions{"v1.34.1", "v1.34.1", "v1.34.1", "v1.34.1"}},
		"k0smotron": {mockplane.Kind, versions{"v1.33.1-k0s.0", "v1.33.1-k0s.0", "v1.33.1", "v1.33.1+k0s"}, versions{"v1.34.1-k0s.0", "v1.34.1-k0s.0", "v1.34.1", "v1.34.1+k0s"}},
		"rke2":      {mockplane.Kind, versions{"v1.34.1+rke2r1", "v1.34.1+rke2r1", "v1.34.1+rke2r1", "v1.34.1+rke2r1"}, versions{"v1.34.1+rke2r2", "v1.34.1+rke2r2", "v1.34.1+rke2r2", "v1.34.1+rke2r2"}},
	} {
		plane := s.start(name, tc.kind, tc.from.plane).runs(tc.from.planeReports)
		pool := s.workers(objects.PoolKind, name, name, tc.from.workers).runs(tc.from.workersReport)
		s.Expect(plane.wants(tc.to.plane)).To(Succeed())
		s.Expect(plane.GetAnnotations()).To(HaveKey(clusterv1.PausedAnnotation), name)
		s.awaitWaiting(name, plan.AfterControlPlaneUpgrade, "the control plane")
		plane.runs(tc.to.planeReports)
		s.awaitWaiting(name, plan.AfterClusterUpgrade, "MachinePool "+name)
		s.Expect(pool.wants(tc.to.workers)).To(Succeed(), name)
		s.awaitWaiting(name, plan.AfterWorkersUpgrade, "MachinePool "+name)
		s.awaitDone(name, plane, pool.runs(tc.to.workersReport))

		ofPlane, ofWorkers := wholeUpgrade(tc.from.plane, tc.to.plane), wholeUpgrade(tc.from.workers, tc.to.workers)
		s.Expect(s.upgradeCalls(name)).To(HaveExactElements(ofPlane[0], ofPlane[1], ofPlane[2], ofWorkers[3], ofWorkers[4], ofPlane[5]), name)
	}
}

func shorterStatusVersion(s *site) {
	s.handle(plan.ClusterHooks...).apply(s.input("shorter-status-version")...)
	for name, v := range map[string]struct{ from, to, reports string }{"eks": {"v1.33.0", "v1.34.0", "1.34"}, "gke": {"1.33.1-gke.100", "1.34.1-gke.200", "1.34.1"}} {
		plane := s.part(mockplane.Kind, name)
		s.boot(plane, v.from)
		s.Expect(plane.wants(v.to)).To(Succeed())
		s.awaitDone(name, plane.runs(v.reports))
		s.Expect(s.upgradeCalls(name)).To(Equal(withoutWorkers(wholeUpgrade(v.from, v.to))))
	}
}

func providerCompletesVersion(s *site) {
	s.handle(plan.ClusterHooks...).apply(s.input("provider-completes-version")...)
	s.Eventually(s.Hooks("edge")).Should(HavePrefix("running True"))
	plane := s.part(mockplane.Kind, "edge")
	edit := func(versions ...string) {
		for _, version := range versions {
			s.Expect(plane.wants(version)).To(Succeed())
			s.Expect(plane.GetAnnotations()).NotTo(HaveKey(Or(Equal(clusterv1.PausedAnnotation), Equal(objects.StateAnnotation))), version)
		}
	}
	edit("v1.33.1+k0s.0", "v1.34.1+k0s.0")
	// From now on, GitOps and the provider take turns.
	s.boot(plane, "v1.34.1+k0s.0")
	edit("v1.34.1", "v1.34.1+k0s.0")
	s.Consistently(s.upgradeCalls).WithArguments("edge").Should(BeEmpty())
}

func otherGroups(s *site) {
	s.handle(plan.ClusterHooks...).block(plan.BeforeClusterUpgrade)
	added, unknown := s.start("added", addedKind, v1), s.start("unknown", unknownKind, v1)
	s.Expect(s.Hooks("unknown")()).To(HaveSuffix("passed. Lifecycle hooks do not hold the upgrade or deletion of RKEControlPlane unknown in the API group rke.cattle.io."))
	s.Expect(unknown.wants(v2)).To(Succeed())
	s.Expect(unknown.GetAnnotations()).To(BeEmpty())

	s.Expect(s.Hooks("added")()).To(HaveSuffix("passed"))
	s.Expect(added.wants(v2)).To(Succeed())
	s.awaitBlocked("added", plan.BeforeClusterUpgrade)
	s.Expect(s.env.Client.Delete(s.t.Context(), added.Unstructured)).To(beDenied("kept until BeforeClusterDelete"))
	s.unblock(plan.BeforeClusterUpgrade)
	s.awaitDone("added", added.runs(v2))
}

func noControlPlaneRef(s *site) {
	cluster := s.handle(plan.ClusterHooks...).CreateCluster("c")
	s.Eventually(s.Hooks("c")).Should(HavePrefix("running True"))
	s.Expect(s.env.Client.Status().Patch(s.t.Context(), cluster, mergePatch(
		`{"status":{"conditions":[{"type":"ControlPlaneInitialized","status":"True","reason":"Initialized","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`))).To(Succeed())
	s.Eventually(s.Hooks("c")).Should(Equal("running True HookPassed: AfterControlPlaneInitialized passed"))

	workers := s.workers(objects.DeploymentKind, "md", "c", v1)
	s.Expect(workers.wants(v2)).To(Succeed())
	s.awaitDone("c", workers.runs(v2))
	s.Expect(s.upgradeCalls("c")).To(Equal(wholeUpgrade(v1, v2)[3:5]))
}
