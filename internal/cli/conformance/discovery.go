package conformance

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

const upstreamAPIVersion = hooks.Group + "/" + protocol.UpstreamVersion

// handler is a handler that can be called, at one of the versions that the extension offers.
type handler struct {
	name    string
	hook    hook
	timeout time.Duration
}

func (h handler) path() string {
	return protocol.HandlerPath(h.hook.Group, h.hook.Version, h.hook.Hook, h.name)
}

// checkDiscovery calls Discovery as upstream Cluster API does, and as this SDK does.
// It returns every handler that can be called, even if the list as a whole is invalid.
func (c *checker) checkDiscovery(ctx context.Context) []handler {
	s := c.about("discovery")
	first := c.callDiscovery(ctx, nil)
	if c.checkCertificate(first.fault) {
		return nil
	}
	if first.fault != nil && first.Code == 0 {
		s.add(noAnswer.withFix(c.nextStep(first)), "%v", first.fault)
		return nil
	}
	var known []hooks.HookReference
	for _, d := range hookrequest.Catalog().Definitions() {
		known = append(known, hooks.HookReference{APIVersion: d.GroupVersion().String(), Hook: d.Hook})
	}
	for _, own := range c.options.OwnHooks {
		known = append(known, hooks.HookReference{APIVersion: own.GroupVersion().String(), Hook: own.GroupVersionHook.Hook})
	}
	forUpstream, upstreamOK := c.readDiscovery(s, first)
	forSDK, ok := c.readDiscovery(s, c.callDiscovery(ctx, known))
	if ok {
		c.checkAsClient(ctx, s)
	}
	if ok && len(forSDK) == 0 {
		s.add(noHandlers, "it lists no handlers")
	}
	if ok && upstreamOK {
		c.checkAsUpstream(forUpstream, forSDK)
	}

	var handlers []handler
	for _, offer := range slices.Concat(forSDK, forUpstream) {
		if h, callable := c.callable(offer); callable && !slices.ContainsFunc(handlers, func(other handler) bool { return other.path() == h.path() }) {
			handlers = append(handlers, h)
		}
	}
	return handlers
}

func (c *checker) nextStep(r reply) string {
	if r.fault.OfEndpoint() {
		return c.target.NextStep(r.fault)
	}
	return noAnswer.fix
}

func (c *checker) callDiscovery(ctx context.Context, known []hooks.HookReference) reply {
	// Encoding strings cannot fail.
	body, _ := jsoncodec.Marshal(&hooks.DiscoveryRequest{TypeMeta: metav1.TypeMeta{APIVersion: upstreamAPIVersion, Kind: "DiscoveryRequest"}, Hooks: known})
	return c.post(ctx, protocol.DiscoveryPath, body, protocol.DefaultTimeout, protocol.MaxDiscoveryBytes)
}

func (c *checker) readDiscovery(s scope, r reply) ([]hooks.Handler, bool) {
	discovery, _ := c.findHook(runtimecatalog.GroupVersionHook{Group: hooks.Group, Version: protocol.UpstreamVersion, Hook: protocol.DiscoveryHook})
	response, ok := read(s, discovery, protocol.DiscoveryPath, r).(*hooks.DiscoveryResponse)
	switch {
	case !ok:
		return nil, false
	case response.Status == hooks.StatusFailure:
		s.add(invalidDiscovery, "it answers Failure: %s", response.Message)
		return nil, false
	}
	return response.Handlers[:min(len(response.Handlers), protocol.MaxHandlers)], true
}

// checkAsClient uses the real client to validate the list of handlers.
func (c *checker) checkAsClient(ctx context.Context, s scope) {
	err := c.target.Discover(ctx)
	invalid, ok := errors.AsType[*runtimeclient.InvalidDiscoveryError](err)
	if !ok {
		if err != nil && c.report.Count(Error) == 0 {
			s.add(noAnswer, "a repeated request failed: %v", errors.Unwrap(err))
		}
		return
	}
	for _, problem := range invalid.Problems {
		r := invalidDiscovery
		if strings.HasSuffix(problem, "more than once") {
			r = duplicateName
		} else if strings.Contains(problem, ": timeoutSeconds ") {
			r = invalidTimeout
		}
		s.add(r, "%s", problem)
	}
}

func (c *checker) checkAsUpstream(forUpstream, forSDK []hooks.Handler) {
	for _, offer := range forUpstream {
		s, hook := c.about("handler "+offer.Name), offer.RequestHook
		if hook.APIVersion == upstreamAPIVersion && protocol.IsUpstreamHook(hooks.Group, hook.Hook) && slices.Contains(hookrequest.Names(), hook.Hook) {
			continue
		}
		r := upstreamRejects
		if nearest := hookrequest.Nearest(hook.Hook); nearest != "" && nearest != hook.Hook {
			r = r.withFix("Spell it " + nearest + ".")
		}
		s.add(r, "upstream Cluster API does not know the hook %.128q of %.128q, and would reject the whole extension", hook.Hook, hook.APIVersion)
	}
	for _, offer := range forSDK {
		group, _, _ := strings.Cut(offer.RequestHook.APIVersion, "/")
		if protocol.IsUpstreamHook(group, offer.RequestHook.Hook) && !slices.ContainsFunc(forUpstream, func(h hooks.Handler) bool { return h.Name == offer.Name }) {
			c.about("handler "+offer.Name).add(hiddenFromUpstream, "it is not offered to upstream Cluster API")
		}
	}
}

func (c *checker) callable(offer hooks.Handler) (handler, bool) {
	s := c.about("handler " + offer.Name)
	group, version, _ := strings.Cut(offer.RequestHook.APIVersion, "/")
	hook, known := c.findHook(runtimecatalog.GroupVersionHook{Group: group, Version: version, Hook: offer.RequestHook.Hook})
	if !known || hook.builtIn != nil && hook.builtIn.IsDiscovery() {
		s.add(uncheckedHook, "it was not called, as this release does not know the hook %.128q of %.128q", offer.RequestHook.Hook, offer.RequestHook.APIVersion)
		return handler{}, false
	}
	if notice := hook.deprecationNotice(); notice != "" {
		s.add(deprecatedHook, "%s", notice)
	}
	timeout := cmp.Or(min(time.Duration(max(offer.TimeoutSeconds, 0))*time.Second, protocol.MaxTimeout), protocol.DefaultTimeout)
	for _, registered := range c.target.Handlers {
		if registered.Name == offer.Name {
			timeout = registered.Timeout // This includes the ExtensionConfig's override.
		}
	}
	// The name becomes part of a path.
	return handler{name: offer.Name, hook: hook, timeout: timeout}, len(validation.IsDNS1123Label(offer.Name)) == 0
}
