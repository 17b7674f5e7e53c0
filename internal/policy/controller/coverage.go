package controller

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

// coverage says for which Clusters the hooks of one policy are called.
type coverage struct {
	configName string
	// config is nil if the extension is not registered.
	config *runtimev1.ExtensionConfig
	// clusters is the config's object selector.
	clusters *metav1.LabelSelector
	// machineHooks and clusterHooks say which kinds of hook the policy has. ownClusterHook is one that upstream Cluster API lacks.
	machineHooks, clusterHooks bool
	ownClusterHook             string
}

func (r *statusReconciler) readCoverage(ctx context.Context, policy *decision.Policy) (coverage, error) {
	c := coverage{configName: r.ExtensionConfig, config: &runtimev1.ExtensionConfig{}}
	switch err := r.Client.Get(ctx, client.ObjectKey{Name: c.configName}, c.config); {
	case err == nil:
		c.clusters = extensionconfig.ObjectSelector(c.config)
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		c.config = nil
	default:
		return c, err
	}
	for _, name := range policy.Hooks {
		switch hook, known := hookcall.Find(name); {
		case !known:
		case hook.HasField("Machine"):
			c.machineHooks = true
		case hook.GroupVersion.Group != hooks.Group:
			c.clusterHooks, c.ownClusterHook = true, name
		default:
			c.clusterHooks = true
		}
	}
	return c, nil
}

// whyNotCalled returns "" if nothing is known to keep a Cluster's hooks from being called.
func (c coverage) whyNotCalled(namespace *corev1.Namespace, cluster *clusterv1.Cluster) string {
	// This extension has a handler of BeforeClusterDelete, so our manager keeps its finalizer on each Cluster that it calls it for.
	hasManager := slices.Contains(cluster.Finalizers, runtimev1.LifecycleHooksFinalizer) || cluster.DeletionTimestamp != nil
	switch {
	case c.config == nil:
		return "there is no ExtensionConfig " + c.configName
	case !matches(c.config.Spec.NamespaceSelector, namespace.Labels):
		return fmt.Sprintf("ExtensionConfig %s selects only namespaces with %s", c.configName, metav1.FormatLabelSelector(c.config.Spec.NamespaceSelector))
	case !matches(c.clusters, cluster.Labels):
		return fmt.Sprintf("ExtensionConfig %s selects only Clusters with %s", c.configName, metav1.FormatLabelSelector(c.clusters))
	case extensionconfig.IsAudited(c.config) && (c.machineHooks || hasManager):
		return fmt.Sprintf("ExtensionConfig %s is in audit mode, so the answers hold nothing", c.configName)
	case c.machineHooks && namespace.Labels[runtimev1.MachineHooksLabel] != runtimev1.MachineHooksEnabled:
		return fmt.Sprintf("Machine hooks are called only in namespaces with %s=%s", runtimev1.MachineHooksLabel, runtimev1.MachineHooksEnabled)
	case c.clusterHooks && !hasManager && !cluster.Spec.Topology.IsDefined():
		return "a Cluster without a ClusterClass needs the runtime-sdk manager, which does not handle it"
	case c.ownClusterHook != "" && !hasManager:
		return c.ownClusterHook + " is called only for Clusters that the runtime-sdk manager handles"
	// Our manager waits for an extension that has not been discovered. Upstream's goes on without it.
	case c.clusterHooks && !hasManager && len(c.config.Status.Handlers) == 0:
		return fmt.Sprintf("ExtensionConfig %s has not been discovered, so upstream Cluster API does not call it", c.configName)
	}
	return ""
}

func matches(source *metav1.LabelSelector, set labels.Set) bool {
	selector, err := metav1.LabelSelectorAsSelector(source)
	return source == nil || err == nil && selector.Matches(set)
}
