package deploy

import (
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type step struct {
	name string
	test func(*testing.T)
}

// runSteps runs subtests that build on each other, until one fails.
func runSteps(t *testing.T, steps ...step) {
	t.Helper()
	for _, s := range steps {
		if !t.Run(s.name, s.test) {
			return
		}
	}
}

// TestStandalone runs the released manifests and images in a cluster without upstream Cluster API.
func TestStandalone(t *testing.T) { isolated(t, testStandalone, builtProject, examples) }

func testStandalone(t *testing.T) {
	c := startCluster(t, withClusterAPI())
	c.install(t, readFile(t, released(t, "runtime-sdk-standalone.yaml")))
	// Each of these can also run alone.
	runSteps(t,
		step{"the image has only what it needs", expectMinimalImage},
		step{"the images run as non-root on a read-only root", c.expectImagesRunAsNonRoot},
		step{"sample extension", c.runSampleExtension},
		step{"policy extension", c.runPolicyExtension},
		step{"new project", c.runNewProject},
		step{"examples", c.runExampleExtensions},
	)
}

func (c *cluster) runSampleExtension(t *testing.T) {
	c.apply(t, readFile(t, released(t, "test-extension.yaml")))
	c.unregisterAtEnd(t, "test-extension")
	managers, extensions := c.readyPods(t, managerNamespace), c.readyPods(t, extensionNamespace)

	runSteps(t,
		step{"Pods are admitted as restricted, and a violating Deployment gets none", func(t *testing.T) {
			c.expectRestricted(t, managerNamespace)
			c.expectRestricted(t, extensionNamespace)
			c.expectReachableFromManager(t, extensionNamespace)
		}},
		step{"accounts are limited", func(t *testing.T) { c.expectLimitedAccounts(t) }},
		step{"the extension serves cert-manager's certificate, whose CA the manager injects", func(t *testing.T) {
			c.expectCertificatesInUse(t, extensions)
		}},
		step{"the manager does its whole job", func(t *testing.T) {
			c.walkLifecycle(t, "one")
			expectNothingForbidden(t, managers)
		}},
		step{"a reissue recovers automatically", func(t *testing.T) { c.reissue(t, extensions, managers) }},
		step{"every metric that is queried is exported", func(t *testing.T) { c.triggerEveryMetric(t) }},
		step{"a replica of the extension drains", func(t *testing.T) {
			g, leaving := NewWithT(t), extensions[0]
			spec := leaving.Spec.Containers[0]
			c.deletePod(t, leaving)
			g.Eventually(leaving.probe).WithArguments(spec.ReadinessProbe).WithPolling(10 * time.Millisecond).Should(Equal(http.StatusServiceUnavailable))
			c.expectExitZero(t, leaving)
			c.holdAtCreate(t, "drained")
		}},
		step{"the leader's death costs one lease", func(t *testing.T) { c.killLeader(t, managers) }},
	)
}

// killLeader kills the leader with no chance to give up its lease.
func (c *cluster) killLeader(t *testing.T, managers []*pod) {
	t.Helper()
	g := NewWithT(t)
	lease := func() coordinationv1.LeaseSpec {
		leases := &coordinationv1.LeaseList{}
		g.Expect(c.Client.List(t.Context(), leases, client.InNamespace(managerNamespace))).To(Succeed())
		g.Expect(leases.Items).To(HaveLen(1))
		return leases.Items[0].Spec
	}
	c.holdAtCreate(t, "orphan")
	held := lease()
	leader := slices.IndexFunc(managers, func(p *pod) bool { return strings.HasPrefix(*held.HolderIdentity, p.Name) })
	g.Expect(leader).NotTo(Equal(-1))
	managers[leader].stop(t, syscall.SIGKILL)
	died := time.Now()

	// The other replica admits and holds at once, with no lease.
	c.apply(t, workloadManifest("meanwhile"))
	g.Expect(c.field(workloads, "cluster/meanwhile", ".spec.paused")()).To(Equal("true"))
	c.answer(t, "other", "BeforeClusterCreate")
	c.expectUnpaused(t, "orphan")
	c.expectUnpaused(t, "meanwhile")

	taken := lease()
	g.Expect(*taken.LeaseTransitions).To(Equal(*held.LeaseTransitions + 1))
	period, cost := time.Duration(*held.LeaseDurationSeconds)*time.Second, taken.AcquireTime.Sub(died)
	t.Logf("The lease lasts %s, and changed hands %s after the leader died", period, cost.Round(100*time.Millisecond))
	// A candidate checks the lease every 2 s to 4.4 s. It needs one check to see the last renewal and one to see that the lease has expired.
	g.Expect(cost).To(BeNumerically("<", period+2*4400*time.Millisecond+2*time.Second))
}
