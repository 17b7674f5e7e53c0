// Package hookcall lists the hooks that a policy can name, and gives their calls one form.
package hookcall

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	sdkhooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// The hooks that a limit step depends on.
const (
	BeforeClusterUpgrade = "BeforeClusterUpgrade"
	AfterClusterUpgrade  = "AfterClusterUpgrade"
)

// HandlerFunc answers a call of any hook.
type HandlerFunc func(context.Context, *Call, hooks.Response) error

// Hook is a hook that a policy can name.
type Hook struct {
	Name         string
	GroupVersion schema.GroupVersion
	// Request is the struct type of its request.
	Request reflect.Type
	// Serve adds the hook's one handler to a server.
	Serve func(*server.Server, HandlerFunc) error
}

// Hooks has every hook that a policy can name.
var Hooks = []Hook{
	describe(hooksv1.GroupVersion, hooksv1.BeforeClusterCreate),
	describe(hooksv1.GroupVersion, hooksv1.AfterControlPlaneInitialized),
	describe(hooksv1.GroupVersion, hooksv1.BeforeClusterUpgrade),
	describe(hooksv1.GroupVersion, hooksv1.BeforeControlPlaneUpgrade),
	describe(hooksv1.GroupVersion, hooksv1.AfterControlPlaneUpgrade),
	describe(hooksv1.GroupVersion, hooksv1.BeforeWorkersUpgrade),
	describe(hooksv1.GroupVersion, hooksv1.AfterWorkersUpgrade),
	describe(hooksv1.GroupVersion, hooksv1.AfterClusterUpgrade),
	describe(hooksv1.GroupVersion, hooksv1.BeforeClusterDelete),
	describe(sdkhooksv1.GroupVersion, sdkhooksv1.AfterClusterDelete),
	describe(sdkhooksv1.GroupVersion, sdkhooksv1.BeforeMachineCreate),
	describe(sdkhooksv1.GroupVersion, sdkhooksv1.BeforeMachineDrain),
	describe(sdkhooksv1.GroupVersion, sdkhooksv1.BeforeMachineTerminate),
}

// Find returns the hook with this exact name.
func Find(name string) (Hook, bool) {
	if i := slices.IndexFunc(Hooks, func(h Hook) bool { return h.Name == name }); i >= 0 {
		return Hooks[i], true
	}
	return Hook{}, false
}

// Names returns the names of Hooks.
func Names() []string {
	var names []string
	for _, h := range Hooks {
		names = append(names, h.Name)
	}
	return names
}

// HasField reports whether the hook's request has a field with this Go name.
func (h Hook) HasField(name string) bool {
	_, ok := h.Request.FieldByName(name)
	return ok
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

func describe[Req hooks.Request, Resp hooks.Response](groupVersion schema.GroupVersion, hook func(Req, Resp)) Hook {
	request := reflect.TypeFor[Req]().Elem()
	h := Hook{Name: strings.TrimSuffix(request.Name(), "Request"), GroupVersion: groupVersion, Request: request}
	h.Serve = func(s *server.Server, handle HandlerFunc) error {
		name := strings.ToLower(wordBoundary.ReplaceAllString(h.Name, "$1-$2"))
		return server.Handle(s, name, hook, func(ctx context.Context, request Req, response Resp) error {
			call, err := h.callFor(request)
			if err != nil {
				return err
			}
			return handle(ctx, call, response)
		}, server.HandlerOptions{})
	}
	return h
}
