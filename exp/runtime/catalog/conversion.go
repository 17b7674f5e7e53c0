package catalog

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

type typePair struct{ from, to reflect.Type }

// route lists the struct types that a value passes through, ending with the wanted one.
type route []reflect.Type

// Convert fills out from in, which are two versions of one hook's request, or of its response.
// If there is no direct conversion, it converts through other versions. out may share memory with in.
// A conversion that would turn a Failure or a block into a pass is an error.
func (c *Catalog) Convert(in, out runtime.Object) error {
	from, to := reflect.ValueOf(in), reflect.ValueOf(out)
	if from.Kind() != reflect.Pointer || to.Kind() != reflect.Pointer || from.IsNil() || to.IsNil() {
		return fmt.Errorf("cannot convert %T to %T: both must be non-nil pointers", in, out)
	}
	if from.Type() == to.Type() {
		to.Elem().Set(from.Elem())
		return nil
	}
	steps, ok := c.routes[typePair{from.Type().Elem(), to.Type().Elem()}]
	if !ok {
		return fmt.Errorf("the catalog has no conversion from %T to %T", in, out)
	}
	for _, step := range steps {
		next := reflect.New(step)
		if err := convertDirectly(c.scheme.Converter(), from, next); err != nil {
			return fmt.Errorf("converting %s to %s: %w", from.Type(), next.Type(), err)
		}
		if isPass(next) && !isPass(from) {
			return fmt.Errorf("converting %s to %s: a Failure or a block became a pass", from.Type(), next.Type())
		}
		from = next
	}
	to.Elem().Set(from.Elem())
	return nil
}

// isPass reports whether value is a response that lets the operation proceed.
// A response with no status counts, because the server defaults the status to Success.
func isPass(value reflect.Value) bool {
	if retry, ok := value.Interface().(hooks.RetryResponse); ok && retry.GetCommonRetryResponse().RetryAfterSeconds != 0 {
		return false
	}
	response, ok := value.Interface().(hooks.Response)
	return ok && cmp.Or(response.GetCommonResponse().Status, hooks.StatusSuccess) == hooks.StatusSuccess
}

// CanCall reports whether a caller at one version of a hook can reach a handler at another:
// the request converts one way and the response converts back.
func (c *Catalog) CanCall(caller, handler Definition) bool {
	return c.converts(caller.request, handler.request) && c.converts(handler.response, caller.response)
}

func (c *Catalog) converts(from, to reflect.Type) bool {
	_, ok := c.routes[typePair{from, to}]
	return ok || from == to
}

// convertDirectly turns a panic into an error, because conversions run on values that an extension controls.
func convertDirectly(converter *conversion.Converter, in, out reflect.Value) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	return converter.Convert(in.Interface(), out.Interface(), &conversion.Meta{})
}

func (c *Catalog) planConversions() {
	c.routes = map[typePair]route{}
	for _, versions := range c.versions {
		var requests, responses []reflect.Type
		for _, d := range versions {
			requests, responses = append(requests, d.request), append(responses, d.response)
		}
		c.planRoutes(requests)
		c.planRoutes(responses)
	}
}

// planRoutes finds the shortest route between any two types, preferring newer versions on the way.
func (c *Catalog) planRoutes(types []reflect.Type) {
	for _, start := range types {
		reached := map[reflect.Type]route{start: nil}
		for queue := []reflect.Type{start}; len(queue) > 0; queue = queue[1:] {
			for _, next := range types {
				if _, done := reached[next]; done || !c.hasDirectConversion(queue[0], next) {
					continue
				}
				reached[next] = append(slices.Clone(reached[queue[0]]), next)
				c.routes[typePair{start, next}] = reached[next]
				queue = append(queue, next)
			}
		}
	}
}

// A Scheme cannot list its conversions, so try one and check whether it fails with the same error as an empty converter.
func (c *Catalog) hasDirectConversion(from, to reflect.Type) bool {
	err := convertDirectly(c.scheme.Converter(), reflect.New(from), reflect.New(to))
	unknown := convertDirectly(conversion.NewConverter(nil), reflect.New(from), reflect.New(to))
	return err == nil || err.Error() != unknown.Error()
}
