// Package fleet measures the lifecycle controller with many Clusters.
package fleet

import (
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/testenv"
	"github.com/capi-runtime/runtime-sdk/test/e2e/harness"
)

const (
	creators = 8
	// syncPeriod is short, so that the idle time covers several looks at every Cluster.
	syncPeriod = 2 * time.Second
	idleTime   = 3 * syncPeriod
	// The release, the condition and the Event, and a little for conflicts.
	maxWritesEach = 3.5
)

// BenchmarkCreateGate creates Clusters as fast as it can, and prints what it took until all had passed BeforeClusterCreate.
func BenchmarkCreateGate(b *testing.B) {
	binary := testenv.Build(b, ".")
	fmt.Print("\n| Clusters | Time | Manager's CPU | Manager's memory | Calls each | Writes each | Calls and writes when idle |\n|---|---|---|---|---|---|---|\n")
	var rows []string
	for _, size := range []int{100, 1000} {
		rows = append(rows, measure(b, binary, size))
	}
	for _, row := range rows {
		fmt.Println(row)
	}
}

func measure(b *testing.B, binary string, size int) string {
	env := testenv.Start(b, harness.Standalone)
	manager := harness.StartManager(b, env, binary, "--sync-period", syncPeriod.String())
	defer manager.Stop()
	n := harness.NewTenant(b, env).OptIn()
	mock := harness.NewMock(b, harness.Offer("gate", "BeforeClusterCreate"))
	config := n.Register(n.NewConfig("ext", mock))
	n.Eventually(n.Events(config)).ShouldNot(BeEmpty())
	read := func(value float64, err error) float64 {
		n.Expect(err).NotTo(HaveOccurred())
		return value
	}
	writesBefore, cpuBefore := read(manager.Writes()), read(manager.Sum("process_cpu_seconds_total"))

	changes, err := env.Client.Watch(b.Context(), &clusterv1.ClusterList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	n.Expect(err).NotTo(HaveOccurred())
	defer changes.Stop()
	start := time.Now()
	var creating sync.WaitGroup
	for first := range creators {
		creating.Go(func() {
			for i := first; i < size; i += creators {
				if err := env.Client.Create(b.Context(), n.NewCluster(fmt.Sprint("c", i))); err != nil {
					b.Error(err)
					changes.Stop()
				}
			}
		})
	}
	passed := awaitPasses(changes, size)
	elapsed := time.Since(start)
	creating.Wait()
	n.Expect(passed).To(Equal(size))
	cpu, memory := read(manager.Sum("process_cpu_seconds_total"))-cpuBefore, read(manager.Sum("process_resident_memory_bytes"))

	// Events are sent in the background.
	n.Eventually(func() (float64, error) { return manager.Sum("rest_client_requests_total", `method="POST"`) }).Should(BeNumerically(">", size))
	calls, writes := len(mock.Calls("gate")), read(manager.Writes())
	time.Sleep(idleTime)
	idle := len(mock.Calls("gate")) - calls + int(read(manager.Writes())-writes)

	callsEach, writesEach := float64(calls)/float64(size), (writes-writesBefore)/float64(size)
	if callsEach > 1.1 || writesEach > maxWritesEach || idle > 0 {
		b.Errorf("%d Clusters took %.2f calls and %.2f writes each, and %d when idle", size, callsEach, writesEach, idle)
	}
	return fmt.Sprintf("| %d | %.1f s | %.1f s | %.0f MiB | %.2f | %.2f | %d |", size, elapsed.Seconds(), cpu, memory/(1<<20), callsEach, writesEach, idle)
}

func awaitPasses(changes watch.Interface, want int) int {
	passed, deadline := map[string]bool{}, time.After(10*time.Minute)
	for len(passed) < want {
		select {
		case event, open := <-changes.ResultChan():
			if !open {
				return len(passed)
			}
			if cluster, ok := event.Object.(*clusterv1.Cluster); ok && meta.IsStatusConditionTrue(cluster.Status.Conditions, objects.ConditionType) {
				passed[cluster.Name] = true
			}
		case <-deadline:
			return len(passed)
		}
	}
	return len(passed)
}
