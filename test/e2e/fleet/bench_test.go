package fleet

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// benchPatience is how long a benchmark waits for thousands of Clusters.
const benchPatience = 15 * time.Minute

// startBench runs an API server and a manager with default flags.
func startBench(b *testing.B) suite {
	b.Helper()
	s := suite{env: startEnv(b)}
	s.manager = harness.StartManager(b, s.env, testenv.Build(b, "."))
	return s
}

// registerCounting adds an extension for the create hook that only counts its calls.
func (n tenant) registerCounting(reply harness.Reply) *harness.Mock {
	mock := mockext.NewWithOptions(n.t, mockext.Options{Offers: []string{harness.Offer(handler, createHook)}, Record: mockext.RecordCounts})
	mock.Reply(handler, reply)
	n.Register(n.NewConfig("ext", mock))
	return mock
}

// awaitIdle waits until the manager has sent no write for a second.
func (s suite) awaitIdle(b *testing.B) {
	b.Helper()
	previous := -1.0
	NewWithT(b).Eventually(func() (bool, error) {
		writes, err := s.manager.Writes()
		defer func() { previous = writes }()
		return writes == previous, err
	}, benchPatience, time.Second).Should(BeTrue())
}

// timeToRelease creates a Cluster, and returns how long it takes until it is no longer paused.
func (n tenant) timeToRelease(name string) time.Duration {
	n.t.Helper()
	changes, err := n.Env.Client.Watch(n.t.Context(), &clusterv1.ClusterList{}, client.InNamespace(n.Namespace),
		client.MatchingFields{"metadata.name": name}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	n.Expect(err).NotTo(HaveOccurred())
	defer changes.Stop()
	defer time.AfterFunc(harness.Patience, changes.Stop).Stop()
	start := time.Now()
	n.CreateCluster(name)
	for event := range changes.ResultChan() {
		if cluster, ok := event.Object.(*clusterv1.Cluster); ok && event.Type == watch.Modified && !ptr.Deref(cluster.Spec.Paused, false) {
			return time.Since(start)
		}
	}
	n.t.Fatalf("Cluster %s was not released", name)
	return 0
}

func median(durations []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
