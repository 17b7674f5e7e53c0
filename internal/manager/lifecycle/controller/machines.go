package controller

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/audit"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/report"
)

type machineReconciler struct{ *holder }

// reconcileFromCache handles a Machine that has nothing to do or waits for a handler, without reading from the API server.
func (r *machineReconciler) reconcileFromCache(ctx context.Context, key client.ObjectKey) (done bool, again time.Duration, err error) {
	cached, namespace := r.members.get(objects.MachineKind.GroupKind(), key), objects.NewNamespace()
	if cached == nil {
		r.liveVersions.CacheIsBehind(key)
		r.gate.Forget(key)
		return true, 0, nil
	}
	if r.cache.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace) != nil || r.liveVersions.CacheIsBehind(key, cached, namespace) {
		return false, 0, nil //nolint:nilerr // the live read decides
	}

	world := r.world(cached.object, namespace)
	r.audit(ctx, cached.object, namespace, world)
	step := plan.NextForMachine(world)
	if !step.Call {
		r.gate.Forget(key)
		return !step.Write && !hasOutdatedCondition(cached.object, world), 0, nil
	}
	machine := cached.object.DeepCopy()
	verdict := r.askAbout(ctx, machine, namespace, step.Hook, false)
	if verdict.State == gate.NeedsLiveRead {
		return false, 0, nil
	}
	again, err = r.showVerdict(ctx, machine, step.Hook, verdict)
	return true, again, err
}

func (r *machineReconciler) reconcileLive(ctx context.Context, key client.ObjectKey) (time.Duration, error) {
	machine, namespace := &clusterv1.Machine{}, objects.NewNamespace()
	if err := r.Client.Get(ctx, key, machine); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace); err != nil {
		return 0, fmt.Errorf("reading the namespace: %w", err)
	}
	defer r.liveVersions.Remember(key, machine, namespace)
	again, err := r.advance(ctx, machine, namespace)
	return again, client.IgnoreNotFound(err)
}

func (r *machineReconciler) world(machine *clusterv1.Machine, namespace metav1.Object) plan.MachineWorld {
	w := plan.MachineWorld{Scope: r.Filter.MachineScope(machine, objects.MachinesOptedIn(namespace)), Machine: objects.ReadHookedMachine(machine)}
	if w.Scope == plan.Managed {
		w.Handled, w.Served = calls.Handled(r.Hooks.Registry(), plan.MachineHooks, machine, namespace)
	}
	return w
}

// advance takes steps until there is something to wait for, and returns when to look again.
func (r *machineReconciler) advance(ctx context.Context, machine *clusterv1.Machine, namespace *metav1.PartialObjectMetadata) (time.Duration, error) {
	var passed *report.Report
	registryChecked := false
	for range maxSteps {
		world := r.world(machine, namespace)
		r.audit(ctx, machine, namespace, world)
		step, due := plan.NextForMachine(world), world.Machine.Due()
		var outcome *report.Report
		var answers []gate.Answer
		isCalled := step.Call
		switch op := (plan.Operation{Hook: step.Hook}); {
		case step.Call:
			verdict := r.askAbout(ctx, machine, namespace, step.Hook, true)
			if verdict.State != gate.Passed {
				return r.showVerdict(ctx, machine, step.Hook, verdict)
			}
			step, answers = plan.PassMachine(world, step.Hook), verdict.Answers
			outcome = new(report.Answers(op, answers, nil))
		case !step.Write:
			return r.rest(ctx, machine, world, passed)
		case op.Exists():
			outcome = new(report.Skipped(machine, op, plan.SetOf(op.Hook)))
		case world.Scope == plan.Managed && step.Dropped&^world.Handled != 0 && !registryChecked:
			// That a hook has no handler counts only if the registry is current.
			if err := r.RegistryCheck.Wait(ctx); err != nil && due == "" {
				return 0, err
			} else if err != nil {
				return r.showVerdict(ctx, machine, due, gate.Verdict{State: gate.Held, Err: err, RetryAfter: registryRetry})
			}
			registryChecked = true
			continue
		}

		// The termination's hold also comes without a handler, and the Machine never waited for that.
		isReleased := step.Dropped.Has(due) && (due != plan.BeforeMachineTerminate || objects.ReadWait(machine.Status.Conditions, runtimev1.LifecycleHooksPassedCondition).Hook == due)
		if err := objects.StoreMachine(ctx, r.Client, machine, step.Marks); err != nil {
			return 0, r.showFailedWrite(ctx, machine, err)
		}
		if isReleased {
			why := fmt.Sprintf("No handler of %s selects this Machine any more, so its hold was released without one", due)
			report.Record(r.Events, machine, report.Released(plan.Operation{Hook: due}, objects.Holders(machine, due), why))
		}
		if isCalled {
			r.recordBypass(machine, plan.Operation{Hook: due}, answers)
		}
		if outcome != nil {
			r.gate.Forget(client.ObjectKeyFromObject(machine))
			report.Record(r.Events, machine, *outcome)
			passed = outcome
		}
	}
	return 0, r.showFailedWrite(ctx, machine, errUnsettled)
}

