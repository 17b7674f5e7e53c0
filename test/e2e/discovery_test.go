package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func caSecret(n *harness.Tenant, ca []byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: n.Namespace, Name: "ca"}, Data: map[string][]byte{"ca.crt": ca}}
}

func injected(n *harness.Tenant, config *runtimev1.ExtensionConfig) *runtimev1.ExtensionConfig {
	config.Spec.ClientConfig.CABundle = nil
	config.Annotations = map[string]string{runtimev1.InjectCAFromSecretAnnotation: n.Namespace + "/ca"}
	return config
}

func (s suite) testRediscovery(t *testing.T) {
	n := s.tenant(t)
	mock := harness.NewMock(t)
	config := n.Register(n.NewConfig("ext", mock))
	n.Expect(n.ConfigCondition(config, runtimev1.HooksSupportedCondition)()).To(Equal("True HooksSupported"))

	mock.Offer(harness.Offer("gate", "beforeClusterCreate"), harness.Offer("odd", "BeforeLunch"))
	n.Eventually(n.ConfigCondition(config, runtimev1.HooksSupportedCondition)).
		Should(Equal("False UnsupportedHooks: handler odd: unknown hook hooks.runtime.cluster.x-k8s.io/v1alpha1 BeforeLunch"))
	n.Expect(config.Generation).To(BeEquivalentTo(1))
	n.Expect(n.ConfigCondition(config, runtimev1.DiscoveredCondition)()).To(HavePrefix("True"))
	n.Eventually(n.Events(config)).Should(ContainElement(HavePrefix("Warning UnsupportedHooks")))
	n.Eventually(s.manager.Metrics).Should(ContainSubstring(`capi_runtime_sdk_unsupported_handlers{extension=%q} 1`, config.Name))

	n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"))
	n.Expect(mock.Calls("gate")).To(HaveLen(1))

	mock.Offer(harness.Offer("gate", "hooks.runtime.cluster.x-k8s.io/v9/BeforeClusterCreate"))
	n.Eventually(n.ConfigCondition(config, runtimev1.HooksSupportedCondition)).Should(ContainSubstring("unknown version v9"))
	n.CreateCluster("later")
	n.Eventually(n.Hooks("later")).Should(And(HavePrefix("paused False HookFailed"), ContainSubstring("version v9")))
}

func (s suite) testCAInjection(t *testing.T) {
	n := s.tenant(t)
	mock := harness.NewMock(t, gate)
	config := injected(n, n.NewConfig("ext", mock))
	discovered := n.ConfigCondition(config, runtimev1.DiscoveredCondition)
	n.Create(config)
	n.Eventually(discovered).Should(Equal(fmt.Sprintf("False CASecretMissing: the Secret %s/ca does not exist", n.Namespace)))

	store := func(ca []byte) { n.Expect(s.env.Client.Update(t.Context(), caSecret(n, ca))).To(Succeed()) }
	n.Create(caSecret(n, nil))
	n.Eventually(discovered).Should(And(HavePrefix("False CAInvalid"), HaveSuffix("has no ca.crt")))
	store(mock.CA())
	n.Eventually(discovered).Should(HavePrefix("True"))
	n.Expect(config.Spec.ClientConfig.CABundle).To(Equal(mock.CA()))

	store([]byte("garbage"))
	n.Eventually(discovered).Should(And(HavePrefix("False CAInvalid"), HaveSuffix("no PEM certificate")))
	n.Expect(config.Spec.ClientConfig.CABundle).To(Equal(mock.CA()), "the last good CA stays")
	store(mock.CA())

	mock.Restart(testpki.Leaf(t))
	n.Eventually(discovered).Should(HavePrefix("False CertificateNotTrusted"))
	n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(And(HavePrefix("paused False"), ContainSubstring("not trusted")))
	store(mock.CA())
	n.Eventually(discovered).Should(HavePrefix("True"))
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"))

	n.Patch(config, `{"spec":{"clientConfig":{"caBundle":null}}}`)
	n.Eventually(func() ([]byte, error) {
		_, err := discovered()
		return config.Spec.ClientConfig.CABundle, err
	}).Should(Equal(mock.CA()))
}

func (s suite) testDiscoveryFailures(t *testing.T) {
	n := s.tenant(t)
	mock := harness.NewMock(t, gate)
	config := n.Register(n.NewConfig("ext", mock))
	discovered := n.ConfigCondition(config, runtimev1.DiscoveredCondition)

	mock.Offer(gate, gate, harness.Offer("slow", "BeforeClusterDelete", `"timeoutSeconds":60`), harness.Offer("typo", "hook.runtime.cluster.x-k8s.io/v1alpha1/generatePatches"))
	n.Eventually(discovered).Should(And(
		HavePrefix("False InvalidAnswer"), ContainSubstring("more than once"), ContainSubstring("timeoutSeconds 60"), ContainSubstring("spelled hooks.runtime.cluster.x-k8s.io"),
	))
	for answer, want := range map[string]string{
		`{"status":"Failure","message":"no licence\u001b[2J"}`: `False ExtensionFailed: ` + config.Name + ` failed: no licence\x1b[2J`,
		`<html>`: "False InvalidAnswer: invalid JSON",
		``:       "False InvalidAnswer: HTTP 404",
	} {
		mock.Answer("discovery", answer)
		n.Eventually(discovered).Should(HavePrefix(want))
	}
	n.Patch(config, `{"spec":{"clientConfig":{"caBundle":"bm90IFBFTQ=="}}}`)
	n.Eventually(discovered).Should(HavePrefix("False CAInvalid"))
	n.Expect(config.Status.Handlers).To(ConsistOf(HaveField("Name", "gate."+config.Name)))
}

