package fleet

import (
	"flag"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

var largeNamespace = flag.Int("fleet.namespace", 1000, "BenchmarkAdmission: Clusters in the larger namespace; the smaller has a tenth")

const (
	admissionSamples = 51
	// maxAdmissionGrowth allows for noise.
	maxAdmissionGrowth = 1.5
)

// BenchmarkAdmission compares the time of requests that pass our webhooks, in a small and in a large namespace.
func BenchmarkAdmission(b *testing.B) {
	s, sizes := startBench(b), []int{*largeNamespace / 10, *largeNamespace}
	var tenants []tenant
	for _, size := range sizes {
		n := s.tenant(b)
		n.createAll(names("c", size))
		// The webhooks have to search for the Cluster of a control plane that has no label.
		owner := n.NewCluster("owner")
		for _, plane := range []client.Object{mockplane.For(owner, "v1.33.0"), mockplane.For(n.NewCluster("unused"), "v1.33.0")} {
			plane.SetLabels(nil)
			n.Create(plane)
		}
		n.Create(owner)
		tenants = append(tenants, n)
	}
	s.awaitIdle(b)

	api, ctx := client.NewDryRunClient(s.env.Client), b.Context()
	fmt.Printf("\n| Request | %d Clusters in the namespace | %d Clusters | Growth |\n|---|---|---|---|\n", sizes[0], sizes[1])
	for _, request := range []struct {
		name string
		send func(tenant) error
	}{
		{"Create a Cluster", func(n tenant) error { return api.Create(ctx, n.NewCluster("new")) }},
		{"Upgrade a control plane", func(n tenant) error {
			return api.Patch(ctx, mockplane.For(n.NewCluster("owner"), ""), mockplane.Want("v1.34.0"))
		}},
		{"Delete a control plane that has no Cluster", func(n tenant) error { return api.Delete(ctx, mockplane.For(n.NewCluster("unused"), "")) }},
	} {
		var times [2][]time.Duration
		for range admissionSamples {
			// The two take turns, so that noise affects both alike.
			for i, n := range tenants {
				start := time.Now()
				n.Expect(request.send(n)).To(Succeed())
				times[i] = append(times[i], time.Since(start))
			}
		}
		small, large := median(times[0]), median(times[1])
		growth := float64(large) / float64(small)
		fmt.Printf("| %s | %.1f ms | %.1f ms | %.1f times |\n", request.name, milliseconds(small), milliseconds(large), growth)
		if growth > maxAdmissionGrowth {
			b.Errorf("%s: the time grew %.1f times; the limit is %.1f", request.name, growth, maxAdmissionGrowth)
		}
	}
}