func (r *machineReconciler) askAbout(ctx context.Context, machine *clusterv1.Machine, namespace *metav1.PartialObjectMetadata, hook plan.Hook, live bool) gate.Verdict {
	call := r.callFor(machine, namespace, hook)
	return r.ask(ctx, machine, gate.Question[plan.Operation]{
		Namespace: namespace, Live: live, Operation: plan.Operation{Hook: hook},
		Call: func(ctx context.Context) ([]gate.Answer, error) { return call(ctx, r.Hooks) },
	})
}

func (r *machineReconciler) audit(ctx context.Context, machine *clusterv1.Machine, namespace *metav1.PartialObjectMetadata, w plan.MachineWorld) {
	if unheld := w.Machine.Unheld(); w.Scope == plan.Managed && unheld != 0 {
		unheld &= r.Auditor.Hooks(plan.MachineHooks, machine, namespace)
		for _, hook := range plan.MachineHooks {
			if unheld.Has(hook) && (hook != plan.BeforeMachineDrain || !r.isClusterDeleted(ctx, machine)) { // upstream skips that drain
				r.Auditor.Audit(ctx, machine, namespace, plan.Operation{Hook: hook}, r.callFor(machine, namespace, hook))
			}
		}
	}
}

func (r *machineReconciler) isClusterDeleted(ctx context.Context, machine *clusterv1.Machine) bool {
	cluster := &clusterv1.Cluster{}
	return r.cache.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}, cluster) != nil || cluster.DeletionTimestamp != nil
}

func (r *machineReconciler) callFor(machine *clusterv1.Machine, namespace metav1.Object, hook plan.Hook) audit.Call {
	sent := machine.DeepCopy() // the call runs later, and a write changes machine
	return func(ctx context.Context, hooks *runtimeclient.Client) ([]gate.Answer, error) {
		cluster, key := &clusterv1.Cluster{}, client.ObjectKey{Namespace: sent.Namespace, Name: sent.Spec.ClusterName}
		err := r.cache.Get(ctx, key, cluster)
		if apierrors.IsNotFound(err) {
			err = r.Client.Get(ctx, key, cluster)
		}
		if err != nil {
			return nil, fmt.Errorf("the request needs the Machine's Cluster: %w", err)
		}
		return calls.CallForMachine(ctx, hooks, hook, sent, cluster, namespace)
	}
}

// showVerdict reports a verdict that is not a pass, and returns when to look again.
func (r *machineReconciler) showVerdict(ctx context.Context, machine *clusterv1.Machine, hook plan.Hook, verdict gate.Verdict) (time.Duration, error) {
	if verdict.State != gate.Held {
		return verdict.RetryAfter, nil
	}
	delay, err := r.show(ctx, machine, report.MachineHeld(report.Answers(plan.Operation{Hook: hook}, verdict.Answers, verdict.Err)))
	return sooner(delay, verdict.RetryAfter), err
}

// rest brings the condition up to date when nothing is due. passed is the hook that passed just now, if any.
func (r *machineReconciler) rest(ctx context.Context, machine *clusterv1.Machine, w plan.MachineWorld, passed *report.Report) (time.Duration, error) {
	r.gate.Forget(client.ObjectKeyFromObject(machine))
	switch {
	case passed != nil:
		return r.show(ctx, machine, *passed)
	case !hasOutdatedCondition(machine, w):
		return 0, nil
	case w.Handled == 0:
		return 0, objects.RemoveConditions(ctx, r.Client, machine, runtimev1.LifecycleHooksPassedCondition)
	}
	return r.show(ctx, machine, report.NothingPending())
}

// hasOutdatedCondition reports whether a Machine at rest says that it waits, or has our condition although no handler selects it.
func hasOutdatedCondition(machine *clusterv1.Machine, w plan.MachineWorld) bool {
	condition := objects.Condition(machine)
	return condition != nil && w.Scope != plan.Foreign && (w.Handled == 0 || condition.Status != metav1.ConditionTrue)
}

func (r *machineReconciler) machinesIn(_ context.Context, namespace *metav1.PartialObjectMetadata) []reconcile.Request {
	var requests []reconcile.Request
	for _, m := range r.members.find(true, toolscache.NamespaceIndex, namespace.Name) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(m)})
	}
	return requests
}

// watchRegistry is a source of reconciles, because Machines get their annotations when a handler appears, and lose them when it goes.
func (r *machineReconciler) watchRegistry(ctx context.Context, q queue) error {
	gate.AfterRegistryChanges(ctx, r.Hooks.Registry(), func() {
		namespaces := objects.NewNamespaceList()
		if err := r.cache.List(ctx, namespaces, client.MatchingLabels{runtimev1.MachineHooksLabel: runtimev1.MachineHooksEnabled}); err != nil {
			log.FromContext(ctx).Error(err, "Cannot list the namespaces that have Machine hooks")
		}
		for i := range namespaces.Items {
			for _, request := range r.machinesIn(ctx, &namespaces.Items[i]) {
				q.Add(request)
			}
		}
	})
	return nil
}
