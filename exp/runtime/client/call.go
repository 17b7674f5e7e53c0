package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// call is one use of a hook for one object.
type call struct {
	client *Client
	hook   runtimecatalog.Definition

	object          metav1.Object
	objectNamespace string
	// objectKey identifies the object for backoff. It is empty if there is no object, or it has no name.
	objectKey    string
	objectLabels map[string]string
	// namespace is read at most once, when a selector first needs it.
	namespace *metav1.PartialObjectMetadata
	// buffers hold request bodies, and go back to requestBuffers when the call ends.
	buffers []*[]byte
}

// target is a selected handler, and later the result of calling it.
type target struct {
	name      string
	extension *runtimeregistry.Entry
	handler   runtimeregistry.Handler

	// version is the hook as the handler speaks it, and body the request at that version.
	version runtimecatalog.Definition
	body    []byte

	response hooks.Response
	err      error
	ignored  bool
	duration time.Duration
}

func newTarget(e *runtimeregistry.Entry, h runtimeregistry.Handler) *target {
	return &target{name: h.Name + "." + e.Name, extension: e, handler: h}
}

func (t *target) failed() bool { return t.err != nil && !t.ignored }

func (c *Client) newCall(hook runtimecatalog.Hook, object metav1.Object) (*call, error) {
	if c.invalid != nil {
		return nil, c.invalid
	}
	definition, err := c.options.Catalog.Lookup(hook)
	if err != nil {
		return nil, err
	}
	return c.newCallByDefinition(definition, object)
}

func (c *Client) newCallByDefinition(definition runtimecatalog.Definition, object metav1.Object) (*call, error) {
	if definition.IsDiscovery() {
		return nil, errors.New("the Discovery hook has no handlers: use Client.Discover")
	}
	call := &call{client: c, hook: definition}
	if !isNil(object) {
		call.object, call.objectNamespace, call.objectLabels = object, object.GetNamespace(), object.GetLabels()
		if name := object.GetName(); name != "" {
			call.objectKey = call.objectNamespace + "/" + name + "/" + string(object.GetUID())
		}
	}
	return call, nil
}

func checkArguments(hook runtimecatalog.Hook, request hooks.Request, response hooks.Response) error {
	signature := reflect.TypeOf(hook)
	return cmp.Or(checkType("request", request, signature.In(0)), checkType("response", response, signature.In(1)))
}

func checkType[T runtime.Object](role string, got T, want reflect.Type) error {
	if reflect.TypeOf(got) != want || isNil(got) {
		return fmt.Errorf("the %s must be a non-nil %s, not %T", role, want, got)
	}
	return nil
}

func (c *call) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", c.hook.Hook, err)
}

// callAll returns the targets only if each has an outcome.
func (c *call) callAll(ctx context.Context, request hooks.Request) ([]*target, error) {
	defer c.releaseBuffers()
	targets, err := c.selectAll(ctx)
	if err == nil {
		err = c.encode(targets, request)
	}
	if err != nil {
		return nil, err
	}
	return targets, c.dispatch(ctx, targets)
}

func (c *call) run(ctx context.Context, targets []*target, request hooks.Request) error {
	defer c.releaseBuffers()
	if err := c.encode(targets, request); err != nil {
		return err
	}
	return c.dispatch(ctx, targets)
}

// dispatch gives every target an outcome, and returns the errors that no failure policy ignores.
func (c *call) dispatch(ctx context.Context, targets []*target) error {
	if len(targets) <= 1 || c.client.options.MaxConcurrency == 1 {
		c.invokeSerially(ctx, targets)
	} else {
		c.invokeByExtension(ctx, targets)
	}
	var errs handlerErrors
	for _, t := range targets {
		if t.failed() {
			errs = append(errs, t.err)
		}
	}
	return errs.orNil()
}

func (c *call) invokeSerially(ctx context.Context, targets []*target) {
	for i, t := range targets {
		if i > 0 && targets[i-1].failed() {
			t.err = errNotCalled
		} else {
			c.invoke(ctx, t)
		}
	}
}

// invokeByExtension runs extensions concurrently, and the handlers of each one after another.
func (c *call) invokeByExtension(ctx context.Context, targets []*target) {
	var queues [][]*target
	position := make(map[*runtimeregistry.Entry]int, len(targets))
	for _, t := range targets {
		i, ok := position[t.extension]
		if !ok {
			i, position[t.extension] = len(queues), len(queues)
			queues = append(queues, nil)
		}
		queues[i] = append(queues[i], t)
	}

	var taken atomic.Int64
	work := func() {
		for i := taken.Add(1); i <= int64(len(queues)); i = taken.Add(1) {
			for _, t := range queues[i-1] {
				c.invoke(ctx, t)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(len(queues), c.client.options.MaxConcurrency) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
}

// contextError returns the caller's reason for giving up. It also looks at the deadline,
// because a timer derived from it can fire before the context's own.
func contextError(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return nil
}
