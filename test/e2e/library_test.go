package e2e

import (
	"context"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/manager/configwebhook"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testhooks"
	testv2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// library is a user's own manager with discovery in it, for the ExtensionConfigs of one tenant.
type library struct {
	*harness.Tenant
	t       *testing.T
	hooks   *runtimeclient.Client
	metrics *prometheus.Registry
	mgr     manager.Manager
}

func newLibrary(t *testing.T, env *testenv.Env) *library {
	l := &library{Tenant: harness.NewTenant(t, env), t: t, metrics: prometheus.NewRegistry()}
	// A provider's scheme has upstream Cluster API's Go type under the same kind. Any other type stands in for it here.
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(runtimev1.GroupVersion.WithKind("ExtensionConfig"), &corev1.ConfigMap{})
	var err error
	l.mgr, err = manager.New(env.Config, manager.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	l.Expect(err).NotTo(HaveOccurred())
	l.hooks = runtimeclient.New(runtimeclient.Options{Catalog: testhooks.Catalog(), Client: l.mgr.GetClient(), Registerer: l.metrics})
	return l
}

func (l *library) start(mode discovery.Mode) {
	l.Expect(discovery.SetupWithManager(l.t.Context(), l.mgr, discovery.Options{
		Client: l.hooks, Mode: mode, Period: time.Second, Registerer: l.metrics, Selector: labels.SelectorFromSet(labels.Set{"tenant": l.Namespace}),
	})).To(Succeed())
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- l.mgr.Start(ctx) }()
	l.t.Cleanup(func() {
		stop()
		l.Expect(<-stopped).To(Succeed())
	})
}

func (l *library) config(mock *harness.Mock) *runtimev1.ExtensionConfig {
	config := l.NewConfig("ext", mock)
	config.Labels = map[string]string{"tenant": l.Namespace}
	return config
}

func (l *library) handlers(hook runtimecatalog.Hook) func() ([]string, error) {
	return func() ([]string, error) { return l.hooks.GetAllExtensions(l.t.Context(), hook, l.NewCluster("c")) }
}

func (l *library) failure(hook runtimecatalog.Hook) func() error {
	return func() error {
		_, err := l.handlers(hook)()
		return err
	}
}

func TestLibrary(t *testing.T) {
	env := testenv.Start(t, testenv.WithCRDs(manifests.ExtensionConfigCRD(), manifests.ClusterCRD()))
	for name, test := range map[string]func(*testing.T, *testenv.Env){
		"Follow mode":              testFollow,
		"deprecated hooks":         testDeprecation,
		"an invalid stored config": testInvalidConfig,
		"the documented RBAC":      testDocumentedRBAC,
		"the example controller":   testExampleController,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, env)
		})
	}
}

func testFollow(t *testing.T, env *testenv.Env) {
	l := newLibrary(t, env)
	l.Expect(discovery.SetupWithManager(t.Context(), l.mgr, discovery.Options{Client: l.hooks})).To(MatchError(ContainSubstring("discovery.Own or discovery.Follow")))
	mock := harness.NewMock(t, gate, harness.Offer("backup", "test.example.com/v2/BeforeBackup"))
	mock.Stop()
	config := l.config(mock)
	l.Create(config)
	store := func(names ...string) { // upstream stores only the handlers of its own hooks
		config.Status.Handlers = nil
		for _, name := range names {
			config.Status.Handlers = append(config.Status.Handlers, runtimev1.ExtensionHandler{
				Name: name + "." + config.Name, RequestHook: hooks.HookReference{APIVersion: hooksv1.GroupVersion.String(), Hook: "BeforeClusterCreate"},
			})
		}
		l.Expect(env.Client.Status().Update(t.Context(), config)).To(Succeed())
	}
	store("gate")

	l.Expect(l.failure(hooksv1.BeforeClusterCreate)()).To(MatchError(runtimeclient.ErrNotReady))
	l.start(discovery.Follow)
	l.Eventually(l.handlers(hooksv1.BeforeClusterCreate)).Should(ConsistOf("gate." + config.Name))
	l.Expect(l.handlers(hooksv1.BeforeClusterDelete)()).To(BeEmpty())
	l.Expect(l.failure(testv2.BeforeBackup)()).To(And(MatchError(runtimeclient.ErrNotReady), MatchError(ContainSubstring(config.Name))))
	l.Eventually(l.Events(config)).Should(ContainElement(HavePrefix("Warning Unreachable")))

	mock.Start()
	l.Eventually(l.handlers(testv2.BeforeBackup)).Should(ConsistOf("backup." + config.Name))
	l.Eventually(l.Events(config)).Should(ContainElement(HavePrefix("Normal Discovered")))
	stored := &runtimev1.ExtensionConfig{}
	l.Expect(env.Client.Get(t.Context(), client.ObjectKeyFromObject(config), stored)).To(Succeed())
	l.Expect(stored.ResourceVersion).To(Equal(config.ResourceVersion), "a follower writes nothing")

	mock.Stop()
	store("gate", "new")
	l.Eventually(l.handlers(hooksv1.BeforeClusterCreate)).Should(ConsistOf("gate."+config.Name, "new."+config.Name))
	l.Expect(l.handlers(testv2.BeforeBackup)()).To(HaveLen(1))

	l.Patch(config, `{"metadata":{"labels":null}}`)
	l.Eventually(l.handlers(hooksv1.BeforeClusterCreate)).Should(BeEmpty())
}

