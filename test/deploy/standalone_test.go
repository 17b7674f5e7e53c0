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
	corev1 "k8s.io/api/core/v1"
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

// TestStandalone runs the released manifests and images in a cluster without stock Cluster API.
func TestStandalone(t *testing.T) {
	c := startCluster(t, withClusterAPI())
	extension := readFile(t, released(t, "test-extension.yaml"))
	c.resolve = []string{"--resolve=" + c.expose(t, find[corev1.Service](t, extension, "Service"))}
	managers := c.install(t, readFile(t, released(t, "runtime-sdk-standalone.yaml")))
	c.apply(t, extension)
	extensions := c.runPods(t, extensionNamespace)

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
		step{"a reissue recovers unaided", func(t *testing.T) { c.reissue(t, extensions, managers) }},
		step{"every metric that is queried is exported", func(t *testing.T) { c.provokeEveryMetric(t) }},
		step{"a replica of the extension drains", func(t *testing.T) {
			g, leaving := NewWithT(t), extensions[0]
			spec := leaving.Spec.Containers[0]
			leaving.signal(t, syscall.SIGTERM)
			g.Eventually(leaving.probe).WithArguments(spec.ReadinessProbe).WithPolling(10 * time.Millisecond).Should(Equal(http.StatusServiceUnavailable))
			g.Expect(leaving.ExitCode()).To(BeZero())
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
	leader := slices.IndexFunc(managers, func(p *pod) bool { return strings.Contains(p.Output(), "uccessfully acquired lease") })
	g.Expect(leader).NotTo(Equal(-1))
	managers[leader].signal(t, syscall.SIGKILL)
	managers[leader].ExitCode()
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
	// A candidate looks every 2 s to 4.4 s: once to see the last renewal, and once to see that it ran out.
	g.Expect(cost).To(BeNumerically("<", period+2*4400*time.Millisecond+2*time.Second))
}
