package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// The managers that can call a hook.
const (
	ours     = "runtime-sdk"
	upstream = "upstream"
)

// facts is all that was read from the management cluster.
type facts struct {
	cluster   *clusterv1.Cluster
	namespace metav1.Object
	configs   []runtimev1.ExtensionConfig
	ownership extensionconfig.Ownership
	// installed is true if our webhooks are there.
	installed bool
	// groups are the API groups that they cover.
	groups objects.Groups
}

// route says who is called for one hook.
type route struct {
	Hook plan.Hook `json:"hook"`
	// Manager is empty if none calls the hook.
	Manager  string    `json:"manager"`
	Handlers []handler `json:"handlers"`
	LeftOut  []leftOut `json:"leftOut"`
}

type handler struct {
	Name           string              `json:"name"`
	FailurePolicy  hooks.FailurePolicy `json:"failurePolicy"`
	TimeoutSeconds int                 `json:"timeoutSeconds"`
	Audit          bool                `json:"audit"`
	// MachineSelector is set if the handler is called only for some Machines.
	MachineSelector string `json:"machineSelector,omitempty"`
}

// leftOut says why none of an extension's handlers is listed for a hook.
type leftOut struct {
	Extension string `json:"extension"`
	Reason    string `json:"reason"`
	Message   string `json:"message"`
	// Blocks is true if the hook waits for the extension, and does not go on without it.
	Blocks bool `json:"blocks"`
}

// The reasons that the table treats specially.
const (
	noHandler = "NoHandler"
	// unknown means that this command cannot tell.
	unknown = "Unknown"
)

const controlPlaneNotHeld = "ControlPlaneNotHeld"

// controlPlaneHooks are those that our manager calls only when the version of a control plane changes.
var controlPlaneHooks = plan.SetOf(plan.BeforeClusterUpgrade, plan.BeforeControlPlaneUpgrade, plan.AfterControlPlaneUpgrade, plan.AfterClusterUpgrade)

func (f facts) routes() []route {
	var routes []route
	for _, hook := range plan.Hooks {
		manager, nobody := f.managerOf(hook)
		r := route{Hook: hook, Manager: manager, Handlers: []handler{}, LeftOut: []leftOut{}}
		for i := range f.configs {
			config := &f.configs[i]
			handlers, why := []handler(nil), nobody
			if manager != "" {
				handlers, why = f.handlersOf(config, hook, manager)
			}
			if r.Handlers = append(r.Handlers, handlers...); why.Reason != "" {
				why.Extension = config.Name
				r.LeftOut = append(r.LeftOut, why)
			}
		}
		routes = append(routes, r)
	}
	return routes
}

