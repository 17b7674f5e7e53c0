package client

import (
	"context"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// Client calls extensions. It is safe for concurrent use.
type Client struct {
	options Options
	// invalid is what is wrong with the options. Every call returns it.
	invalid error
	metrics *metrics
	links   *links
	caches  caches

	mu         sync.Mutex
	onNotFound []func(extension string)
}

// New returns a client. It does no I/O. Validate reports invalid options, and so does every call.
func New(options Options) *Client {
	options = options.withDefaults()
	c := &Client{options: options, invalid: options.validate(), metrics: newMetrics(options.Registerer)}
	if c.invalid == nil {
		c.caches, c.invalid = newCaches(options)
	}
	c.links = newLinks(options, c.metrics)
	options.Registry.OnChange(c.links.refresh)
	return c
}

// Validate returns an error if the options are invalid or the client certificate cannot be loaded.
// Call it when your program starts. discovery.SetupWithManager calls it for you.
func (c *Client) Validate() error {
	if c.invalid != nil {
		return c.invalid
	}
	_, err := c.links.clientCertificate()
	return err
}

// Catalog returns the hooks that the client can call.
func (c *Client) Catalog() *runtimecatalog.Catalog { return c.options.Catalog }

// Registry returns the handlers that the client calls.
func (c *Client) Registry() *runtimeregistry.Registry { return c.options.Registry }

// OnNotFound registers notify, which is called with an extension's name when one of its handlers answers 404,
// a sign that it should be discovered again. notify must not block.
func (c *Client) OnNotFound(notify func(extension string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onNotFound = append(c.onNotFound, notify)
}

func (c *Client) notifyNotFound(extension string) {
	c.mu.Lock()
	listeners := c.onNotFound
	c.mu.Unlock()
	for _, notify := range listeners {
		notify(extension)
	}
}

// GetAllExtensions returns, in order, the names of the handlers that a call of hook for forObject would reach.
// A nil forObject skips both selectors, and a cluster-scoped one the namespace selector.
func (c *Client) GetAllExtensions(ctx context.Context, hook runtimecatalog.Hook, forObject metav1.Object) ([]string, error) {
	call, err := c.newCall(hook, forObject)
	if err != nil {
		return nil, err
	}
	targets, err := call.selectAll(ctx)
	if err != nil {
		return nil, call.wrap(err)
	}
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.name
	}
	return names, nil
}

// CallAllExtensions calls every handler of hook that selects forObject, and overwrites response with their aggregate:
// the lowest positive retryAfterSeconds, and each message prefixed with its handler's name. With no handlers, that is Success.
// After an error, response says Failure and holds nothing from any handler. request is never modified.
//
// A response type with fields of its own needs a method Merge(next *T) error, which is called on the aggregate
// with each answer in name order. Without one the call is refused: use CallExtension or CallEach.
func (c *Client) CallAllExtensions(ctx context.Context, hook runtimecatalog.Hook, forObject metav1.Object, request hooks.Request, response hooks.Response) error {
	return c.respond(hook, forObject, request, response, func(call *call) error {
		merge, err := mergerFor(response)
		if err != nil {
			return err
		}
		targets, err := call.callAll(ctx, request)
		if err != nil {
			return err
		}
		return aggregateInto(response, resultsOf[hooks.Response](targets), merge)
	})
}

// CallExtension calls the handler <handler>.<extension> and overwrites response with its answer.
// If its failure policy skips it, that is an empty Success. After an error, response says Failure.
func (c *Client) CallExtension(ctx context.Context, hook runtimecatalog.Hook, forObject metav1.Object, name string, request hooks.Request, response hooks.Response) error {
	return c.respond(hook, forObject, request, response, func(call *call) error {
		t, err := call.selectOne(ctx, name)
		if err != nil {
			return err
		}
		if err := call.run(ctx, []*target{t}, request); err != nil {
			return err
		}
		if t.ignored {
			reset(response, hooks.StatusSuccess)
			return nil
		}
		return c.options.Catalog.Convert(t.response, response)
	})
}

// respond checks the arguments, and sets Failure after an error, so that a caller who overlooks the error does not read a pass.
func (c *Client) respond(hook runtimecatalog.Hook, forObject metav1.Object, request hooks.Request, response hooks.Response, fill func(*call) error) error {
	call, err := c.newCall(hook, forObject)
	if err == nil {
		if err = checkArguments(hook, request, response); err == nil {
			err = fill(call)
		}
		err = call.wrap(err)
	}
	if err != nil && !isNil(response) {
		reset(response, hooks.StatusFailure)
		response.GetCommonResponse().Message = err.Error()
	}
	return err
}

// isNil also sees a nil pointer inside an interface.
func isNil[T any](value T) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func reset(response hooks.Response, status hooks.Status) {
	if v := reflect.ValueOf(response); v.Kind() == reflect.Pointer {
		v.Elem().SetZero()
	}
	response.GetCommonResponse().Status = status
}
