package policy

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/capi-runtime/runtime-sdk/internal/testing/policyrig"
)

const (
	benchPolicies, benchClusters = 100, 1000
	benchCalls, benchPasses      = 1000, 200
)

// fleet is a management cluster in which each policy blocks an equal share of the Clusters.
type fleet struct {
	*policyrig.Site
	waiting []policyrig.Request
	// approved is about a Cluster that passes its policy.
	approved policyrig.Request
}

func startFleet(b *testing.B, policies, clusters int) *fleet {
	f := &fleet{Site: startRig(b, 1).NewSite(b), waiting: make([]policyrig.Request, clusters)}
	for i := range policies {
		f.Create(policyrig.Decode(b, policyrig.PolicyManifest(fmt.Sprintf("p%d", i), fmt.Sprintf(`
			hooks: [BeforeClusterUpgrade], clusterSelector: {matchLabels: {group: g%d}},
			when: "semver(request.toKubernetesVersion, true).minor() > 1",
			steps: [{name: labelled, check: {expression: "has(cluster.metadata.labels)"}},
			{name: always, window: {start: "00:00", duration: 48h, timeZone: Europe/Berlin}}, {name: sign-off, approval: {}}]`, i)))[0])
	}
	var creating errgroup.Group
	creating.SetLimit(4)
	for i := range clusters {
		creating.Go(func() error {
			cluster := f.NewCluster(fmt.Sprintf("c%d", i))
			cluster.Labels = map[string]string{"group": fmt.Sprintf("g%d", i%policies)}
			if err := f.Env.Client.Create(b.Context(), cluster); err != nil {
				return err
			}
			f.waiting[i] = policyrig.NewRequest(beforeUpgrade, cluster, oldVersion, newVersion)
			_, err := f.Rig.Call(b.Context(), beforeUpgrade, f.waiting[i])
			return err
		})
	}
	f.Expect(creating.Wait()).To(Succeed())
	f.Expect(f.Runs()).To(And(HaveLen(clusters), HaveEach(HaveField("Status.Step", "sign-off"))))
	approved := f.NewCluster("approved")
	approved.Labels = map[string]string{"group": "g0"}
	f.Create(approved)
	f.approved = policyrig.NewRequest(beforeUpgrade, approved, oldVersion, newVersion)
	f.timeCall(b, f.approved, "WaitingForApproval")
	f.Expect(f.Command("approve", approved.Name)).To(HavePrefix("Approved"))
	f.Eventually(f.Ask(beforeUpgrade, approved, oldVersion, newVersion)).Should(Equal(passed))
	return f
}

func (f *fleet) timeCall(b *testing.B, request policyrig.Request, want string) time.Duration {
	start := time.Now()
	answer, err := f.Rig.Call(b.Context(), beforeUpgrade, request)
	elapsed := time.Since(start)
	f.Expect(answer.String(), err).To(HavePrefix(want))
	return elapsed
}

// runWrites counts the writes of HookRuns. The leader also writes the number of Clusters into each policy, whatever the calls.
func (f *fleet) runWrites() int {
	proxy := f.Rig.Proxies[0]
	return len(proxy.Requests("hookruns")) - len(proxy.Requests("GET", "hookruns"))
}

// BenchmarkPolicyCall compares two management clusters that run at the same time. Calls alternate between them.
func BenchmarkPolicyCall(b *testing.B) {
	small, large := startFleet(b, 1, 1), startFleet(b, benchPolicies, benchClusters)
	before := large.runWrites()
	table := fmt.Sprintf("| Median call | 1 policy, 1 Cluster | %d policies, %d waiting Clusters | Ratio |\n|---|---|---|---|\n", benchPolicies, benchClusters)
	compare := func(name string, calls int, call func(f *fleet, i int) time.Duration) (ratio float64) {
		var inSmall, inLarge []time.Duration
		for i := range calls {
			inSmall, inLarge = append(inSmall, call(small, i)), append(inLarge, call(large, i))
		}
		ratio = medianMillis(inLarge) / medianMillis(inSmall)
		table += fmt.Sprintf("| %s | %.2f ms | %.2f ms | %.2f |\n", name, medianMillis(inSmall), medianMillis(inLarge), ratio)
		return ratio
	}
	blocks := compare("An unchanged block", benchCalls, func(f *fleet, i int) time.Duration {
		return f.timeCall(b, f.waiting[i%len(f.waiting)], "WaitingForApproval")
	})
	// A pass lists the stored policies, so that it cannot miss a new one. Its cost grows with their number.
	compare("A pass", benchPasses, func(f *fleet, _ int) time.Duration { return f.timeCall(b, f.approved, passed) })
	writes := large.runWrites() - before

	fmt.Printf("\n%s\nWrites of HookRuns during these calls: %d\n\n", table, writes)
	large.Expect(writes).To(BeZero())
	large.Expect(blocks).To(BeNumerically("<=", 2))
}

func medianMillis(all []time.Duration) float64 {
	return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
}
