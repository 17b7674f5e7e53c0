// Package audit calls the extensions that are in audit mode, and reports what they would have blocked.
//
// Those extensions are in a registry of their own, which no gate reads. Each is called once, in the background,
// as the object goes past the hook.
package audit

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/kube/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/report"
)

const (
	// maxPending bounds the calls of one namespace that wait or are in flight. Each keeps a copy of its object.
	maxPending = 1024
	// maxWait bounds the time that a call waits for its turn and runs.
	maxWait = 10 * time.Minute
	// An operation is seen many times, and called only the first time within rememberFor.
	rememberFor   = time.Hour
	maxRemembered = 1 << 15
)

// Call sends a request with the given client. It runs later, so it must not use anything that its creator still changes.
type Call func(context.Context, *runtimeclient.Client) ([]gate.Answer, error)

// Auditor is safe for concurrent use.
type Auditor struct {
	hooks     *runtimeclient.Client
	scheduler *gate.Scheduler
	events    *kubeevents.Sender
	results   *prometheus.CounterVec

	mu      sync.Mutex
	called  *cache.LRUExpireCache
	pending map[string]int
}

// New returns an Auditor for the extensions in the registry of hooks.
func New(hooks *runtimeclient.Client, scheduler *gate.Scheduler, events *kubeevents.Sender, registerer prometheus.Registerer) (*Auditor, error) {
	a := &Auditor{
		hooks: hooks, scheduler: scheduler, events: events, called: cache.NewLRUExpireCache(maxRemembered), pending: map[string]int{},
		results: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "capi_runtime_sdk_audit_calls_total",
			Help: "Calls to handlers in audit mode. The result is pass or block, or not_called with an empty handler.",
		}, []string{"hook", "handler", "result"}),
	}
	return a, registerer.Register(a.results)
}

// Hooks returns those of the hooks for which a handler in audit mode selects an object.
func (a *Auditor) Hooks(among []plan.Hook, object, namespace metav1.Object) plan.HookSet {
	_, served := calls.Handled(a.hooks.Registry(), among, object, namespace)
	return served
}

// AuditCluster is Audit for a Cluster.
func (a *Auditor) AuditCluster(ctx context.Context, cluster *clusterv1.Cluster, namespace *metav1.PartialObjectMetadata, world plan.World, op plan.Operation) {
	sent := cluster.DeepCopy()
	a.Audit(ctx, cluster, namespace, op, func(ctx context.Context, hooks *runtimeclient.Client) ([]gate.Answer, error) {
		return calls.Call(ctx, hooks, sent, world, op)
	})
}

// Audit starts the call for an operation, unless no handler selects the object or the call was made before. It does not wait.
func (a *Auditor) Audit(ctx context.Context, object client.Object, namespace *metav1.PartialObjectMetadata, op plan.Operation, call Call) {
	extensions, _ := gate.Selecting(a.hooks.Registry(), calls.Group(op.Hook), string(op.Hook), object, namespace) // none until it is loaded
	if len(extensions) == 0 || !a.begin(object, op) {
		return
	}
	object = object.DeepCopyObject().(client.Object)
	go func() {
		defer a.end(object)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxWait)
		defer cancel()
		var answers []gate.Answer
		// An error is either among the answers, or there are none.
		_ = a.scheduler.Run(ctx, namespace.Name, extensions, func() { answers, _ = call(gate.WithNamespace(ctx, namespace), a.hooks) })
		a.record(object, op, answers)
	}()
}

func (a *Auditor) begin(object client.Object, op plan.Operation) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := calls.OperationID(object, op)
	if _, called := a.called.Get(id); called {
		return false
	}
	if a.called.Add(id, nil, rememberFor); a.pending[object.GetNamespace()] >= maxPending {
		a.countNotCalled(op)
		return false
	}
	a.pending[object.GetNamespace()]++
	return true
}

func (a *Auditor) end(object client.Object) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pending[object.GetNamespace()]--; a.pending[object.GetNamespace()] == 0 {
		delete(a.pending, object.GetNamespace())
	}
}

func (a *Auditor) countNotCalled(op plan.Operation) {
	a.results.WithLabelValues(string(op.Hook), "", "not_called").Inc()
}

func (a *Auditor) record(object client.Object, op plan.Operation, answers []gate.Answer) {
	if len(answers) == 0 {
		a.countNotCalled(op)
	}
	for _, answer := range answers {
		result := "pass"
		if answer.Holds() {
			result = "block"
			event := report.WouldBlock(op, answer)
			a.events.Record(object, event)
			report.Log("Hook would hold the object", object, report.Report{Operation: op, Handlers: []string{answer.Handler}, Reason: event.Reason, Message: event.Note})
		}
		a.results.WithLabelValues(string(op.Hook), answer.Handler, result).Inc()
	}
}
