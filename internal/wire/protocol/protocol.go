// Package protocol holds the facts of the wire protocol that clients and servers share: paths, limits and the hooks of upstream Cluster API.
package protocol

import (
	"slices"
	"strings"
	"time"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

const (
	// DefaultTimeout applies to a handler that suggests none.
	DefaultTimeout = 10 * time.Second
	// MaxTimeout is the longest that upstream accepts, and real extensions use all of it.
	MaxTimeout = 30 * time.Second

	// MaxBodyBytes bounds a request or a response after decompression: room for a topology of a thousand templates.
	MaxBodyBytes = 20 << 20
	// MaxDiscoveryBytes is ten times what MaxHandlers need. It is lower because every extension may be asked at once.
	MaxDiscoveryBytes = 2 << 20
	// MaxResponseValues bounds decoding: three bytes of JSON can become a struct of hundreds.
	MaxResponseValues = 250_000
	// MaxRequestValues does the same for requests, whose raw templates hold many values at no such cost.
	MaxRequestValues = 1_000_000

	// MaxMessageBytes lets the messages of many handlers fit in one condition.
	MaxMessageBytes = 1 << 10
	// MaxReasonBytes is ample for one CamelCase word.
	MaxReasonBytes = 128
	// MaxWarnings bounds the Events that one answer can cause.
	MaxWarnings = 16
	// MaxHandlers keeps an ExtensionConfig's status well within what etcd stores.
	MaxHandlers = 512

	// UpstreamVersion is the one hook version that upstream Cluster API speaks.
	UpstreamVersion = "v1alpha1"
	// DiscoveryHook is served at UpstreamVersion whatever else an extension speaks.
	DiscoveryHook = "Discovery"
	// DiscoveryPath is the path of that hook below an extension's prefix.
	DiscoveryPath = "/" + hooks.Group + "/" + UpstreamVersion + "/discovery"
)

// HandlerPath returns the path of a handler below an extension's prefix.
func HandlerPath(group, version, hook, handler string) string {
	return "/" + group + "/" + version + "/" + strings.ToLower(hook) + "/" + handler
}

var upstreamHooks = []string{
	"BeforeClusterCreate", "AfterControlPlaneInitialized", "BeforeClusterDelete",
	"BeforeClusterUpgrade", "BeforeControlPlaneUpgrade", "AfterControlPlaneUpgrade",
	"BeforeWorkersUpgrade", "AfterWorkersUpgrade", "AfterClusterUpgrade", "GenerateUpgradePlan",
	"GeneratePatches", "ValidateTopology", "DiscoverVariables",
	"CanUpdateMachine", "CanUpdateMachineSet", "UpdateMachine",
}

// IsUpstreamHook reports whether upstream Cluster API v1.14 knows a hook, named in any case.
func IsUpstreamHook(group, hook string) bool {
	return group == hooks.Group && slices.ContainsFunc(upstreamHooks, func(known string) bool { return strings.EqualFold(known, hook) })
}
