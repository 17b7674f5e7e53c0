package gate

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
)

const (
	firstFailureRetry = time.Second
	maxFailureRetry   = time.Minute
	// maxBlock bounds retryAfterSeconds, which can say 68 years.
	maxBlock = 24 * time.Hour
	// checkRetry is the wait after a registry check has failed.
	checkRetry = 2 * time.Second
)

// call is a call that waits for the scheduler or is in flight. The Gate's lock guards it.
type call struct {
	task      task
	inputs    inputs
	namespace *metav1.PartialObjectMetadata
	// send is nil once the call has started or was abandoned, and cancel is nil until it has started.
	send   func(context.Context) ([]Answer, error)
	cancel context.CancelFunc
}

func (c *call) abandon() {
	if c.send = nil; c.cancel != nil {
		c.cancel()
	}
}

// result is how a call ended. The Gate's lock guards it.
type result struct {
	inputs            inputs
	answers, previous []Answer
	err               error
	passed            bool
	// expires is when the next call is due. For a pass it is zero until Ask has seen it.
	expires time.Time
	// checked is when the registry was last confirmed for a pass.
	checked             time.Time
	returned, discarded bool
}

func (r *result) setChecked(now time.Time, err error) {
	if r.checked = now; err != nil {
		r.passed, r.err, r.expires = false, err, now.Add(checkRetry)
	}
}

func (e *entry[O]) isPoll(in inputs) bool { return e.last != nil && e.last.inputs.equal(in) }

func (g *Gate[O]) submitCall(key types.NamespacedName, e *entry[O], q Question[O], in inputs) {
	c := &call{inputs: in, namespace: q.Namespace, send: q.Call}
	c.task = task{namespace: key.Namespace, extensions: in.extensionNames(), poll: e.isPoll(in), run: func() { g.run(key, c) }}
	e.call = c
	g.options.Scheduler.submit(&c.task)
}

// updateCall makes a call that still waits send the current state of the object. If it can, the call keeps its place.
func (g *Gate[O]) updateCall(key types.NamespacedName, e *entry[O], q Question[O], in inputs) {
	switch c := e.call; {
	case c.send == nil || c.inputs.equal(in):
	case !c.task.poll && slices.Equal(c.task.extensions, in.extensionNames()):
		c.inputs, c.namespace, c.send = in, q.Namespace, q.Call
	default:
		c.abandon()
		g.submitCall(key, e, q, in)
	}
}

func (g *Gate[O]) run(key types.NamespacedName, c *call) {
	ctx, cancel := context.WithCancel(g.ctx)
	defer cancel()
	g.mu.Lock()
	send := c.send
	c.send, c.cancel = nil, cancel
	g.mu.Unlock()
	if send == nil || ctx.Err() != nil {
		return
	}

	ctx = log.IntoContext(ctx, log.FromContext(ctx, "namespace", key.Namespace, "name", key.Name))
	answers, err := callSafely(WithNamespace(ctx, c.namespace), send)
	r := &result{inputs: c.inputs, answers: answers, err: err, passed: err == nil && !slices.ContainsFunc(answers, Answer.Holds)}
	switch {
	case ctx.Err() != nil:
	case r.passed:
		g.options.Check.notify(func(err error) {
			r.setChecked(time.Now(), err)
			g.finish(key, c, r)
		})
	default:
		g.finish(key, c, r)
	}
}

// callSafely turns a panic into an error, as controller-runtime does for a reconcile. One object must not stop the manager.
func callSafely(ctx context.Context, send func(context.Context) ([]Answer, error)) (answers []Answer, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the call panicked: %v", cause)
			log.FromContext(ctx).Error(err, "Cannot call a hook", "stack", string(debug.Stack()))
		}
	}()
	return send(ctx)
}

func (g *Gate[O]) finish(key types.NamespacedName, c *call, r *result) {
	g.mu.Lock()
	defer g.mu.Unlock()
	e := g.entries[key]
	if e == nil || e.call != c {
		return
	}
	if r.err == nil {
		g.failures.Forget(key)
	}
	if !r.passed && r.expires.IsZero() {
		r.expires = time.Now().Add(g.retryAfter(key, r))
	}
	if e.last != nil {
		r.previous = e.last.answers
	}
	e.call, e.last = nil, r
	g.queue.Add(reconcile.Request{NamespacedName: key})
}

// retryAfter returns the time until the next call, for a result that holds its object.
func (g *Gate[O]) retryAfter(key types.NamespacedName, r *result) time.Duration {
	if errors.Is(r.err, runtimeclient.ErrNotReady) {
		return maxFailureRetry // discovery changes the registry, and that ends the wait
	}
	if backoff, inBackoff := runtimeclient.RetryAfter(r.err); inBackoff {
		return backoff
	}
	if r.err != nil {
		return g.failures.When(key)
	}
	wait := maxBlock
	for _, a := range r.answers {
		if a.RetryAfterSeconds > 0 {
			wait = min(wait, time.Duration(a.RetryAfterSeconds)*time.Second)
		}
	}
	return wait
}
