package discovery_test

import (
	"context"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

func TestDiscovery(t *testing.T) {
	env := testenv.Start(t, testenv.WithCRDs(manifests.ExtensionConfigCRD()))
	for name, test := range map[string]func(fixture){
		"invalid options":                         testInvalidOptions,
		"a new address in Own mode":               testNewAddressOwn,
		"a new address in Follow mode":            testNewAddressFollow,
		"a new address before a follower starts":  testNewAddressBeforeStart,
		"a new query":                             testNewQuery,
		"a new address of an optional extension":  testNewAddressOptional,
		"other edits while the extension is down": testOtherEdits,
		"a config that is deleted and recreated":  testRecreated,
		"a handler that the owner finds first":    testOwnerFindsHandler,
		"an extension that hangs":                 testHangingExtension,
		"an extension that comes up later":        testRetry,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(fixture{harness.NewTenant(t, env), t})
		})
	}
}

// fixture runs discovery in the test's process, for the ExtensionConfigs of one test.
type fixture struct {
	*harness.Tenant
	t *testing.T
}

// replica is one manager with discovery.
type replica struct {
	fixture
	hooks  *runtimeclient.Client
	loaded *extensionconfig.Loaded
	stop   func()
}

func (f fixture) newManager(elect bool) manager.Manager {
	mgr, err := manager.New(f.Env.Config, manager.Options{
		Metrics:        metricsserver.Options{BindAddress: "0"},
		LeaderElection: elect, LeaderElectionNamespace: f.Namespace, LeaderElectionID: "discovery",
	})
	f.Expect(err).NotTo(HaveOccurred())
	return mgr
}

// start runs a replica. The first of a test is the leader. Nothing is rediscovered because time has passed.
func (f fixture) start(mode discovery.Mode) replica {
	mgr, metrics := f.newManager(mode == discovery.Own), prometheus.NewRegistry()
	r := replica{fixture: f, loaded: &extensionconfig.Loaded{}}
	r.hooks = runtimeclient.New(runtimeclient.Options{Catalog: hookcatalog.New(), Registerer: metrics})
	f.Expect(discovery.SetupWithManager(extensionconfig.WithLoaded(f.t.Context(), r.loaded), mgr, discovery.Options{
		Client: r.hooks, Mode: mode, Period: time.Hour, Concurrency: 1, Registerer: metrics,
		Selector: labels.SelectorFromSet(labels.Set{"test": f.Namespace}),
	})).To(Succeed())

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		f.Expect(<-stopped).To(Succeed())
	})
	f.t.Cleanup(r.stop)
	f.Eventually(func() error {
		_, err := r.hooks.Registry().Snapshot()
		return err
	}).Should(Succeed())
	return r
}

func (f fixture) mock(handlers ...string) *harness.Mock {
	var offers []string
	for _, name := range handlers {
		offers = append(offers, harness.Offer(name, "BeforeClusterCreate"))
	}
	return harness.NewMock(f.t, offers...)
}

func (f fixture) config(name string, mock *harness.Mock) *runtimev1.ExtensionConfig {
	config := f.NewConfig(name, mock)
	config.Labels = map[string]string{"test": f.Namespace}
	return config
}

func (r replica) handlers() ([]string, error) {
	return r.hooks.GetAllExtensions(r.t.Context(), hooksv1.BeforeClusterCreate, nil)
}

func (r replica) callError() error {
	_, err := r.handlers()
	return err
}

// awaitVersion waits until the registry has this version of config, or a later one.
func (r replica) awaitVersion(config *runtimev1.ExtensionConfig) {
	r.t.Helper()
	stored := &metav1.PartialObjectMetadataList{Items: []metav1.PartialObjectMetadata{{ObjectMeta: config.ObjectMeta}}}
	r.Eventually(func() string {
		name, _ := r.loaded.Outdated(stored)
		return name
	}).Should(BeEmpty())
}
