package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/kube/throttle"
)

const (
	// One object gets a call in every callInterval, which is the shortest retryAfterSeconds.
	// callBurst lets it go through all the hooks of its life without waiting.
	callInterval = time.Second
	callBurst    = 12
	// maxOutdatedPasses is how many passes in a row are discarded because the object changed during the call.
	// After that a change of annotations alone is accepted, and any other change is reported.
	maxOutdatedPasses = 3
	// passValidity lets a read or a write that failed be tried again without another call.
	passValidity = 10 * time.Second
	// checkValidity is the age at which a registry check is repeated before a pass is returned.
	checkValidity = 250 * time.Millisecond
)

// ErrKeepsChanging means that the handlers agree, but never to the current state of the object.
var ErrKeepsChanging = errors.New("the handlers agree, but the object's spec or labels, its namespace's labels or an ExtensionConfig changed during each of the last calls")

// Options configures a Gate. Every field is required.
type Options struct {
	// Registry is that of the runtime client which makes the calls. That client must read through a NamespaceReader.
	Registry  *runtimeregistry.Registry
	Check     *RegistryCheck
	Scheduler *Scheduler
}

// Gate holds the verdicts on the objects of one controller. It is safe for concurrent use on different objects.
type Gate[O comparable] struct {
	options  Options
	calls    *throttle.Buckets[types.NamespacedName]
	failures workqueue.TypedRateLimiter[types.NamespacedName]

	// ctx and queue are set by Start.
	ctx   context.Context
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]

	mu      sync.Mutex
	entries map[types.NamespacedName]*entry[O]
}

// entry is the state of one operation on one object.
type entry[O comparable] struct {
	uid       types.UID
	operation O
	heldSince time.Time
	// call is waiting or in flight. last is the result of the call before it. Each may be nil.
	call *call
	last *result
	// outdatedPasses counts the passes in a row that were discarded.
	outdatedPasses int
}

// New returns a Gate. The controller must watch it as a source, so that Start runs before the first Ask.
func New[O comparable](options Options) *Gate[O] {
	return &Gate[O]{
		options:  options,
		calls:    throttle.NewBuckets[types.NamespacedName](callInterval, callBurst),
		failures: workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](firstFailureRetry, maxFailureRetry),
		entries:  map[types.NamespacedName]*entry[O]{},
	}
}

// Start makes the Gate a source of reconciles: for an object whose call has ended, and for all that it has
// been asked about when the registry changes. Calls are cancelled when ctx ends.
func (g *Gate[O]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	g.ctx, g.queue = ctx, queue
	AfterRegistryChanges(ctx, g.options.Registry, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		for key := range g.entries {
			queue.Add(reconcile.Request{NamespacedName: key})
		}
	})
	return nil
}

// AfterRegistryChanges runs react in the background after each change, until ctx ends. Changes during one run share the next.
func AfterRegistryChanges(ctx context.Context, registry *runtimeregistry.Registry, react func()) {
	changed := make(chan struct{}, 1)
	registry.OnChange(func(string) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-changed:
				react()
			}
		}
	}()
}

// Ask returns the current verdict, and starts a call in the background if one is due. It never waits for an extension.
// It waits for a registry check only if it is about to return Passed and the last check is no longer recent.
func (g *Gate[O]) Ask(ctx context.Context, q Question[O]) Verdict {
	key := types.NamespacedName{Namespace: q.Object.GetNamespace(), Name: q.Object.GetName()}
	verdict, pass := g.ask(key, q)
	if verdict.State != Passed || time.Since(pass.checked) <= checkValidity {
		return verdict
	}
	err := g.options.Check.Wait(ctx)
	g.mu.Lock()
	pass.setChecked(time.Now(), err)
	g.mu.Unlock()
	confirmed, _ := g.ask(key, q)
	if verdict.IsNew {
		confirmed.IsNew, confirmed.Previous = true, verdict.Previous
	}
	return confirmed
}

