package catalog

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	goruntime "runtime"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// Hook is a function that declares a hook: func(*Request, *Response). It is any because each hook has different parameter types.
type Hook any

// GroupVersionHook names one version of a hook.
type GroupVersionHook struct {
	Group   string
	Version string
	Hook    string
}

// GroupVersion returns the group and version.
func (h GroupVersionHook) GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: h.Group, Version: h.Version}
}

// String returns group/version/Hook.
func (h GroupVersionHook) String() string { return h.Group + "/" + h.Version + "/" + h.Hook }

func (h GroupVersionHook) lowerCased() GroupVersionHook {
	h.Hook = strings.ToLower(h.Hook)
	return h
}

// HookMeta documents a hook.
type HookMeta struct {
	// Tags group hooks in the OpenAPI document.
	Tags []string
	// Summary is one sentence.
	Summary string
	// Description says when the hook is called and what effect the response has.
	Description string
	// Deprecation is set if this version of the hook is deprecated.
	Deprecation *Deprecation
}

// Definition describes one version of a hook in a catalog.
type Definition struct {
	GroupVersionHook
	// Meta is shared with the catalog: do not modify it.
	Meta HookMeta

	function          string
	request, response reflect.Type
}

// NewRequest returns an empty request. It is a hooks.Request for every hook but Discovery.
func (d Definition) NewRequest() runtime.Object {
	return reflect.New(d.request).Interface().(runtime.Object)
}

// NewResponse returns an empty response.
func (d Definition) NewResponse() hooks.Response {
	return reflect.New(d.response).Interface().(hooks.Response)
}

// CanBlock reports whether the response has retryAfterSeconds.
func (d Definition) CanBlock() bool {
	return reflect.PointerTo(d.response).Implements(reflect.TypeFor[hooks.RetryResponse]())
}

// IsDiscovery reports whether this is the Discovery hook, which has no handlers.
func (d Definition) IsDiscovery() bool { return d.request == reflect.TypeFor[hooks.DiscoveryRequest]() }

// Closures (pkg.f.func1), methods (pkg.T.M-fm) and instantiations (pkg.F[...]) have no name that could be the hook's name.
var topLevelFunction = regexp.MustCompile(`^(?:.*/)?[^./]+\.([A-Za-z][A-Za-z0-9]*)$`)

func functionName(hook Hook) (string, error) {
	v := reflect.ValueOf(hook)
	if v.Kind() != reflect.Func || v.IsNil() {
		return "", fmt.Errorf("a hook is a function such as v1alpha1.BeforeClusterCreate, not %T", hook)
	}
	return goruntime.FuncForPC(v.Pointer()).Name(), nil
}

func newDefinition(gv schema.GroupVersion, hook Hook, meta HookMeta) (Definition, error) {
	function, err := functionName(hook)
	if err != nil {
		return Definition{}, err
	}
	name := topLevelFunction.FindStringSubmatch(function)
	if name == nil {
		return Definition{}, fmt.Errorf("hook %s must be a top-level function named with letters and digits", function)
	}
	t := reflect.TypeOf(hook)
	if t.NumIn() != 2 || t.NumOut() != 0 || !isStructPointer(t.In(0)) || !isStructPointer(t.In(1)) {
		return Definition{}, fmt.Errorf("hook %s must be a func(*Request, *Response), not a %s", name[1], t)
	}
	d := Definition{
		GroupVersionHook: GroupVersionHook{Group: gv.Group, Version: gv.Version, Hook: name[1]},
		Meta:             meta,
		function:         function,
		request:          t.In(0).Elem(),
		response:         t.In(1).Elem(),
	}
	if !d.IsDiscovery() && !conforms[hooks.Request, hooks.CommonRequest](d.request) {
		return Definition{}, fmt.Errorf("hook %s: %s must embed metav1.TypeMeta and hooks.CommonRequest by value and inline, and have DeepCopyObject", d.Hook, d.request)
	}
	if !conforms[hooks.Response, hooks.CommonResponse](d.response) {
		return Definition{}, fmt.Errorf("hook %s: %s must embed metav1.TypeMeta and hooks.CommonResponse by value and inline, and have DeepCopyObject", d.Hook, d.response)
	}
	if hidden := hiddenField(d.response, "status", "retryAfterSeconds"); hidden != "" {
		return Definition{}, fmt.Errorf("hook %s: %s declares its own field %s, which would hide the common field of that name from callers", d.Hook, d.response, hidden)
	}
	if err := meta.Deprecation.validate(); err != nil {
		return Definition{}, fmt.Errorf("hook %s: %w", d.Hook, err)
	}
	return d, nil
}

func isStructPointer(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

// conforms requires embedding by value, because the client sets these fields on a shallow copy.
func conforms[Contract runtime.Object, Common hooks.CommonRequest | hooks.CommonResponse](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Contract]()) &&
		embeds(t, reflect.TypeFor[metav1.TypeMeta]()) && embeds(t, reflect.TypeFor[Common]())
}

func embeds(outer, inner reflect.Type) bool {
	for f := range outer.Fields() {
		// With a JSON name, an embedded struct would be encoded as a nested object.
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct && (f.Type == inner || embeds(f.Type, inner)) {
			return true
		}
	}
	return false
}

// hiddenField returns the first of these JSON names that a response gives to a field outside the common structs.
// The client would never see that field's value, and would treat a blocking response as a passing one.
func hiddenField(response reflect.Type, names ...string) string {
	if response == reflect.TypeFor[hooks.CommonResponse]() || response == reflect.TypeFor[hooks.CommonRetryResponse]() {
		return ""
	}
	for f := range response.Fields() {
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous && tag == "" && f.Type.Kind() == reflect.Struct {
			if hidden := hiddenField(f.Type, names...); hidden != "" {
				return hidden
			}
		} else if name := cmp.Or(tag, f.Name); f.IsExported() && slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) }) {
			return name
		}
	}
	return ""
}
