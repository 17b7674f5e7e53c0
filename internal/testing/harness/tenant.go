package harness

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

var tenants atomic.Int64

// Tenant is a namespace whose extensions select no other namespace, so that tests can share a manager.
type Tenant struct {
	*gomega.WithT
	t         testing.TB
	Env       *testenv.Env
	Namespace string
}

// NewTenant creates a namespace that has not opted in yet.
func NewTenant(t testing.TB, env *testenv.Env) *Tenant {
	t.Helper()
	n := &Tenant{WithT: gomega.NewWithT(t), t: t, Env: env, Namespace: fmt.Sprintf("t%d", tenants.Add(1))}
	n.SetDefaultEventuallyTimeout(Patience)
	n.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	n.SetDefaultConsistentlyDuration(time.Second)
	n.SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	n.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Namespace}})
	return n
}

// OptIn labels the namespace, and waits until the API server sends its Clusters to the webhook.
func (n *Tenant) OptIn() *Tenant {
	n.t.Helper()
	n.Patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Namespace}}, fmt.Sprintf(`{"metadata":{"labels":{%q:%q}}}`, runtimev1.LifecycleHooksLabel, runtimev1.LifecycleHooksEnabled))
	n.Eventually(func() ([]string, error) {
		probe := n.NewCluster("probe")
		probe.Labels = map[string]string{clusterv1.WatchLabel: "ours"}
		err := n.Env.Client.Create(n.t.Context(), probe, client.DryRunAll)
		return probe.Finalizers, err
	}).ShouldNot(gomega.BeEmpty())
	return n
}

// OptInMachines is OptIn for the hooks of Machines.
func (n *Tenant) OptInMachines() *Tenant {
	n.t.Helper()
	n.Patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Namespace}}, fmt.Sprintf(`{"metadata":{"labels":{%q:%q}}}`, runtimev1.MachineHooksLabel, runtimev1.MachineHooksEnabled))
	n.Eventually(func() error {
		probe := n.NewMachine("probe", "probe")
		probe.Annotations = map[string]string{runtimev1.SkipHookAnnotation: "NoHook"}
		return n.Env.Client.Create(n.t.Context(), probe, client.DryRunAll)
	}).Should(gomega.MatchError(gomega.ContainSubstring("NoHook")))
	return n
}

// Create stores an object.
func (n *Tenant) Create(object client.Object) {
	n.t.Helper()
	n.Expect(n.Env.Client.Create(n.t.Context(), object)).To(gomega.Succeed())
}

// Delete deletes an object.
func (n *Tenant) Delete(object client.Object) {
	n.t.Helper()
	n.Expect(n.Env.Client.Delete(n.t.Context(), object)).To(gomega.Succeed())
}

// Patch applies a JSON merge patch.
func (n *Tenant) Patch(object client.Object, patch string) {
	n.t.Helper()
	n.Expect(n.Env.Client.Patch(n.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))).To(gomega.Succeed())
}

// Kubectl runs kubectl in the namespace, and returns its output once it has succeeded.
func (n *Tenant) Kubectl(stdin string, args ...string) string {
	n.t.Helper()
	output, err := n.Env.Kubectl(n.t.Context(), stdin, append([]string{"--namespace", n.Namespace}, args...)...)
	n.Expect(err).NotTo(gomega.HaveOccurred(), output)
	return output
}

// NewConfig returns an ExtensionConfig for a mock, named <namespace>-<name>.
func (n *Tenant) NewConfig(name string, mock *Mock) *runtimev1.ExtensionConfig {
	return &runtimev1.ExtensionConfig{
		ObjectMeta: metav1.ObjectMeta{Name: n.Namespace + "-" + name},
		Spec: runtimev1.ExtensionConfigSpec{
			ClientConfig:      runtimev1.ClientConfig{URL: mock.URL(), CABundle: mock.CA()},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: n.Namespace}},
		},
	}
}

