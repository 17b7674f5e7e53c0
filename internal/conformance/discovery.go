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
	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
)

const stockAPIVersion = hooks.Group + "/" + protocol.StockVersion

// handler is one that can be called, at one of the versions that it is offered at.
type handler struct {
	name    string
	hook    runtimecatalog.Definition
	timeout time.Duration
}

func (h handler) path() string {
	return protocol.HandlerPath(h.hook.Group, h.hook.Version, h.hook.Hook, h.name)
}

// checkDiscovery asks as stock does and as this SDK does. It returns all that can be called, even from an invalid list.
func (c *checker) checkDiscovery(ctx context.Context) []handler {
	s := c.about("discovery")
	first := c.askDiscovery(ctx, nil)
	if c.checkCertificate(first.fault) {
		return nil
	}
	if first.fault != nil && first.Code == 0 {
		s.add(noAnswer.withMend(c.nextStep(first)), "%v", first.fault)
		return nil
	}
	var known []hooks.HookReference
	for _, d := range hookrequest.Catalog().Definitions() {
		known = append(known, hooks.HookReference{APIVersion: d.GroupVersion().String(), Hook: d.Hook})
	}
	forStock, stockOK := c.readDiscovery(s, first)
	forUs, ok := c.readDiscovery(s, c.askDiscovery(ctx, known))
	if ok {
		c.checkAsClient(ctx, s)
	}
	if ok && stockOK {
		c.checkAsStock(forStock, forUs)
	}

	var handlers []handler
	for _, offer := range slices.Concat(forUs, forStock) {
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
	return noAnswer.mend
}

func (c *checker) askDiscovery(ctx context.Context, known []hooks.HookReference) reply {
	// It holds only strings.
	body, _ := jsoncodec.Marshal(&hooks.DiscoveryRequest{TypeMeta: metav1.TypeMeta{APIVersion: stockAPIVersion, Kind: "DiscoveryRequest"}, Hooks: known})
	return c.post(ctx, protocol.DiscoveryPath, body, protocol.DefaultTimeout, protocol.MaxDiscoveryBytes)
}

func (c *checker) readDiscovery(s scope, r reply) ([]hooks.Handler, bool) {
	hook := hookrequest.Catalog().Versions(hooks.Group, protocol.DiscoveryHook)[0]
	response, ok := c.read(s, hook, protocol.DiscoveryPath, r).(*hooks.DiscoveryResponse)
	switch {
	case !ok:
		return nil, false
	case response.Status == hooks.StatusFailure:
		s.add(invalidDiscovery, "it answers Failure: %s", response.Message)
		return nil, false
	}
	return response.Handlers[:min(len(response.Handlers), protocol.MaxHandlers)], true
}

// checkAsClient leaves the rules for a list of handlers to the real client.
func (c *checker) checkAsClient(ctx context.Context, s scope) {
	err := c.target.Discover(ctx)
	invalid, ok := errors.AsType[*runtimeclient.InvalidDiscoveryError](err)
	if !ok {
		if err != nil && c.report.Count(Error) == 0 {
			s.add(noAnswer, "asked again: %v", errors.Unwrap(err))
		} else if err == nil && len(c.target.Handlers) == 0 {
			s.add(noHandlers, "it lists no handlers")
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

func (c *checker) checkAsStock(forStock, forUs []hooks.Handler) {
	for _, offer := range forStock {
		s, hook := c.about("handler "+offer.Name), offer.RequestHook
		if hook.APIVersion == stockAPIVersion && protocol.IsStockHook(hooks.Group, hook.Hook) && slices.Contains(hookrequest.Names(), hook.Hook) {
			continue
		}
		r := stockRejects
		if nearest := hookrequest.Nearest(hook.Hook); nearest != "" && nearest != hook.Hook {
			r = r.withMend("Spell it " + nearest + ".")
		}
		s.add(r, "stock Cluster API does not know the hook %.128q of %.128q, and would reject the whole extension", hook.Hook, hook.APIVersion)
	}
	for _, offer := range forUs {
		group, _, _ := strings.Cut(offer.RequestHook.APIVersion, "/")
		if protocol.IsStockHook(group, offer.RequestHook.Hook) && !slices.ContainsFunc(forStock, func(h hooks.Handler) bool { return h.Name == offer.Name }) {
			c.about("handler "+offer.Name).add(hiddenFromStock, "it is not offered to stock Cluster API")
		}
	}
}

func (c *checker) callable(offer hooks.Handler) (handler, bool) {
	s := c.about("handler " + offer.Name)
	group, version, _ := strings.Cut(offer.RequestHook.APIVersion, "/")
	hook, known := hookrequest.Catalog().Find(runtimecatalog.GroupVersionHook{Group: group, Version: version, Hook: offer.RequestHook.Hook})
	if !known || hook.IsDiscovery() {
		s.add(uncheckedHook, "it was not called, as this release does not know the hook %.128q of %.128q", offer.RequestHook.Hook, offer.RequestHook.APIVersion)
		return handler{}, false
	}
	if notice := hook.DeprecationNotice(); notice != "" {
		s.add(deprecatedHook, "%s", notice)
	}
	timeout := cmp.Or(min(time.Duration(max(offer.TimeoutSeconds, 0))*time.Second, protocol.MaxTimeout), protocol.DefaultTimeout)
	for _, registered := range c.target.Handlers {
		if registered.Name == offer.Name {
			timeout = registered.Timeout // with the ExtensionConfig's override
		}
	}
	// The name becomes part of a path.
	return handler{name: offer.Name, hook: hook, timeout: timeout}, len(validation.IsDNS1123Label(offer.Name)) == 0
}
