package faults

import (
	"context"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

// Each function here waits for a while, causes one fault, and returns when that fault is over.

func (r *run) breakExtension(random *rand.Rand) {
	time.Sleep(between(random, time.Second, 4*time.Second))
	s, length := pick(random, r.servers...), between(random, 200*time.Millisecond, 2*time.Second)
	if fault := pick(random, serverFaults...); fault != nil {
		r.history.addFault("server %d answers %d %q after %s, for %s", s.id, fault.Status, fault.Body, fault.Delay, length)
		s.fault.Store(fault)
		time.Sleep(length)
		s.fault.Store(nil)
		return
	}
	r.history.addFault("server %d is down for %s", s.id, length)
	from := time.Now()
	s.mock.Stop()
	time.Sleep(length)
	s.mock.Start()
	r.history.addOutage(outage{server: s.id, from: from, to: time.Now()})
}

func (r *run) breakWatch(random *rand.Rand) {
	time.Sleep(between(random, 500*time.Millisecond, 3*time.Second))
	resource := pick(random, "extensionconfigs", "extensionconfigs", "extensionconfigs", "clusters", "namespaces", mockplane.Resource)
	length, cut := between(random, 0, 5*time.Second), random.IntN(4) == 0
	r.history.addFault("watches of %s are delayed for %s, and then cut: %t", resource, length, cut)
	defer r.proxy.DelayWatches(resource)()
	if time.Sleep(length); cut {
		r.proxy.CutWatches(resource)
	}
}

func (r *run) restartReplica(random *rand.Rand) {
	time.Sleep(between(random, 4*time.Second, 9*time.Second))
	i, crash := random.IntN(len(r.replicas)), random.IntN(2) == 0
	r.history.addFault("replica %d stops, with a crash: %t", i, crash)
	if crash {
		r.replicas[i].Kill()
	} else {
		r.replicas[i].Stop()
	}
}

// superviseReplicas starts a replica again whenever it has exited, as the kubelet would.
func (r *run) superviseReplicas(ctx context.Context) {
	wait.UntilWithContext(ctx, func(context.Context) {
		for _, replica := range r.replicas {
			replica.Launch()
		}
	}, time.Second)
}
