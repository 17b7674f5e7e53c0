package fleet

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
)

var largeFleet = flag.Int("fleet.size", 10000, "Objects in the larger fleet of a benchmark; the smaller has a tenth")

const (
	maxGrowth    = 12
	maxMemoryMiB = 500
	maxCallsEach = 1.1
	// The release, the condition and the Event, and a little for conflicts.
	maxWritesEach = 3.5
	// syncPeriod is short, so that the idle time covers several reconciles of every object.
	syncPeriod = 2 * time.Second
	idleTime   = 3 * syncPeriod
)

// fleetCost is what it took to bring a fleet through its create hook.
type fleetCost struct {
	size                  int
	elapsed               time.Duration
	cpuSeconds, memoryMiB float64
	callsEach, writesEach float64
	// idle counts the calls and writes of a restarted manager.
	idle float64
}

// fleetKind is what a fleet is made of.
type fleetKind struct {
	plural, controller string
	// prepare registers an extension whose handler of the create hook passes, and returns how to make one object.
	prepare func(tenant) (*harness.Mock, func(name string) client.Object)
	list    client.ObjectList
}

func BenchmarkCreateGate(b *testing.B) {
	compareFleets(b, fleetKind{"Clusters", "lifecycle", func(n tenant) (*harness.Mock, func(string) client.Object) {
		return n.registerCounting(harness.Reply{Body: harness.Pass}), func(name string) client.Object { return n.NewCluster(name) }
	}, &clusterv1.ClusterList{}})
}

func BenchmarkMachines(b *testing.B) {
	const hooks = "hooks.sdk.runtime.cluster.x-k8s.io/v1alpha1/"
	compareFleets(b, fleetKind{"Machines", "machine-lifecycle", func(n tenant) (*harness.Mock, func(string) client.Object) {
		mock := mockext.NewWithOptions(n.t, mockext.Options{Record: mockext.RecordCounts, Offers: []string{
			harness.Offer(handler, hooks+"BeforeMachineCreate"), harness.Offer("drain", hooks+"BeforeMachineDrain"), harness.Offer("terminate", hooks+"BeforeMachineTerminate"),
		}})
		n.OptInMachines().Register(n.NewConfig("ext", mock))
		n.CreateCluster("c")
		n.expectAll([]string{"c"}, "running True")
		return mock, func(name string) client.Object { return n.NewMachine(name, "c") }
	}, &clusterv1.MachineList{}})
}

// compareFleets creates two fleets as fast as it can, and compares what each takes until all its objects have passed.
func compareFleets(b *testing.B, kind fleetKind) {
	var costs []fleetCost
	for _, size := range []int{*largeFleet / 10, *largeFleet} {
		// A sub-benchmark, so that each API server ends before the next one starts.
		if !b.Run(fmt.Sprint(size), func(b *testing.B) { costs = append(costs, measureFleet(b, kind, size)) }) {
			return
		}
	}
	fmt.Print("\n| ", kind.plural, " | Time | Manager's CPU | Manager's peak memory | Calls each | Writes each | Calls and writes when idle |\n|---|---|---|---|---|---|---|\n")
	for _, c := range costs {
		fmt.Printf("| %d | %.1f s | %.1f s | %.0f MiB | %.2f | %.2f | %.0f |\n", c.size, c.elapsed.Seconds(), c.cpuSeconds, c.memoryMiB, c.callsEach, c.writesEach, c.idle)
		if c.callsEach > maxCallsEach || c.writesEach > maxWritesEach || c.idle > 0 || c.memoryMiB > maxMemoryMiB {
			b.Errorf("%d %s exceed %.1f calls each, %.1f writes each, nothing when idle, or %d MiB", c.size, kind.plural, maxCallsEach, maxWritesEach, maxMemoryMiB)
		}
	}
	small, large := costs[0], costs[len(costs)-1]
	cpu, memory := large.cpuSeconds/small.cpuSeconds, large.memoryMiB/small.memoryMiB
	fmt.Printf("| Growth | %.1f times | %.1f times | %.1f times | | | |\n", float64(large.elapsed)/float64(small.elapsed), cpu, memory)
	if max(cpu, memory) > maxGrowth {
		b.Errorf("CPU grew %.1f times and memory %.1f times; the limit is %d", cpu, memory, maxGrowth)
	}
}

func measureFleet(b *testing.B, kind fleetKind, size int) fleetCost {
	s, cost := startBench(b), fleetCost{size: size}
	n := s.tenant(b)
	mock, newObject := kind.prepare(n)
	patches := func() float64 { return s.metric(b, "rest_client_requests_total", `method="PATCH"`) }
	writes := func() float64 {
		count, err := s.manager.Writes()
		n.Expect(err).NotTo(HaveOccurred())
		return count
	}
	s.awaitIdle(b)
	start, writesBefore, cpuBefore := time.Now(), writes(), s.metric(b, "process_cpu_seconds_total")
	patchesBefore := patches()
	const sampleEvery = 500
	sampleMemory := func() { cost.memoryMiB = max(cost.memoryMiB, s.metric(b, "process_resident_memory_bytes")/(1<<20)) }
	for batch := range slices.Chunk(names("c", size), sampleEvery) {
		n.writeAll(batch, func(name string) error { return n.Env.Client.Create(b.Context(), newObject(name)) })
		sampleMemory()
	}
	// Each object gets two patches: its release and its condition.
	n.Eventually(func() float64 {
		sampleMemory()
		return patches() - patchesBefore
	}, benchPatience, time.Second).Should(BeNumerically(">=", 2*size))
	cost.elapsed = time.Since(start)
	s.awaitIdle(b)
	cost.cpuSeconds = s.metric(b, "process_cpu_seconds_total") - cpuBefore
	calls := mock.Count(handler)
	cost.callsEach, cost.writesEach = float64(calls)/float64(size), (writes()-writesBefore)/float64(size)

	n.Expect(s.env.Client.List(b.Context(), kind.list)).To(Succeed())
	n.Expect(meta.ExtractList(kind.list)).To(And(HaveLen(size), HaveEach(HaveField("Status.Conditions", ConsistOf(HaveField("Reason", "HookPassed"))))))

	s.manager.Stop()
	s.manager = harness.StartManager(b, s.env, s.manager.Options.Binary, "--sync-period", syncPeriod.String())
	n.Eventually(func() float64 {
		return s.metric(b, "controller_runtime_reconcile_total", strconv.Quote(kind.controller))
	}, benchPatience, time.Second).Should(BeNumerically(">=", size))
	time.Sleep(idleTime)
	sampleMemory()
	cost.idle = float64(mock.Count(handler)-calls) + writes()
	return cost
}
