package e2e

import (
	"crypto/tls"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const rediscoveryPeriod = 2 * time.Second

var gate = harness.Offer("gate", "BeforeClusterCreate")

// suite is a control plane and the manager's binary.
type suite struct {
	env    *testenv.Env
	binary string
	// manager is set for the tests that share one.
	manager *harness.Manager
}

func (s suite) start(t *testing.T, flags ...string) *harness.Manager {
	t.Helper()
	return harness.StartManager(t, s.env, s.binary, append([]string{"--rediscovery-period", rediscoveryPeriod.String()}, flags...)...)
}

func (s suite) tenant(t *testing.T) *harness.Tenant {
	t.Helper()
	return harness.NewTenant(t, s.env).OptIn()
}

// clear deletes what a test left behind, so that the next test's manager does not reconcile it.
func (s suite) clear(t *testing.T) {
	g := NewWithT(t)
	g.Expect(s.env.Client.DeleteAllOf(t.Context(), &runtimev1.ExtensionConfig{})).To(Succeed())
	output, err := exec.CommandContext(t.Context(), s.binary, "release", "--all-namespaces", "--kubeconfig", s.env.Kubeconfig).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	output2, err := s.env.Kubectl(t.Context(), "", "delete", "clusters", "--all", "--all-namespaces")
	g.Expect(err).NotTo(HaveOccurred(), output2)
}

func TestManager(t *testing.T) {
	s := suite{binary: testenv.Build(t, "."), env: testenv.Start(t, harness.Standalone)}

	// Each of these starts and stops managers of its own.
	for name, test := range map[string]func(*testing.T){
		"the main job, and a restart with the extension dead": s.testMainJobAndRestart,
		"a steady state causes no writes":                     s.testSteadyState,
		"a 404 brings discovery forward":                      s.testNotFound,
		"the feature gate off":                                s.testGateOff,
		"watch filter":                                        s.testWatchFilter,
		"upstream takes over the CRD":                         s.testUpstreamTakesOver,
		"leader election":                                     s.testLeaderElection,
		"protected metrics":                                   s.testProtectedMetrics,
		"a Service with mutual TLS":                           s.testServiceWithMutualTLS,
	} {
		t.Run(name, test)
		s.clear(t)
	}

	s.manager = s.start(t)
	for name, test := range map[string]func(*testing.T){
		"new and unknown handlers":     s.testRediscovery,
		"CA injection and rotation":    s.testCAInjection,
		"reasons of failed discovery":  s.testDiscoveryFailures,
		"never discovered":             s.testNeverDiscovered,
		"paused":                       s.testPaused,
		"deleting the ExtensionConfig": s.testDeletion,
		"accepted manifests":           s.testAcceptedManifests,
		"refused manifests":            s.testRefusedManifests,
		"create, initialise, delete":   s.testLifecycle,
		"reasons, warnings and metric": s.testReasonsAndWarnings,
		"a changing message":           s.testChangingMessage,
		"the user's pause":             s.testUserPause,
		"before and after the opt-in":  s.testOptIn,
		"applied together":             s.testAppliedTogether,
		"a refused Cluster":            s.testRefusedCluster,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func toYAML(g Gomega, config *runtimev1.ExtensionConfig) string {
	config.APIVersion, config.Kind = runtimev1.GroupVersion.String(), "ExtensionConfig"
	manifest, err := yaml.Marshal(config)
	g.Expect(err).NotTo(HaveOccurred())
	return string(manifest)
}

func (s suite) testMainJobAndRestart(t *testing.T) {
	manager := s.start(t)
	strict, lenient := s.tenant(t), s.tenant(t)
	mock := harness.NewMock(t, gate)

	config := strict.NewConfig("ext", mock)
	config.Spec.Settings = map[string]string{"region": "eu"}
	strict.Kubectl(toYAML(strict, config), "apply", "-f", "-")
	strict.Eventually(strict.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HavePrefix("True"))
	strict.Expect(strict.Kubectl("", "get", "ext", config.Name)).To(MatchRegexp(`NAME +DISCOVERED +ENDPOINT +AGE\n%s +True +%s +\d+s`, config.Name, mock.URL()))

	strict.CreateCluster("first")
	strict.Eventually(strict.Hooks("first")).Should(Equal("running True HookPassed: BeforeClusterCreate passed"))
	strict.Expect(mock.Calls("gate")).To(ConsistOf(And(
		HaveField("Path", "/hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclustercreate/gate"),
		HaveField("Body", ContainSubstring(`"settings":{"region":"eu"}`)),
	)))

	ignored := lenient.NewConfig("ext", mock)
	ignored.Spec.HandlerOverrides = []runtimev1.HandlerOverride{{Name: "gate", FailurePolicy: hooks.FailurePolicyIgnore}}
	lenient.Register(ignored)

	mock.Stop()
	manager.Kill()
	manager.Start(t) // it must become ready although the extension is down

	strict.Eventually(strict.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(Equal("False Unreachable: cannot connect: connect: connection refused"))
	strict.Expect(config.Status.Handlers).To(Equal([]runtimev1.ExtensionHandler{{
		Name: "gate." + config.Name, TimeoutSeconds: 10, FailurePolicy: hooks.FailurePolicyFail,
		RequestHook: hooks.HookReference{APIVersion: "hooks.runtime.cluster.x-k8s.io/v1alpha1", Hook: "BeforeClusterCreate"},
	}}))
	strict.CreateCluster("held")
	passed := lenient.CreateCluster("passed")
	strict.Eventually(strict.Hooks("held")).Should(And(HavePrefix("paused False HookFailed"), ContainSubstring("gate."+config.Name+" gave no usable answer")))
	lenient.Eventually(lenient.Hooks("passed")).Should(And(HavePrefix("running True"), ContainSubstring("without an answer from gate."+ignored.Name)))
	lenient.Eventually(lenient.Events(passed)).Should(ContainElement(HavePrefix("Warning HandlerIgnored")))

	mock.Start()
	strict.Eventually(strict.Hooks("held")).Should(HavePrefix("running True"))
}

func (s suite) testSteadyState(t *testing.T) {
	manager := s.start(t, "--rediscovery-period", "300ms", "--sync-period", "1s")
	n := s.tenant(t)
	healthy, dead := harness.NewMock(t, gate), harness.NewMock(t)
	dead.Stop()
	healthy.Answer("gate", harness.Block(1, "not yet"))
	n.Create(caSecret(n, healthy.CA()))
	n.Register(injected(n, n.NewConfig("healthy", healthy)))
	unreachable := n.NewConfig("dead", dead)
	unreachable.Annotations = map[string]string{runtimev1.OptionalAnnotation: "true"}
	n.Create(unreachable)
	blocked := n.CreateCluster("blocked")
	n.Eventually(n.Events(unreachable)).Should(ContainElement(HavePrefix("Warning Unreachable")))
	n.Eventually(n.Events(blocked)).Should(ContainElement(HavePrefix("Normal HookBlocked")))

	pass := func(calls, discoveries int) {
		calls, discoveries = calls+len(healthy.Calls("gate")), discoveries+len(healthy.Calls("discovery"))
		n.Eventually(func() bool {
			return len(healthy.Calls("gate")) >= calls && len(healthy.Calls("discovery")) >= discoveries
		}).Should(BeTrue())
	}
	pass(1, 1)
	writes, err := manager.Writes()
	n.Expect(writes, err).To(BeNumerically(">", 0))
	pass(3, 8)
	n.Expect(manager.Writes()).To(Equal(writes))
}

func (s suite) testNotFound(t *testing.T) {
	s.start(t, "--rediscovery-period", "1h")
	n := s.tenant(t)
	mock := harness.NewMock(t, gate)
	n.Register(n.NewConfig("ext", mock))

	mock.Offer(harness.Offer("renamed", "BeforeClusterCreate"))
	mock.Answer("gate", "")
	n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"))
	n.Expect(mock.Calls("renamed")).To(HaveLen(1))
}

func (s suite) testGateOff(t *testing.T) {
	on := s.start(t)
	n := s.tenant(t)
	mock := harness.NewMock(t, gate)
	existing := n.Register(n.NewConfig("ext", mock))
	n.Expect(on.Stop()).To(BeZero())
	discoveries := len(mock.Calls("discovery"))

	off := s.start(t, "--feature-gates", "RuntimeSDK=false")
	n.Expect(s.env.Client.Create(t.Context(), n.NewConfig("new", mock))).To(MatchError(ContainSubstring("feature gate RuntimeSDK")))
	n.Expect(n.CreateCluster("c").Finalizers).To(BeEmpty(), "with no controller, nothing would release a hold")
	n.Consistently(n.Hooks("c")).Should(Equal("running none"))
	n.Expect(mock.Calls("discovery")).To(HaveLen(discoveries))
	n.Expect(off.Metrics()).NotTo(ContainSubstring("controller_runtime_reconcile_total"))
	n.Delete(existing)
}

func (s suite) testWatchFilter(t *testing.T) {
	s.start(t, "--watch-filter", "ours")
	n := s.tenant(t)
	label := map[string]string{clusterv1.WatchLabel: "ours"}
	ours, theirs := harness.NewMock(t, gate), harness.NewMock(t, gate)
	ours.Answer("gate", harness.Block(1, "not yet"))
	foreign, config := n.NewConfig("theirs", theirs), n.NewConfig("ours", ours)
	config.Labels = label
	n.Create(foreign)
	n.Register(config)

	cluster := n.NewCluster("ours")
	cluster.Labels = label
	n.CreateCluster("theirs")
	n.Create(cluster)
	n.Eventually(n.Hooks("ours")).Should(HavePrefix("paused False HookBlocked"))
	output, err := s.env.Kubectl(t.Context(), "", "label", "cluster", "ours", "-n", n.Namespace, clusterv1.WatchLabel+"-")
	n.Expect(err).To(HaveOccurred())
	n.Expect(output).To(ContainSubstring("watch filter"))

	n.Expect(n.Hooks("theirs")()).To(Equal("running none"))
	n.Expect(n.ConfigCondition(foreign, runtimev1.DiscoveredCondition)()).To(Equal("none"))
	n.Expect(theirs.Calls("discovery")).To(BeEmpty())
}

func (s suite) testLeaderElection(t *testing.T) {
	replicas := harness.StartReplicas(t, 2, harness.ManagerOptions{
		Binary: s.binary, Kubeconfig: s.env.Kubeconfig, Webhooks: &s.env.WebhookInstallOptions,
		Flags: []string{"--leader-elect", "--leader-election-namespace", "default", "--leader-elect-retry-period", "200ms"},
	})
	leader, standby := replicas[0], replicas[1]
	NewWithT(t).Eventually(func() (float64, error) {
		leader, standby = standby, leader
		return leader.Sum("leader_election_master_status", `name="runtime-sdk-manager"`)
	}, harness.Patience).Should(BeEquivalentTo(1))

	n := s.tenant(t)
	mock := harness.NewMock(t, gate)
	mock.Answer("gate", harness.Block(1, "not yet"))
	config := n.Register(n.NewConfig("ext", mock))
	n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(HavePrefix("paused False HookBlocked"))
	n.Eventually(standby.Metrics).Should(ContainSubstring(`capi_runtime_sdk_extension_discovered{extension=%q} 1`, config.Name))
	n.Expect(standby.Sum("capi_runtime_sdk_requests_total")).To(BeZero(), "only the leader talks to extensions")

	n.Expect(leader.Stop()).To(BeZero())
	mock.Answer("gate", harness.Pass)
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"))
	n.Expect(n.CreateCluster("later").Finalizers).NotTo(BeEmpty(), "the remaining replica must serve the webhooks")

	leader.Start(t)
	n.Expect(leader.Sum("leader_election_master_status")).To(BeZero(), "a restarted replica must not take the lease")
	n.Expect(leader.Output()).To(ContainSubstring("uccessfully acquired lease"), "the output of the first run must be kept")
}

func (s suite) testProtectedMetrics(t *testing.T) {
	manager := s.start(t, "--insecure-diagnostics=false", "--tls-min-version", "VersionTLS13", "--logging-format", "json", "-v", "2")
	n := harness.NewTenant(t, s.env)
	n.Kubectl("", "create", "serviceaccount", "reader")
	n.Kubectl("", "create", "serviceaccount", "other")
	n.Kubectl("", "create", "clusterrole", "metrics", "--verb", "get", "--non-resource-url", "/metrics")
	n.Kubectl("", "create", "clusterrolebinding", "metrics", "--clusterrole", "metrics", "--serviceaccount", n.Namespace+":reader")

	scrape := func(account string, maxVersion uint16) func() (string, error) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+manager.MetricsAddress+"/metrics", nil)
		n.Expect(err).NotTo(HaveOccurred())
		if account != "" {
			request.Header.Set("Authorization", "Bearer "+n.Kubectl("", "create", "token", account))
		}
		return func() (string, error) {
			// The manager generates a new certificate at each start.
			resp, err := (&http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true, MaxVersion: maxVersion}, DisableKeepAlives: true}).RoundTrip(request)
			if err != nil {
				return "", err
			}
			defer resp.Body.Close()
			body, err := io.ReadAll(resp.Body)
			return resp.Status + "\n" + string(body), err
		}
	}
	n.Eventually(scrape("reader", 0)).Should(And(HavePrefix("200"), ContainSubstring("capi_runtime_sdk_longest_block_seconds")))
	n.Expect(scrape("other", 0)()).To(HavePrefix("403"))
	n.Expect(scrape("", 0)()).To(HavePrefix("401"))
	n.Expect(scrape("reader", tls.VersionTLS12)()).Error().To(MatchError(ContainSubstring("protocol version")))
	n.Expect(harness.Get("http://" + manager.HealthAddress + "/healthz")).To(Equal("ok"))
	n.Expect(strings.Split(manager.Output(), "\n")).To(ContainElement(MatchRegexp(`^\{.*"mode":"Own".*\}$`)))
}

