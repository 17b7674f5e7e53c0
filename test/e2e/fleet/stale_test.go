package fleet

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

const (
	deleteBlocked = "running False HookBlocked: " + deleteHook
	widen         = `{"spec":{"objectSelector":null}}`
)

func blockingMock(t *testing.T) *harness.Mock {
	mock := harness.NewMock(t, harness.Offer(handler, deleteHook))
	mock.Answer(handler, harness.Block(1, "backing up"))
	return mock
}

// registerNarrow adds a blocking extension that selects no Cluster until it is patched with widen.
func (n tenant) registerNarrow(mock *harness.Mock) *runtimev1.ExtensionConfig {
	config := n.NewConfig("narrow", mock)
	config.Spec.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"selects": "nothing"}}
	return n.Register(config)
}

func (s suite) testConfigWatchBehind(t *testing.T) {
	// Each case prepares a tenant, and returns the change that makes a blocking handler select its Cluster.
	cases := map[string]func(tenant) (change func()){
		"a new config": func(n tenant) func() {
			return func() { n.Create(n.NewConfig("new", blockingMock(t))) }
		},
		"a wider selector": func(n tenant) func() {
			config := n.registerNarrow(blockingMock(t))
			return func() { n.Patch(config, widen) }
		},
		"a new URL": func(n tenant) func() {
			config := n.Register(n.NewConfig("ext", harness.NewMock(t)))
			return func() {
				config.Spec = n.NewConfig("ext", blockingMock(t)).Spec
				n.Expect(s.env.Client.Update(t.Context(), config)).To(Succeed())
			}
		},
		"a recreated config": func(n tenant) func() {
			config := n.Register(n.NewConfig("ext", harness.NewMock(t)))
			return func() {
				n.Delete(config)
				n.Create(n.NewConfig("ext", blockingMock(t)))
			}
		},
		"a new config while the Cluster waits for another": func(n tenant) func() {
			first := blockingMock(t)
			n.Register(n.NewConfig("first", first))
			n.Delete(n.NewCluster("c"))
			n.Eventually(n.Hooks("c")).Should(HavePrefix(deleteBlocked))
			return func() {
				n.Create(n.NewConfig("second", blockingMock(t)))
				first.Answer(handler, harness.Pass)
			}
		},
	}
	tenants, planes, changes := map[string]tenant{}, map[string]client.Object{}, []func(){}
	for name, prepare := range cases {
		n := s.tenant(t)
		cluster := n.NewCluster("c")
		tenants[name], planes[name] = n, mockplane.For(cluster, "v1.33.0")
		n.Create(planes[name])
		n.Create(cluster)
		n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"))
		changes = append(changes, prepare(n))
	}

	resume := s.proxy.DelayWatches("extensionconfigs")
	defer resume()
	for _, change := range changes {
		change()
	}
	for _, n := range tenants {
		n.Delete(n.NewCluster("c"))
	}
	for name, n := range tenants {
		n.Eventually(n.Hooks("c")).Should(And(HavePrefix("running False RegistryOutdated"), ContainSubstring("last change to ExtensionConfig")), name)
	}
	const unguarded = "a wider selector"
	tenants[unguarded].Expect(s.env.Client.Delete(t.Context(), planes[unguarded])).To(MatchError(ContainSubstring("current ExtensionConfigs")))

	resume()
	for name, n := range tenants {
		n.Eventually(n.Hooks("c")).Should(HavePrefix(deleteBlocked), name)
		n.Expect(s.env.Client.Delete(t.Context(), planes[name])).To(MatchError(ContainSubstring(deleteHook)), name)
	}
	NewWithT(t).Expect(s.env.Client.DeleteAllOf(t.Context(), &runtimev1.ExtensionConfig{})).To(Succeed())
	for name, n := range tenants {
		n.Eventually(n.Hooks("c")).Should(Equal("gone"), name)
	}
}

func (s suite) testOtherWatchesBehind(t *testing.T) {
	for _, resource := range []string{"clusters", "namespaces"} {
		n := s.tenant(t)
		first, second := n.register("first", createHook), harness.NewMock(t, harness.Offer(handler, createHook))
		first.Answer(handler, harness.Block(1, "first"))
		second.Answer(handler, harness.Block(3600, "second"))
		cluster, config := n.CreateCluster("c"), n.NewConfig("second", second)
		var labelled client.Object = cluster
		if selector := (&metav1.LabelSelector{MatchLabels: map[string]string{"example.com/key": n.Namespace}}); resource == "clusters" {
			config.Spec.ObjectSelector = selector
		} else {
			config.Spec.NamespaceSelector, labelled = selector, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Namespace}}
		}
		n.Register(config)
		n.Eventually(n.Hooks("c")).Should(ContainSubstring("blocks: first"))

		resume := s.proxy.DelayWatches(resource)
		t.Cleanup(resume)
		n.Expect(s.env.Client.Patch(t.Context(), labelled, metadataPatch("labels", n.Namespace))).To(Succeed())
		first.Answer(handler, harness.Pass)
		n.Eventually(n.Hooks("c")).Should(And(HavePrefix("paused False"), ContainSubstring("blocks: second")), resource)

		n.Delete(config)
		n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"), resource)
		calls := first.Count(handler)
		n.Register(n.NewConfig("wakes-the-controller", harness.NewMock(t)))
		resume()
		n.Consistently(func() int { return first.Count(handler) }).Should(Equal(calls), "a cache that is behind must not cause another call")
	}
}

func (s suite) testAPIServerRestart(t *testing.T) {
	n := s.tenant(t)
	config := n.registerNarrow(blockingMock(t))
	clusters := names("c", 3)
	n.createAll(clusters)
	n.expectAll(clusters, "running True")

	server := s.env.ControlPlane.GetAPIServer()
	n.Expect(server.Stop()).To(Succeed())
	n.Expect(server.Start()).To(Succeed())
	// The manager's watches come back one at a time, each after a backoff of its own.
	n.Eventually(func() error {
		return s.env.Client.Patch(t.Context(), config, client.RawPatch(types.MergePatchType, []byte(widen)))
	}).Should(Succeed())
	n.deleteAll(clusters)
	for _, name := range clusters {
		n.Eventually(n.Hooks(name), 2*harness.Patience).Should(HavePrefix(deleteBlocked))
	}
}
