package fleet

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
)

var (
	slowClusters    = flag.Int("fleet.slow", 200, "BenchmarkFairness: Clusters whose handler takes 9 s")
	blockedClusters = flag.Int("fleet.blocked", 2000, "BenchmarkFairness: Clusters that are blocked for 1 s at each call")
)

const (
	maxSlowdown = 5
	// releaseSamples are releaseInterval apart, so that they cover a whole call of the slow handler.
	releaseSamples  = 21
	releaseInterval = 500 * time.Millisecond
	requestWindow   = 10 * time.Second
	// maxBackgroundRequests allows for what the manager does without any Cluster, such as renewing a watch.
	maxBackgroundRequests = 6
)

// BenchmarkFairness compares how long a healthy Cluster waits in an idle manager and in a busy one.
// It also counts the API requests that blocked Clusters cause.
func BenchmarkFairness(b *testing.B) {
	s := startBench(b)
	healthy, blocked, slow := s.tenant(b), s.tenant(b), s.tenant(b)
	healthy.registerCounting(harness.Reply{Body: harness.Pass})
	blocking := blocked.registerCounting(harness.Reply{Body: harness.Block(1, "not yet")})
	delaying := slow.registerCounting(harness.Reply{Delay: 9 * time.Second, Body: harness.Block(1, "not yet")})

	sample := func(prefix string) (times []time.Duration) {
		for _, name := range names(prefix, releaseSamples) {
			time.Sleep(releaseInterval)
			times = append(times, healthy.timeToRelease(name))
		}
		return times
	}
	window := func() (requests, cpuSeconds float64, calls int) {
		s.awaitIdle(b)
		const requestsMetric, cpuMetric = "rest_client_requests_total", "process_cpu_seconds_total"
		requests, cpuSeconds, calls = s.metric(b, requestsMetric), s.metric(b, cpuMetric), blocking.Count(handler)
		time.Sleep(requestWindow)
		return s.metric(b, requestsMetric) - requests, s.metric(b, cpuMetric) - cpuSeconds, blocking.Count(handler) - calls
	}
	idle := sample("idle")
	idleRequests, idleCPU, _ := window()

	blocked.createAll(names("c", *blockedClusters))
	blocked.Eventually(func() float64 { return s.metric(b, "capi_runtime_sdk_blocked_clusters") }, benchPatience, time.Second).
		Should(BeEquivalentTo(*blockedClusters))
	requests, cpu, polls := window()

	slow.createAll(names("c", *slowClusters))
	slow.Eventually(func() int { return delaying.Count(handler) }).ShouldNot(BeZero())
	busy := sample("busy")

	slowdown := float64(median(busy)) / float64(median(idle))
	fmt.Printf("\n| Release of a healthy Cluster | Median | Slowest |\n|---|---|---|\n| Idle manager | %.0f ms | %.0f ms |\n",
		milliseconds(median(idle)), milliseconds(slices.Max(idle)))
	fmt.Printf("| %d Clusters on a 9 s handler, %d blocked at 1 s | %.0f ms (%.1f times) | %.0f ms |\n",
		*slowClusters, *blockedClusters, milliseconds(median(busy)), slowdown, milliseconds(slices.Max(busy)))
	fmt.Printf("\n| In %s | Calls | API requests | Manager's CPU |\n|---|---|---|---|\n| Idle manager | 0 | %.0f | %.2f s |\n| %d blocked Clusters | %d | %.0f | %.2f s |\n",
		requestWindow, idleRequests, idleCPU, *blockedClusters, polls, requests, cpu)
	if slowdown > maxSlowdown {
		b.Errorf("a healthy Cluster waited %.1f times as long as in an idle manager; the limit is %d", slowdown, maxSlowdown)
	}
	if polls < *blockedClusters || requests > idleRequests+maxBackgroundRequests {
		b.Errorf("%d calls for %d blocked Clusters came with %.0f API requests; an idle manager made %.0f", polls, *blockedClusters, requests, idleRequests)
	}
}