func TestManagerStartsBeforeItsCRDs(t *testing.T) {
	s := suite{binary: testenv.Build(t, "."), env: testenv.Start(t, testenv.WithCRDs(manifests.ExtensionConfigCRD()))}
	s.start(t, "--webhook-port", "0")
	n := harness.NewTenant(t, s.env)
	mock := harness.NewMock(t, harness.Offer("bye", "BeforeClusterDelete"))
	n.Register(n.NewConfig("ext", mock))

	// No webhook is installed, so only the CRD's schema validates.
	s.expectRefusals(t, schemaRefusals)

	_, err := envtest.InstallCRDs(s.env.Config, envtest.CRDInstallOptions{CRDs: append(s.env.CRDs[:0:0], manifests.ClusterCRD())})
	n.Expect(err).NotTo(HaveOccurred())
	n.Kubectl("", "label", "namespace", n.Namespace, "sdk.runtime.cluster.x-k8s.io/lifecycle-hooks=enabled")
	n.CreateCluster("c")
	n.Eventually(n.Cluster("c")).Should(HaveField("Finalizers", ConsistOf("sdk.runtime.cluster.x-k8s.io/lifecycle-hooks", "sdk.runtime.cluster.x-k8s.io/after-cluster-delete")))
}

func TestManagerRefusesBadFlags(t *testing.T) {
	binary := testenv.Build(t, ".")
	for flags, want := range map[string]string{
		"--max-timeout 31s":                      "--max-timeout",
		"--feature-gates Nope=true":              "unrecognized feature gate: Nope",
		"--tls-min-version 1.2":                  "--tls-min-version",
		"--resolve host:443":                     "HOST:PORT:ADDR:PORT",
		"--runtime-extension-client-cert-file x": "go together",
		"--logging-format xml":                   "Unsupported log format",
		"--webhook-port 1 --webhook-cert-dir .":  "--webhook-cert-dir needs tls.crt",
		"--cluster-concurrency 0":                "at least 1",
		"":                                       "reading the kubeconfig",
	} {
		cmd := exec.CommandContext(t.Context(), binary, append([]string{"manager", "--webhook-port", "0", "--kubeconfig", "missing"}, strings.Fields(flags)...)...)
		output, _ := cmd.CombinedOutput()
		g := NewWithT(t)
		g.Expect(string(output)).To(ContainSubstring(want))
		g.Expect(cmd.ProcessState.ExitCode()).To(Equal(2), flags)
	}
}
