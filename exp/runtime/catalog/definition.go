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

// Hook is a function that declares a hook: func(*Request, *Response). No narrower type covers them all.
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

func (h GroupVersionHook) folded() GroupVersionHook {
	h.Hook = strings.ToLower(h.Hook)
	return h
}

// HookMeta documents a hook.
type HookMeta struct {
	// Tags group hooks in the OpenAPI document.
	Tags []string
	// Summary is one sentence.
	Summary string
	// Description says when the hook is called and what an answer causes.
	Description string
	// Deprecation is set once this version of the hook is on its way out.
	Deprecation *Deprecation
}

// Definition is what a catalog knows of one version of a hook.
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

// Closures (pkg.f.func1), methods (pkg.T.M-fm) and instantiations (pkg.F[...]) have no name to call a hook by.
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
		return Definition{}, fmt.Errorf("hook %s: %s has a field of its own named %s, which would hide the common one from callers", d.Hook, d.response, hidden)
	}
	if err := meta.Deprecation.validate(); err != nil {
		return Definition{}, fmt.Errorf("hook %s: %w", d.Hook, err)
	}
	return d, nil
}

func isStructPointer(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

// conforms insists on embedding by value, because the client writes to these parts of a shallow copy.
func conforms[Contract runtime.Object, Common hooks.CommonRequest | hooks.CommonResponse](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Contract]()) &&
		embeds(t, reflect.TypeFor[metav1.TypeMeta]()) && embeds(t, reflect.TypeFor[Common]())
}

func embeds(outer, inner reflect.Type) bool {
	for f := range outer.Fields() {
		// With a JSON name, an embedded struct would be nested on the wire.
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct && (f.Type == inner || embeds(f.Type, inner)) {
			return true
		}
	}
	return false
}

// hiddenField returns the first of these JSON names that a response gives to a field outside the common structs.
// The client would never see what a handler put there, and would take a block for a pass.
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