func (s suite) testNeverDiscovered(t *testing.T) {
	n, neighbour := s.tenant(t), s.tenant(t)
	mock := harness.NewMock(t, gate)
	mock.Stop()
	config := n.NewConfig("ext", mock)
	config.Spec.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "prod"}}
	n.Create(config)
	n.Eventually(n.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HavePrefix("False Unreachable"))

	createProd := func(n *harness.Tenant, name string) {
		cluster := n.NewCluster(name)
		cluster.Labels = config.Spec.ObjectSelector.MatchLabels
		n.Create(cluster)
	}
	held := And(HavePrefix("paused False ExtensionNotDiscovered"), ContainSubstring("ExtensionConfig "+config.Name+" has not been discovered yet"))
	createProd(n, "selected")
	createProd(neighbour, "elsewhere")
	n.CreateCluster("unlabelled")
	n.Eventually(n.Hooks("selected")).Should(held)
	n.Eventually(n.Hooks("unlabelled")).Should(HavePrefix("running True"))
	n.Eventually(neighbour.Hooks("elsewhere")).Should(HavePrefix("running True"))

	previous := "selected"
	for next, annotation := range map[string]string{"after-optional": runtimev1.OptionalAnnotation, "after-paused": "cluster.x-k8s.io/paused"} {
		n.Patch(config, fmt.Sprintf(`{"metadata":{"annotations":{%q:"true"}}}`, annotation))
		n.Eventually(n.Hooks(previous)).Should(HavePrefix("running True"))
		// The new generation shows that the manager has seen the annotation removed.
		n.Patch(config, fmt.Sprintf(`{"metadata":{"annotations":null},"spec":{"settings":{"round":%q}}}`, next))
		n.Eventually(func() ([]metav1.Condition, error) {
			_, err := n.ConfigCondition(config, runtimev1.DiscoveredCondition)()
			return config.Status.Conditions, err
		}).Should(HaveEach(HaveField("ObservedGeneration", config.Generation)))
		createProd(n, next)
		n.Eventually(n.Hooks(next)).Should(held)
		previous = next
	}

	mock.Start()
	n.Eventually(n.Hooks(previous)).Should(HavePrefix("running True"))
	n.Expect(mock.Calls("gate")).To(ConsistOf(HaveField("Cluster", previous)))
}

func (s suite) testPaused(t *testing.T) {
	n := s.tenant(t)
	mock := harness.NewMock(t, gate)
	config := n.Register(n.NewConfig("ext", mock))
	n.Patch(config, `{"metadata":{"annotations":{"cluster.x-k8s.io/paused":""}}}`)
	n.Eventually(n.ConfigCondition(config, runtimev1.PausedCondition)).Should(HavePrefix("True Paused"))

	mock.Offer()
	n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"))
	n.Expect(mock.Calls("gate")).To(HaveLen(1))
	n.Consistently(func() []harness.Call { return mock.Calls("discovery") }, rediscoveryPeriod+time.Second).Should(HaveLen(len(mock.Calls("discovery"))))

	n.Patch(config, `{"metadata":{"annotations":null}}`)
	n.Eventually(n.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HaveSuffix("Handlers found: 0"))

	// An empty list of handlers counts as discovered, even after the extension goes down.
	mock.Stop()
	n.Eventually(n.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HavePrefix("False"))
	n.CreateCluster("later")
	n.Eventually(n.Hooks("later")).Should(HavePrefix("running True"))
}

func (s suite) testDeletion(t *testing.T) {
	n := s.tenant(t)
	mock := harness.NewMock(t, gate)
	mock.Answer("gate", harness.Block(3600, "for an hour"))
	config := n.Register(n.NewConfig("ext", mock))
	n.CreateCluster("held")
	n.Eventually(n.Hooks("held")).Should(HavePrefix("paused False"))

	n.Delete(config)
	n.Eventually(n.Hooks("held")).Should(HavePrefix("running True"))
	n.CreateCluster("later")
	n.Eventually(n.Hooks("later")).Should(HavePrefix("running True"))
	n.Expect(mock.Calls("gate")).To(HaveLen(1))
	n.Eventually(s.manager.Metrics).ShouldNot(Or(ContainSubstring(config.Name), ContainSubstring(mock.Address)))
}

func (s suite) testServiceWithMutualTLS(t *testing.T) {
	address, identity := testenv.FreeAddress(t), testpki.Dir(t, testpki.Leaf(t))
	serving := testpki.Leaf(t, "sample.extensions.svc")
	testenv.Run(t, exec.Command(testenv.Build(t, "./test/extension"),
		"--addr", address, "--cert-dir", testpki.Dir(t, serving), "--client-ca-file", filepath.Join(identity, "ca.crt")))
	resolve := []string{"--resolve", "sample.extensions.svc:443:" + address}

	anonymous := s.start(t, resolve...)
	n := s.tenant(t)
	config := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: "sample"}}
	config.Spec.ClientConfig = runtimev1.ClientConfig{CABundle: serving.CA, Service: &runtimev1.ServiceReference{Namespace: "extensions", Name: "sample", Path: "runtime-extensions/"}}
	n.Create(config)
	n.Eventually(n.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HavePrefix("False CertificateNotTrusted"))
	anonymous.Stop()

	s.start(t, append(resolve, "--runtime-extension-client-cert-file", filepath.Join(identity, "tls.crt"), "--runtime-extension-client-key-file", filepath.Join(identity, "tls.key"))...)
	n.Eventually(n.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HavePrefix("True"))
	n.Expect(config.Status.Endpoint).To(Equal("https://sample.extensions.svc:443/runtime-extensions"))
	served := map[string]bool{}
	for _, h := range config.Status.Handlers {
		served[h.RequestHook.Hook] = true
	}
	n.Expect(served).To(HaveLen(20), "the sample serves every hook")
}