func testDeprecation(t *testing.T, env *testenv.Env) {
	const notice = "handler backup: test.example.com/v1 BeforeBackup is deprecated since v1.4.0: use v2; it may be removed in v1.7 or later, but not before 2027-03-01"
	l := newLibrary(t, env)
	l.start(discovery.Own)
	mock := harness.NewMock(t, harness.Offer("backup", "test.example.com/v1/BeforeBackup"))
	config, webhook := l.config(mock), &configwebhook.Validator{Hooks: l.hooks}
	l.Eventually(func() ([]string, error) { return webhook.ValidateCreate(t.Context(), config) }).Should(ConsistOf(notice))

	l.Register(config)
	l.Expect(l.ConfigCondition(config, runtimev1.HooksDeprecatedCondition)()).To(Equal("True DeprecatedHooks: " + notice))
	l.Expect(webhook.ValidateUpdate(t.Context(), config, config)).To(ConsistOf(notice))
	l.Eventually(l.Events(config)).Should(ContainElement("Warning DeprecatedHooks: " + notice))
	series := func() (int, error) { return testutil.GatherAndCount(l.metrics, "capi_runtime_sdk_deprecated_handlers") }
	l.Eventually(series).Should(Equal(1))

	_, err := runtimeclient.CallAll(t.Context(), l.hooks, testv2.BeforeBackup, nil, &testv2.BeforeBackupRequest{Volume: "data"})
	l.Expect(mock.Calls("backup"), err).To(ConsistOf(HaveField("Body", ContainSubstring(`"disk":"data"`))))

	mock.Offer(harness.Offer("backup", "test.example.com/v2/BeforeBackup"))
	l.Eventually(l.ConfigCondition(config, runtimev1.HooksDeprecatedCondition)).Should(Equal("False NoDeprecatedHooks"))
	l.Eventually(series).Should(BeZero())
}

// Without our webhook, the API server stores an invalid selector that the schema cannot detect. It must not be read as selecting nothing.
func testInvalidConfig(t *testing.T, env *testenv.Env) {
	l := newLibrary(t, env)
	config := l.config(harness.NewMock(t, gate))
	config.Spec.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"bad key": "x"}}
	l.Create(config)
	l.start(discovery.Own)
	discovered := l.ConfigCondition(config, runtimev1.DiscoveredCondition)
	l.Eventually(discovered).Should(And(HavePrefix("False InvalidConfig"), ContainSubstring("objectSelector")))
	l.Eventually(l.failure(hooksv1.BeforeClusterCreate)).Should(MatchError(ContainSubstring(config.Name + " has not been discovered yet")))

	l.Patch(config, `{"spec":{"objectSelector":null}}`)
	l.Eventually(l.handlers(hooksv1.BeforeClusterCreate)).Should(HaveLen(1))

	l.Patch(config, `{"spec":{"objectSelector":{"matchLabels":{"bad key":"x"}}}}`)
	l.Eventually(discovered).Should(HavePrefix("False InvalidConfig"))
	l.Expect(l.handlers(hooksv1.BeforeClusterCreate)()).To(HaveLen(1), "a rejected update keeps the old entry")
}

func testExampleController(t *testing.T, env *testenv.Env) {
	n := harness.NewTenant(t, env)
	binary := testenv.Build(t, "./examples/controller")

	mock := harness.NewMock(t, gate)
	mock.Answer("gate", harness.Block(1, "no quota"))
	config := n.NewConfig("ext", mock)
	n.Create(config)
	n.CreateCluster("c")
	controller := testenv.Run(t, exec.Command(binary, "--kubeconfig", env.Kubeconfig))
	n.Eventually(controller.Output).Should(ContainSubstring("gate." + config.Name + ": no quota"))
	n.Expect(n.Cluster("c")()).To(HaveField("Labels", BeEmpty()))

	mock.Answer("gate", harness.Pass)
	n.Eventually(n.Cluster("c")).Should(HaveField("Labels", HaveKey("example.com/approved")))
}
