package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-runtime/runtime-sdk/internal/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

const (
	// conflictRetry is short: the verdict is remembered, so another try costs no call.
	conflictRetry = 20 * time.Millisecond
	// workersPoll backs up the Cluster's status, which changes as workers are upgraded. Machines are not watched.
	workersPoll = 15 * time.Second
	// maxSteps is more than any chain of steps. It ends a fight with a webhook that undoes our writes.
	maxSteps = 16
)

type reconciler struct {
	Options
	cache    client.Reader
	recorder events.EventRecorder
	planes   *planeTracker
	verdicts *verdicts
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	key := req.NamespacedName
	if !r.verdicts.has(key) && r.isAtRest(ctx, key) {
		return reconcile.Result{}, nil
	}
	// From here on all is read live: on a stale namespace or Cluster, a release would skip a gate.
	o, err := r.observe(ctx, r.Client, key)
	if err == nil {
		err = r.findPlane(ctx, key, o)
	}
	var again time.Duration
	if err == nil && o != nil {
		again, err = r.advance(ctx, o)
	}
	switch {
	case apierrors.IsConflict(err), errors.Is(err, errRegistryBehind):
		return reconcile.Result{RequeueAfter: conflictRetry}, nil
	case err != nil:
		return reconcile.Result{}, err
	case o == nil:
		r.verdicts.forget(key)
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// advance takes steps until there is something to wait for, and returns when to look again.
func (r *reconciler) advance(ctx context.Context, o *observation) (time.Duration, error) {
	key := client.ObjectKeyFromObject(o.cluster)
	var passed *report
	for range maxSteps {
		world, err := r.world(ctx, o)
		if damage, ok := errors.AsType[damagedError](err); ok {
			return 0, r.show(ctx, o, damagedReport(damage))
		}
		if err != nil {
			return 0, err
		}

		step := machine.Next(world)
		var agreed *report
		switch step.Action {
		case machine.Rest:
			r.verdicts.forget(key)
			return 0, r.rest(ctx, o, passed)
		case machine.Wait:
			r.verdicts.forget(key)
			return workersPoll, r.show(ctx, o, waitingReport(step))
		case machine.Call:
			v, err := r.consult(ctx, o, step.Operation)
			if err != nil {
				return 0, err
			}
			if !v.passed {
				return max(time.Until(v.askAgain), time.Millisecond), r.show(ctx, o, v.report)
			}
			step, agreed = machine.Pass(world, step.Operation), &v.report
		case machine.WriteCluster, machine.WriteControlPlane:
		}

		if err := r.write(ctx, o, step); err != nil {
			return 0, err
		}
		if agreed != nil {
			r.verdicts.forget(key)
			passed = agreed
			kubeevents.Record(r.recorder, o.cluster, agreed.event())
		}
		if step.SpendsSkip {
			skipped := skippedReport(step.Operation)
			passed = &skipped
			r.warn(o.cluster, string(step.Operation.Hook), skipped.reason, skipped.message)
		}
		if o.scope == machine.Unmanaged && (world.Cluster.State.CreateHeld || world.ControlPlane.State.Held.Exists()) {
			r.warn(o.cluster, "Release", "HoldReleased", "This Cluster gets no lifecycle hooks any more, so its hold was released without one")
		}
	}
	return 0, fmt.Errorf("the Cluster did not settle in %d steps: is something undoing this manager's writes?", maxSteps)
}

func (r *reconciler) write(ctx context.Context, o *observation, step machine.Step) error {
	if step.Action == machine.WriteControlPlane {
		return objects.StoreControlPlane(ctx, r.Client, o.plane, step.ControlPlane)
	}
	return objects.StoreCluster(ctx, r.Client, o.cluster, step.Cluster)
}

func (r *reconciler) warn(object runtime.Object, action, reason, note string) {
	kubeevents.Record(r.recorder, object, kubeevents.Event{Warning: true, Action: action, Reason: reason, Note: note})
}