func because(reason, format string, args ...any) leftOut {
	return leftOut{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// managerOf returns the manager that calls a hook for the Cluster, or why none does.
func (f facts) managerOf(hook plan.Hook) (string, leftOut) {
	label, optedIn, forMachines := runtimev1.LifecycleHooksLabel, objects.OptedIn(f.namespace), slices.Contains(plan.MachineHooks, hook)
	if forMachines {
		label, optedIn = runtimev1.MachineHooksLabel, objects.MachinesOptedIn(f.namespace)
	}
	isUpstreams := !forMachines && !objects.Filter{Follow: f.ownership.Upstream}.Manages(f.cluster)
	switch {
	case isUpstreams && calls.Group(hook) == hooks.Group:
		return upstream, leftOut{}
	case isUpstreams:
		return "", because("HookNotInUpstream", "upstream's manager calls the hooks of a Cluster with a ClusterClass, and does not have this one")
	case !f.installed:
		return "", because("ManagerNotInstalled", "only this SDK's manager would call the hook, and its webhooks are not installed")
	case !optedIn:
		return "", because("NamespaceNotOptedIn", "namespace %s lacks the label %s=enabled", f.namespace.GetName(), label)
	}
	return ours, leftOut{}
}

// handlersOf returns the handlers that a manager calls, or why there are none.
func (f facts) handlersOf(config *runtimev1.ExtensionConfig, hook plan.Hook, manager string) ([]handler, leftOut) {
	if config.DeletionTimestamp != nil {
		return nil, because("Deleting", "the ExtensionConfig is being deleted")
	}
	if manager == upstream {
		config = config.DeepCopy()
		config.Annotations = nil
	} else if f.ownership.OptIn && !objects.OptedIn(config) {
		return nil, because("MissingLabel", "beside upstream, this SDK's manager calls it only if the ExtensionConfig has the label %s=enabled", runtimev1.LifecycleHooksLabel)
	}
	entry, err := entryOf(config)
	forMachines := slices.Contains(plan.MachineHooks, hook)
	switch {
	case err != nil:
		return nil, because("InvalidConfig", "it is invalid, so the hook may wait until that is fixed: %v", err)
	case !entry.SelectsNamespace(f.namespace.GetLabels()):
		return nil, because("NamespaceSelector", "its namespaceSelector (%s) does not match namespace %s", metav1.FormatLabelSelector(entry.NamespaceSelector), f.namespace.GetName())
	case !forMachines && !entry.SelectsObject(f.cluster.Labels):
		return nil, because("ObjectSelector", "its object selector (%s) does not match the Cluster's labels", metav1.FormatLabelSelector(entry.ObjectSelector))
	case manager == ours && f.ownership.Upstream && !extensionconfig.WasDiscovered(config) && len(config.Status.Conditions) == 0:
		// Our manager discovers it all the same, as when upstream's feature gate is off.
		return nil, because(unknown, "upstream has not tried to discover it, so its handlers are called if runtime-sdk discover --extension %s lists them", config.Name)
	case !extensionconfig.WasDiscovered(config), extensionconfig.AddressChanged(config) && isAwaited(config, manager):
		return nil, notDiscovered(config, manager)
	case f.ownership.Upstream && calls.Group(hook) != hooks.Group:
		return nil, because(unknown, "upstream's status omits these hooks, so they are called if runtime-sdk discover --extension %s lists them", config.Name)
	}

	var handlers []handler
	for _, h := range entry.Handlers {
		if h.Hook.Group == calls.Group(hook) && strings.EqualFold(h.Hook.Hook, string(hook)) {
			called := handler{Name: h.Name + "." + entry.Name, FailurePolicy: h.FailurePolicy, TimeoutSeconds: int(h.Timeout / time.Second), Audit: extensionconfig.IsAudited(config)}
			if selector := entry.ObjectSelector; forMachines && selector != nil && selector.Size() > 0 {
				called.MachineSelector = metav1.FormatLabelSelector(selector)
			}
			handlers = append(handlers, called)
		}
	}
	switch plane := f.cluster.Spec.ControlPlaneRef; {
	case len(handlers) == 0:
		return nil, because(noHandler, "it has no handler")
	case manager != ours || !controlPlaneHooks.Has(hook):
	case !plane.IsDefined():
		return nil, because(controlPlaneNotHeld, "the Cluster has no controlPlaneRef, so only its workers get upgrade hooks")
	case !f.groups.HasControlPlane(plane.GroupKind()):
		return nil, because(controlPlaneNotHeld, "the webhooks do not see the upgrades of a %s", plane.GroupKind())
	}
	return handlers, leftOut{}
}

// entryOf returns the config as a registry holds it, so that selectors and defaults are the manager's own.
func entryOf(config *runtimev1.ExtensionConfig) (*runtimeregistry.Entry, error) {
	registry := runtimeregistry.New()
	if err := registry.Load(extensionconfig.Extension(config, extensionconfig.StoredHandlers(config))); err != nil {
		return nil, err
	}
	snapshot, err := registry.Snapshot()
	if err != nil {
		return nil, err
	}
	entry, _ := snapshot.Get(config.Name)
	return entry, nil
}

// isAwaited reports whether hooks wait for an extension's discovery. If not, the last known handlers are called.
func isAwaited(config *runtimev1.ExtensionConfig, manager string) bool {
	return manager == ours && extensionconfig.IsAwaited(config) && !extensionconfig.IsAudited(config)
}

func notDiscovered(config *runtimev1.ExtensionConfig, manager string) leftOut {
	outcome := "the hook goes on without it"
	if isAwaited(config, manager) {
		outcome = "the hook waits until it is"
	}
	why := because("NotDiscovered", "it has not been discovered, and %s", outcome)
	why.Blocks = isAwaited(config, manager)
	if c := meta.FindStatusCondition(config.Status.Conditions, runtimev1.DiscoveredCondition); c != nil && c.Status == metav1.ConditionFalse {
		why.Message += ": " + c.Message
	}
	return why
}