// Register creates an ExtensionConfig and waits until it is discovered.
func (n *Tenant) Register(config *runtimev1.ExtensionConfig) *runtimev1.ExtensionConfig {
	n.t.Helper()
	n.Create(config)
	n.Eventually(n.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(gomega.HavePrefix("True"))
	return config
}

// ConfigCondition polls a condition, as "Status Reason: Message". It refreshes config.
func (n *Tenant) ConfigCondition(config *runtimev1.ExtensionConfig, conditionType string) func() (string, error) {
	return func() (string, error) {
		fresh := &runtimev1.ExtensionConfig{}
		err := n.Env.Client.Get(n.t.Context(), client.ObjectKeyFromObject(config), fresh)
		if err == nil {
			*config = *fresh
		}
		return describe(meta.FindStatusCondition(fresh.Status.Conditions, conditionType)), err
	}
}

// NewCluster returns a plain Cluster.
func (n *Tenant) NewCluster(name string) *clusterv1.Cluster {
	return &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: n.Namespace, Name: name},
		Spec:       clusterv1.ClusterSpec{ClusterNetwork: clusterv1.ClusterNetwork{APIServerPort: 6443}},
	}
}

// NewMachine returns a Machine of a Cluster, with the finalizer that upstream Cluster API would add.
func (n *Tenant) NewMachine(name, cluster string) *clusterv1.Machine {
	return &clusterv1.Machine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: n.Namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: cluster}, Finalizers: []string{clusterv1.MachineFinalizer},
		},
		Spec: clusterv1.MachineSpec{
			ClusterName: cluster, Bootstrap: clusterv1.Bootstrap{DataSecretName: &name},
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: objects.InfrastructureGroup, Kind: "MockMachine", Name: name},
		},
	}
}

// CreateCluster creates a plain Cluster.
func (n *Tenant) CreateCluster(name string) *clusterv1.Cluster {
	n.t.Helper()
	cluster := n.NewCluster(name)
	n.Create(cluster)
	return cluster
}

// Cluster polls a Cluster.
func (n *Tenant) Cluster(name string) func() (*clusterv1.Cluster, error) {
	return func() (*clusterv1.Cluster, error) {
		cluster := &clusterv1.Cluster{}
		return cluster, n.Env.Client.Get(n.t.Context(), client.ObjectKey{Namespace: n.Namespace, Name: name}, cluster)
	}
}

// Hooks polls a Cluster as "paused|running Status Reason: Message", or "gone".
func (n *Tenant) Hooks(name string) func() (string, error) {
	return func() (string, error) {
		cluster, err := n.Cluster(name)()
		if err != nil {
			return "gone", client.IgnoreNotFound(err)
		}
		return describeHooks(cluster, ptr.Deref(cluster.Spec.Paused, false)), nil
	}
}

// MachineHooks is Hooks for a Machine.
func (n *Tenant) MachineHooks(name string) func() (string, error) {
	return func() (string, error) {
		machine := &clusterv1.Machine{}
		if err := n.Env.Client.Get(n.t.Context(), client.ObjectKey{Namespace: n.Namespace, Name: name}, machine); err != nil {
			return "gone", client.IgnoreNotFound(err)
		}
		_, paused := machine.Annotations[clusterv1.PausedAnnotation]
		return describeHooks(machine, paused), nil
	}
}

func describeHooks(object objects.Hooked, paused bool) string {
	if paused {
		return "paused " + describe(objects.Condition(object))
	}
	return "running " + describe(objects.Condition(object))
}

// Events polls the Events of an object, each as "Type Reason: Note".
func (n *Tenant) Events(object client.Object) func() ([]string, error) {
	return func() ([]string, error) {
		var list eventsv1.EventList
		err := n.Env.Client.List(n.t.Context(), &list, client.MatchingFields{"regarding.uid": string(object.GetUID())})
		var events []string
		for _, e := range list.Items {
			events = append(events, fmt.Sprintf("%s %s: %s", e.Type, e.Reason, e.Note))
		}
		return events, err
	}
}

func describe(c *metav1.Condition) string {
	if c == nil {
		return "none"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message), ": ")
}