// ask also returns the result that the verdict is based on.
func (g *Gate[O]) ask(key types.NamespacedName, q Question[O]) (Verdict, *result) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	e := g.entries[key]
	if e == nil || e.uid != q.Object.GetUID() || e.operation != q.Operation {
		g.forget(key)
		e = &entry[O]{uid: q.Object.GetUID(), operation: q.Operation, heldSince: cmp.Or(q.HeldSince, now)}
		g.entries[key] = e
	}
	// The entry exists before the registry is read, so any later change enqueues the object.
	in, err := inputsOf(q, g.options.Registry)
	if err != nil {
		return Verdict{State: Held, Err: err, RetryAfter: firstFailureRetry}, nil
	}

	last := e.last
	verdict := e.verdict(in, now)
	switch {
	case verdict.State == Passed:
		// The validity starts here, or a pass could expire every time while its object waits in a long queue.
		if last.expires = cmp.Or(last.expires, now.Add(passValidity)); !q.Live {
			verdict.State = NeedsLiveRead
		}
	case e.call != nil:
		g.updateCall(key, e, q, in)
	case last != nil && !last.passed && last.inputs.equal(in) && now.Before(last.expires):
		verdict.RetryAfter = last.expires.Sub(now)
	default:
		if verdict.RetryAfter = g.calls.Take(now, key); verdict.RetryAfter == 0 {
			g.submitCall(key, e, q, in)
		}
	}
	return verdict, last
}

// verdict returns what the last result means for the current inputs. It discards a pass that does not apply to them.
func (e *entry[O]) verdict(in inputs, now time.Time) Verdict {
	last := e.last
	if last == nil {
		return Verdict{}
	}
	v := Verdict{State: Held, Answers: last.answers, Err: last.err, IsNew: !last.returned, Previous: last.previous}
	last.returned, last.previous = true, nil
	if !last.passed {
		e.outdatedPasses = 0
		return v
	}
	if !last.discarded {
		applies := last.inputs.equal(in) || e.outdatedPasses >= maxOutdatedPasses && last.inputs.equalExceptAnnotations(in)
		if applies && (last.expires.IsZero() || now.Before(last.expires)) {
			v.State = Passed
			return v
		}
		if last.discarded = true; !applies {
			e.outdatedPasses++
		}
	}
	if v.State = Pending; e.outdatedPasses > maxOutdatedPasses {
		v.State, v.Err = Held, ErrKeepsChanging
	}
	return v
}

// Operation returns the operation that was last asked about for an object, unless it was forgotten.
func (g *Gate[O]) Operation(key types.NamespacedName) (operation O, found bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if e := g.entries[key]; e != nil {
		return e.operation, true
	}
	return operation, false
}

// Forget drops the verdict on an object and cancels its call. Call it when the object waits for no hook any more.
func (g *Gate[O]) Forget(key types.NamespacedName) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.forget(key)
}

func (g *Gate[O]) forget(key types.NamespacedName) {
	if e := g.entries[key]; e != nil && e.call != nil {
		e.call.abandon()
	}
	delete(g.entries, key)
	g.failures.Forget(key)
}

// Hold describes an object that is held.
type Hold[O comparable] struct {
	Operation O
	// Handlers block or fail. It has one empty name if the object is held for another reason.
	Handlers []string
	Since    time.Time
}

// Holds returns the objects that are held, for metrics.
func (g *Gate[O]) Holds() []Hold[O] {
	g.mu.Lock()
	defer g.mu.Unlock()
	var holds []Hold[O]
	for _, e := range g.entries {
		if e.last == nil || e.last.passed && e.outdatedPasses <= maxOutdatedPasses {
			continue
		}
		hold := Hold[O]{Operation: e.operation, Since: e.heldSince}
		for _, a := range e.last.answers {
			if a.Holds() {
				hold.Handlers = append(hold.Handlers, a.Handler)
			}
		}
		if !slices.ContainsFunc(e.last.answers, Answer.Holds) {
			hold.Handlers = []string{""}
		}
		holds = append(holds, hold)
	}
	return holds
}
