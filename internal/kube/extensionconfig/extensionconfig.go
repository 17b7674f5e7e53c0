// Package extensionconfig translates between ExtensionConfigs and the registry's types.
package extensionconfig

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

const defaultServicePort = 443

// Extension returns what the registry needs to call handlers, with the config's overrides applied to them.
func Extension(config *runtimev1.ExtensionConfig, handlers []runtimeregistry.Handler) runtimeregistry.Extension {
	extension := runtimeregistry.Extension{
		Name:              config.Name,
		URL:               URL(config.Spec.ClientConfig),
		CABundle:          config.Spec.ClientConfig.CABundle,
		NamespaceSelector: config.Spec.NamespaceSelector,
		ObjectSelector:    ObjectSelector(config),
		Settings:          config.Spec.Settings,
	}
	annotated, malformed := annotatedOverrides(config)
	overrides := slices.Concat(annotated, config.Spec.HandlerOverrides)
	for _, h := range handlers {
		if malformed != nil {
			h.FailurePolicy = hooks.FailurePolicyFail // that may be what the annotation was meant to say
		}
		for _, override := range overrides {
			if ShortName(config, override.Name) == h.Name {
				h.Timeout = cmp.Or(time.Duration(override.TimeoutSeconds)*time.Second, h.Timeout)
				h.FailurePolicy = cmp.Or(override.FailurePolicy, h.FailurePolicy)
			}
		}
		extension.Handlers = append(extension.Handlers, h)
	}
	return extension
}

// URL returns the address to call. It may hold credentials: show Endpoint instead.
func URL(config runtimev1.ClientConfig) string {
	service := config.Service
	if service == nil {
		return config.URL
	}
	u := url.URL{
		Scheme: "https",
		Host:   fmt.Sprintf("%s.%s.svc:%d", service.Name, service.Namespace, ptr.Deref(service.Port, defaultServicePort)),
		Path:   strings.Trim(service.Path, "/"),
	}
	return u.String()
}

// Endpoint returns the address without credentials or query, or nothing if it is invalid.
func Endpoint(config runtimev1.ClientConfig) string {
	u, err := transport.ParseURL(URL(config))
	if err != nil {
		return ""
	}
	u.User, u.RawQuery, u.ForceQuery = nil, "", false
	return u.String()
}

// ShortName returns a handler's name without the config's.
func ShortName(config *runtimev1.ExtensionConfig, handler string) string {
	return strings.TrimSuffix(handler, "."+config.Name)
}

// WasDiscovered reports whether the stored status comes from a successful discovery, however old.
func WasDiscovered(config *runtimev1.ExtensionConfig) bool {
	conditions := config.Status.Conditions
	return len(config.Status.Handlers) > 0 ||
		meta.IsStatusConditionTrue(conditions, runtimev1.DiscoveredCondition) ||
		meta.FindStatusCondition(conditions, runtimev1.HooksSupportedCondition) != nil
}

// AddressChanged reports whether the stored status was discovered at another address than the spec has now.
// The server at the new address may have other handlers.
func AddressChanged(config *runtimev1.ExtensionConfig) bool {
	if supported := meta.FindStatusCondition(config.Status.Conditions, runtimev1.HooksSupportedCondition); supported != nil && supported.Reason == runtimev1.AddressChangedReason {
		return true
	}
	return WasDiscovered(config) && config.Status.Endpoint != "" && config.Status.Endpoint != Endpoint(config.Spec.ClientConfig)
}

// StoredHandlers returns the handlers in the config's status.
func StoredHandlers(config *runtimev1.ExtensionConfig) []runtimeregistry.Handler {
	var handlers []runtimeregistry.Handler
	for _, h := range config.Status.Handlers {
		group, version, _ := strings.Cut(h.RequestHook.APIVersion, "/")
		handlers = append(handlers, runtimeregistry.Handler{
			Name:          ShortName(config, h.Name),
			Hook:          runtimecatalog.GroupVersionHook{Group: group, Version: version, Hook: h.RequestHook.Hook},
			Timeout:       time.Duration(h.TimeoutSeconds) * time.Second,
			FailurePolicy: h.FailurePolicy,
		})
	}
	return handlers
}

// StatusHandlers returns handlers as the config's status lists them.
func StatusHandlers(config *runtimev1.ExtensionConfig, handlers []runtimeregistry.Handler) []runtimev1.ExtensionHandler {
	var listed []runtimev1.ExtensionHandler
	for _, h := range handlers {
		listed = append(listed, runtimev1.ExtensionHandler{
			Name:           h.Name + "." + config.Name,
			RequestHook:    hooks.HookReference{APIVersion: h.Hook.GroupVersion().String(), Hook: h.Hook.Hook},
			TimeoutSeconds: int32(h.Timeout / time.Second), //nolint:gosec // at most 30
			FailurePolicy:  h.FailurePolicy,
		})
	}
	return listed
}
