// Package faults runs Clusters through their lives while ExtensionConfigs are edited, extensions fail, watches are cut or
// delayed, and two replicas of the manager restart. It checks that no gate is skipped, and that everything finishes once
// the faults stop.
//
// A seed fixes what is done, but not how it interleaves. An odd seed runs in Own mode, an even one in Follow mode.
// For a long run:
//
//	go test ./test/e2e/faults -v -timeout 0 -faults.seed 100 -faults.runs 10 -faults.duration 5m
package faults

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/internal/testing/apiproxy"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

var (
	firstSeed = flag.Uint64("faults.seed", 1, "Seed of the first run")
	runs      = flag.Uint64("faults.runs", 1, "Number of runs, each with the next seed")
	duration  = flag.Duration("faults.duration", 25*time.Second, "How long each run injects faults")
)

const (
	concurrentLives = 9
	// finishTimeout covers the longest backoff for each of a life's hooks.
	finishTimeout = 5 * time.Minute
	pollInterval  = 150 * time.Millisecond
)

// run is one API server with two managers, and the record of what has happened on it.
type run struct {
	t          *testing.T
	seed       uint64
	env        *testenv.Env
	proxy      *apiproxy.Proxy
	replicas   []*harness.Manager
	namespaces []*harness.Tenant
	servers    []*server
	history    *history
}

func TestFaults(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*runs; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { start(t, seed).injectFaults() })
	}
}

func start(t *testing.T, seed uint64) *run {
	binary := testenv.Build(t, ".")
	r := &run{t: t, seed: seed, history: &history{}}
	r.env = testenv.Start(t, harness.Standalone, testenv.WithCRDs(mockplane.CRD()), func(env *envtest.Environment) {
		for _, crd := range env.CRDs {
			if seed%2 == 0 {
				crd.Labels = nil // the manager picks Follow mode for a CRD without our label
			}
		}
	})
	r.proxy = apiproxy.Start(t, r.env.Config)
	r.replicas = harness.StartReplicas(t, 2, harness.ManagerOptions{
		Binary: binary, Kubeconfig: r.proxy.Kubeconfig, Webhooks: &r.env.WebhookInstallOptions,
		Flags: []string{
			"--leader-elect", "--leader-election-namespace=default",
			"--leader-elect-lease-duration=4s", "--leader-elect-renew-deadline=3s", "--leader-elect-retry-period=500ms",
		},
	})
	for range 3 {
		r.namespaces = append(r.namespaces, harness.NewTenant(t, r.env).OptIn())
	}
	r.namespaces[0].Patch(namespace(r.namespaces[0].Namespace), `{"metadata":{"labels":{"sdk.runtime.cluster.x-k8s.io/upgrade-mode":"reject"}}}`)
	r.servers = startServers(r)
	return r
}

// random returns the generator of one actor, so that its choices do not depend on the others.
func (r *run) random(actor int) *rand.Rand { return rand.New(rand.NewPCG(r.seed, uint64(actor))) }

func (r *run) injectFaults() {
	editor := newEditor(r)
	running, stop := context.WithTimeout(r.t.Context(), *duration+finishTimeout)
	defer stop()
	faulty, endFaults := context.WithTimeout(running, *duration)
	defer endFaults()

	var actors, supervisor sync.WaitGroup
	supervisor.Go(func() { r.superviseReplicas(running) })
	for i, act := range []func(*rand.Rand){r.breakExtension, r.breakWatch, r.restartReplica, func(random *rand.Rand) { editor.edit(running, random) }} {
		actors.Go(func() {
			for random := r.random(i); faulty.Err() == nil; {
				act(random)
			}
		})
	}
	for worker := range concurrentLives {
		actors.Go(func() {
			random := r.random(100 + worker)
			for i := 0; faulty.Err() == nil; i++ {
				newLife(r, fmt.Sprintf("c%d-%d", worker, i), worker, random).live(running)
			}
		})
	}
	actors.Wait()
	stop()
	supervisor.Wait()

	g := NewWithT(r.t)
	violations, required := r.history.check()
	r.t.Logf("%d steps needed %d passes; %d edits, %d faults, %d answers", len(r.history.steps), required, len(r.history.revisions), len(r.history.faults), len(r.history.answers))
	for _, violation := range violations {
		r.t.Error(violation)
	}
	g.Expect(required).To(BeNumerically(">", 0), "the run must have tested something")
	for _, replica := range r.replicas {
		g.Expect(strings.Contains(replica.Output(), "panic")).To(BeFalse(), "a manager panicked")
	}
}

func between(random *rand.Rand, shortest, longest time.Duration) time.Duration {
	return shortest + time.Duration(random.Int64N(int64(longest-shortest)))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// retry calls try until it succeeds. If ctx ends first, it returns the last error that ctx did not cause.
func retry(ctx context.Context, try func() error) error {
	for last := try(); last != nil; {
		time.Sleep(pollInterval)
		err := try()
		if ctx.Err() != nil {
			return last
		}
		last = err
	}
	return nil
}
