package controller

import (
	"context"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// reconcileFromCache handles a Cluster that has nothing to do or waits for something, without reading from the API server.
// Caches may be stale, so it takes no step. It returns false if the Cluster needs a live read.
func (r *clusterReconciler) reconcileFromCache(ctx context.Context, key client.ObjectKey) (done bool, again time.Duration, err error) {
	o, err := observe(ctx, r.cache, key)
	if err != nil {
		return false, 0, nil //nolint:nilerr // the live read decides
	}
	parts, orphans := r.members.partsOf(key, o.cluster)
	_, isAsking := r.gate.Operation(key)
	if len(orphans) > 0 {
		return false, 0, nil
	}
	if o.cluster == nil {
		r.liveVersions.CacheIsBehind(key)
		r.holds.forget(key)
		return !isAsking, 0, nil
	}

	cached := o.objects()
	for _, m := range parts {
		cached = append(cached, m)
	}
	if needsMembers(o.cluster, parts) {
		for _, m := range parts {
			o.members.AddPart(key.Name, *m.part, m.damage)
		}
		o.members.Machines = r.members.machinesOf(key)
	}
	world, damage := r.world(o)
	if r.liveVersions.CacheIsBehind(key, cached...) || damage != nil {
		return false, 0, nil //nolint:nilerr // the live read reports the damage
	}

	switch step := plan.Next(world); step.Action {
	case plan.Rest:
		if isAsking || r.needsWriteAtRest(o, world) {
			return false, 0, nil
		}
		r.holds.forget(key)
	case plan.Wait, plan.Blocked:
		again, err = r.showWait(ctx, o, world, step)
	case plan.Call:
		verdict := r.askAbout(ctx, o, world, step.Operation)
		if verdict.State == gate.NeedsLiveRead {
			return false, 0, nil
		}
		again, err = r.showVerdict(ctx, o, world, step.Operation, verdict)
	case plan.WriteCluster, plan.WriteParts:
		return false, 0, nil
	}
	again, err = r.expireRejection(ctx, o, again, err)
	return true, again, err
}

// needsMembers reports whether a decision can depend on the Cluster's parts and Machines.
func needsMembers(cluster *clusterv1.Cluster, parts []*member) bool {
	view, _ := objects.ReadCluster(cluster)
	return view.MayBeRestored() || slices.ContainsFunc(parts, func(m *member) bool { return m.part.IsMarked() })
}
