// Package fleet tests and measures what the manager promises to a fleet: no gate is skipped, and no extension or
// namespace slows down the others.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/testing/apiproxy"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	createHook = "BeforeClusterCreate"
	deleteHook = "BeforeClusterDelete"
	// handler is the name of the only handler of each mock.
	handler = "gate"
	// writers is how many requests a test has in flight when it writes many objects.
	writers = 8
)

// suite is an API server with one manager. The tests, but not the benchmarks, have a proxy between the two.
type suite struct {
	env     *testenv.Env
	proxy   *apiproxy.Proxy
	manager *harness.Manager
}

func startEnv(t testing.TB) *testenv.Env {
	t.Helper()
	certDir := t.TempDir()
	return testenv.Start(t, harness.Standalone, testenv.WithCRDs(mockplane.CRD(), mockplane.CRDOf(objects.MachineKind)), func(env *envtest.Environment) {
		env.ControlPlane.GetAPIServer().CertDir = certDir // so that the certificates survive a restart
	})
}

func TestFleet(t *testing.T) {
	binary := testenv.Build(t, ".")
	s := suite{env: startEnv(t)}
	s.proxy = apiproxy.Start(t, s.env.Config)
	s.manager = harness.NewManager(t, harness.ManagerOptions{Binary: binary, Kubeconfig: s.proxy.Kubeconfig, Webhooks: &s.env.WebhookInstallOptions})
	s.manager.Start(t)

	// These delay a watch or need a quiet manager, so they run one at a time.
	t.Run("a handler that hangs", s.testHangingHandler)
	t.Run("the watch on ExtensionConfigs is behind", s.testConfigWatchBehind)
	t.Run("the watches on Clusters and namespaces are behind", s.testOtherWatchesBehind)
	t.Run("a blocked Cluster costs no API request", s.testBlockedCostsNothing)

	// These mostly wait. t.Parallel would run only as many at once as there are cores.
	var together sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"annotated during each call":     s.testAnnotatedDuringCalls,
		"labelled during each call":      s.testLabelledDuringCalls,
		"changing messages and warnings": s.testChangingMessages,
		"a failed write":                 s.testFailedWrite,
		"Ignore after three 503s":        s.testIgnoreAfterOutage,
		"Ignore with malformed blocks":   s.testIgnoreMalformedBlocks,
		"Ignore with a 504 for one":      func(t *testing.T) { s.testIgnoreFaultsOfOthers(t, 1, 504) },
		"Ignore with a 500 for three":    func(t *testing.T) { s.testIgnoreFaultsOfOthers(t, 3, 500) },
	} {
		together.Go(func() { t.Run(name, test) })
	}
	together.Wait()

	s.manager.Stop()
	s.manager = harness.StartManager(t, s.env, binary)
	t.Run("the API server restarts", s.testAPIServerRestart)
}

// tenant is a namespace that has opted in.
type tenant struct {
	*harness.Tenant
	t testing.TB
}

func (s suite) tenant(t testing.TB) tenant {
	t.Helper()
	return tenant{harness.NewTenant(t, s.env).OptIn(), t}
}

// register adds an extension with one handler, and removes it when the test ends.
func (n tenant) register(name, hook string, moreFields ...string) *harness.Mock {
	n.t.Helper()
	mock := harness.NewMock(n.t, harness.Offer(handler, hook, moreFields...))
	config := n.Register(n.NewConfig(name, mock))
	n.t.Cleanup(func() { n.Expect(n.Env.Client.Delete(context.Background(), config)).To(Succeed()) })
	return mock
}

func names(prefix string, count int) []string {
	all := make([]string, count)
	for i := range all {
		all[i] = prefix + strconv.Itoa(i)
	}
	return all
}

func (n tenant) createAll(names []string) {
	n.t.Helper()
	n.writeAll(names, func(name string) error { return n.Env.Client.Create(n.t.Context(), n.NewCluster(name)) })
}

func (n tenant) deleteAll(names []string) {
	n.t.Helper()
	n.writeAll(names, func(name string) error { return n.Env.Client.Delete(n.t.Context(), n.NewCluster(name)) })
}

func (n tenant) writeAll(names []string, write func(name string) error) {
	n.t.Helper()
	var running sync.WaitGroup
	errs := make([]error, writers)
	for first := range writers {
		running.Go(func() {
			for i := first; i < len(names) && errs[first] == nil; i += writers {
				errs[first] = write(names[i])
			}
		})
	}
	running.Wait()
	n.Expect(errors.Join(errs...)).To(Succeed())
}

// expectAll waits until Hooks of each Cluster starts with prefix.
func (n tenant) expectAll(names []string, prefix string) {
	n.t.Helper()
	for _, name := range names {
		n.Eventually(n.Hooks(name)).Should(HavePrefix(prefix), name)
	}
}

// awaitCalls waits until the handler has been called count more times for each Cluster.
func (n tenant) awaitCalls(mock *harness.Mock, count int, names ...string) {
	n.t.Helper()
	before := map[string]int{}
	for _, name := range names {
		before[name] = len(mock.CallsFor(handler, name))
	}
	for _, name := range names {
		n.Eventually(func() int { return len(mock.CallsFor(handler, name)) }).Should(BeNumerically(">=", before[name]+count), name)
	}
}

func (s suite) metric(t testing.TB, name string, fragments ...string) float64 {
	t.Helper()
	value, err := s.manager.Sum(name, fragments...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return value
}

func metadataPatch(field, value string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{%q:{"example.com/key":%q}}}`, field, value))
}
