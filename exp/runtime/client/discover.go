package client

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// misspelledGroup is what the Runtime SDK proposal's examples say, so extensions copy it.
const misspelledGroup = "hook.runtime.cluster.x-k8s.io"

var (
	discoveryHook = runtimecatalog.GroupVersionHook{Group: hooks.Group, Version: protocol.UpstreamVersion, Hook: protocol.DiscoveryHook}
	hookName      = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,127}$`)
)

// Discover asks an extension for its handlers and returns them in name order, with defaults filled in.
// Only its name, URL and CA bundle are used. The registry is not changed, and backoff does not apply.
//
// Handlers of hooks that the catalog lacks are returned too. An extension's fault is
// a *CallError, a *FailureError or an *InvalidDiscoveryError.
func (c *Client) Discover(ctx context.Context, extension runtimeregistry.Extension) ([]runtimeregistry.Handler, error) {
	if c.invalid != nil {
		return nil, c.invalid
	}
	body, err := jsoncodec.Marshal(c.discoveryRequest())
	if err != nil {
		return nil, err
	}
	link, err := c.links.acquire(&extension)
	if err != nil {
		return nil, err
	}
	defer c.links.release(link)

	response := &hooks.DiscoveryResponse{}
	if _, err := c.exchange(ctx, link, exchange{
		name:    extension.Name,
		hook:    discoveryHook,
		path:    protocol.DiscoveryPath,
		body:    body,
		timeout: protocol.DefaultTimeout,
		limit:   protocol.MaxDiscoveryBytes,
	}, response); err != nil {
		return nil, err
	}
	return c.readHandlers(response.Handlers)
}

func (c *Client) discoveryRequest() *hooks.DiscoveryRequest {
	apiVersion := discoveryHook.GroupVersion().String()
	request := &hooks.DiscoveryRequest{
		TypeMeta: metav1.TypeMeta{Kind: "DiscoveryRequest", APIVersion: apiVersion},
		// The list is never empty, because an empty list means that the caller is upstream Cluster API.
		Hooks: []hooks.HookReference{{APIVersion: apiVersion, Hook: discoveryHook.Hook}},
	}
	for _, d := range c.options.Catalog.Definitions() {
		if !d.IsDiscovery() {
			request.Hooks = append(request.Hooks, hooks.HookReference{APIVersion: d.GroupVersion().String(), Hook: d.Hook})
		}
	}
	return request
}

func (c *Client) readHandlers(offered []hooks.Handler) ([]runtimeregistry.Handler, error) {
	if len(offered) > protocol.MaxHandlers {
		return nil, &InvalidDiscoveryError{Problems: []string{fmt.Sprintf("there are %d handlers, more than %d", len(offered), protocol.MaxHandlers)}}
	}
	// Upstream's server lists them in map order, which must not look like a change.
	slices.SortStableFunc(offered, func(a, b hooks.Handler) int { return strings.Compare(a.Name, b.Name) })

	var problems []string
	handlers := make([]runtimeregistry.Handler, len(offered))
	for i, h := range offered {
		group, version, _ := strings.Cut(h.RequestHook.APIVersion, "/")
		hook := runtimecatalog.GroupVersionHook{Group: group, Version: version, Hook: h.RequestHook.Hook}
		for _, problem := range problemsOf(h, hook, i > 0 && offered[i-1].Name == h.Name) {
			problems = append(problems, fmt.Sprintf("handler %.70q: %s", h.Name, problem))
		}
		if known := c.options.Catalog.Versions(hook.Group, hook.Hook); len(known) > 0 {
			hook.Hook = known[0].Hook
		}
		handlers[i] = runtimeregistry.Handler{
			Name:          h.Name,
			Hook:          hook,
			Timeout:       cmp.Or(time.Duration(h.TimeoutSeconds)*time.Second, protocol.DefaultTimeout),
			FailurePolicy: cmp.Or(h.FailurePolicy, hooks.FailurePolicyFail),
		}
	}
	if len(problems) > 0 {
		slices.Sort(problems)
		return nil, &InvalidDiscoveryError{Problems: slices.Compact(problems)}
	}
	return handlers, nil
}

func problemsOf(h hooks.Handler, hook runtimecatalog.GroupVersionHook, duplicate bool) []string {
	problems := protocol.ValidateHandler(h.Name, time.Duration(h.TimeoutSeconds)*time.Second, h.FailurePolicy)
	if duplicate {
		problems = append(problems, "name is used more than once")
	}
	if hook.Group == misspelledGroup {
		problems = append(problems, fmt.Sprintf("requestHook.apiVersion has the group %s, which is spelled %s", misspelledGroup, hooks.Group))
	} else if len(validation.IsDNS1123Subdomain(hook.Group)) > 0 || len(validation.IsDNS1123Label(hook.Version)) > 0 {
		problems = append(problems, fmt.Sprintf("requestHook.apiVersion %.70q must be <group>/<version>, such as %s", h.RequestHook.APIVersion, discoveryHook.GroupVersion()))
	}
	if !hookName.MatchString(hook.Hook) {
		problems = append(problems, fmt.Sprintf("requestHook.hook %.70q must be a name such as BeforeClusterCreate", hook.Hook))
	}
	return problems
}
