package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

const (
	byURL     = `clientConfig: {url: "https://127.0.0.1:1"}`
	byService = `clientConfig: {service: {namespace: ns, name: ext}}`
)

func manifest(version, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: runtime.cluster.x-k8s.io/%s, kind: ExtensionConfig, metadata: {%s}, spec: {%s}}", version, metadata, spec)
}

// dryRun has the API server validate a manifest without storing it, so no extension is contacted. "---" makes kubectl read YAML.
func (s suite) dryRun(t *testing.T, manifest string, args ...string) (string, error) {
	return s.env.Kubectl(t.Context(), "---\n"+manifest, append([]string{"apply", "--dry-run=server", "-f", "-"}, args...)...)
}

func (s suite) testAcceptedManifests(t *testing.T) {
	n := s.tenant(t)
	notPEM := base64.StdEncoding.EncodeToString([]byte("replace me"))
	for name, tc := range map[string]struct{ metadata, spec, warning string }{
		"a namespace":            {metadata: ", namespace: ext-system", spec: byURL},
		"no port or selector":    {spec: byService},
		"empty settings":         {spec: byURL + ", settings: {}, namespaceSelector: {}"},
		"null settings":          {spec: byURL + ", settings: null"},
		"a path with a slash":    {spec: `clientConfig: {service: {namespace: ns, name: ext, path: /hooks}}`},
		"a path with no slash":   {spec: `clientConfig: {service: {namespace: ns, name: ext, path: runtime-extensions/, port: 8082}}`},
		"our own fields":         {spec: byURL + ", objectSelector: {matchExpressions: [{key: a, operator: Exists}]}, handlerOverrides: [{name: a, timeoutSeconds: 30}]"},
		"cert-manager's key":     {metadata: ", annotations: {cert-manager.io/inject-ca-from: ns/cert}", spec: byService, warning: "use runtime.cluster.x-k8s.io/inject-ca-from-secret"},
		"a caBundle without PEM": {spec: `clientConfig: {url: "https://127.0.0.1:1", caBundle: ` + notPEM + "}", warning: "caBundle holds no PEM certificate"},
		"a user in the URL":      {spec: `clientConfig: {url: "https://me:hunter2@127.0.0.1:1"}`, warning: "no user, query or fragment"},
		"a query":                {spec: `clientConfig: {url: "https://127.0.0.1:1/?key=hunter2"}`, warning: "no user, query or fragment"},
		"a fragment":             {spec: `clientConfig: {url: "https://127.0.0.1:1#hunter2"}`, warning: "no user, query or fragment"},
	} {
		for _, version := range []string{"v1alpha1", "v1beta2"} {
			output, err := s.dryRun(t, manifest(version, "name: example"+tc.metadata, tc.spec))
			n.Expect(err).NotTo(HaveOccurred(), "%s at %s: %s", name, version, output)
			n.Expect(strings.Contains(output, "Warning")).To(Equal(tc.warning != ""), "%s at %s: %s", name, version, output)
			n.Expect(output).To(And(ContainSubstring(tc.warning), Not(ContainSubstring("hunter2"))), name)
		}
	}
	n.Expect(s.dryRun(t, manifest("v1alpha1", "name: example", byService), "-o", "jsonpath={.spec}")).
		To(MatchJSON(`{"clientConfig":{"service":{"name":"ext","namespace":"ns","port":443}},"namespaceSelector":{}}`))

	for _, version := range []string{"v1alpha1", "v1beta2"} {
		export, err := os.ReadFile("testdata/extensionconfig." + version + ".yaml")
		n.Expect(err).NotTo(HaveOccurred())
		// Upstream's older conditions have a severity while they are false.
		failing := strings.Replace(string(export), "    type: Discovered\n", "    type: Discovered\n    severity: Error\n", 1)
		for _, text := range []string{string(export), failing} {
			n.Expect(s.dryRun(t, text)).To(Equal("extensionconfig.runtime.cluster.x-k8s.io/rec created (server dry run)"))
		}
	}

	// The server's own certificate works as a caBundle, and credentials in a URL are used but never shown.
	mock, leaf := harness.NewMock(t, gate), testpki.Leaf(t)
	mock.Restart(leaf)
	config := n.NewConfig("ext", mock)
	config.Spec.ClientConfig = runtimev1.ClientConfig{URL: "https://me:hunter2@" + mock.Address + "/prefix/?key=hunter2", CABundle: leaf.Cert}
	n.Register(config)
	n.Expect(mock.Calls("discovery")[0].Path).To(Equal("/prefix/hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery"))
	n.Expect(n.Kubectl("", "patch", "ext", config.Name, "--type", "merge", "-p", `{"spec":{"handlerOverrides":[{"name":"gates"}]}}`)).To(ContainSubstring("has no handler gates"))
	mock.Stop()
	n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(And(HavePrefix("paused False"), Not(ContainSubstring("hunter2"))))
	n.Eventually(n.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HavePrefix("False"))
	n.Expect(fmt.Sprint(config.Status, s.manager.Output())).NotTo(ContainSubstring("hunter2"))
	n.Expect(s.manager.Metrics()).NotTo(ContainSubstring("hunter2"))
}

type refusal struct{ metadata, spec, message string }

var schemaRefusals = []refusal{
	{"name: a", `clientConfig: {}`, `spec.clientConfig: .*exactly one of url and service`},
	{"name: a", `clientConfig: {url: "https://127.0.0.1:1", service: {namespace: ns, name: ext}}`, `spec.clientConfig: .*exactly one of url and service`},
	{"name: a", `clientConfig: {url: "http://127.0.0.1:1"}`, `spec.clientConfig.url: .*https://`},
	{"name: a", `clientConfig: {url: "https:///path"}`, `spec.clientConfig.url: .*https://`},
	{"name: a", `clientConfig: {url: "https://127.0.0.1:65536"}`, `spec.clientConfig.url: .*between 1 and 65535`},
	{"name: a", `clientConfig: {url: "https://127.0.0.1/` + strings.Repeat("x", 512) + `"}`, `spec.clientConfig.url: Too long`},
	{"name: a", `clientConfig: {service: {namespace: ns, name: ext, port: 0}}`, `spec.clientConfig.service.port`},
	{"name: a", `clientConfig: {service: {namespace: ns, name: ext, port: 65536}}`, `spec.clientConfig.service.port`},
	{"name: a", `clientConfig: {service: {name: ext}}`, `spec.clientConfig.service.namespace: Required`},
	{"name: a", byURL + `, namespaceSelector: {matchExpressions: [{key: a, operator: Like, values: [b]}]}`, `spec.namespaceSelector: .*operator`},
	{"name: a", byURL + `, objectSelector: {matchExpressions: [{key: a, operator: In}]}`, `spec.objectSelector: .*with values`},
	{"name: a", byURL + `, handlerOverrides: [{name: a, timeoutSeconds: 31}]`, `spec.handlerOverrides\[0\].timeoutSeconds`},
	{"name: a", byURL + `, handlerOverrides: [{name: a, failurePolicy: Skip}]`, `spec.handlerOverrides\[0\].failurePolicy`},
	{"name: a.b", byURL, `metadata.name must be a DNS-1123 label`},
}

func (s suite) expectRefusals(t *testing.T, refusals []refusal) {
	g := NewWithT(t)
	for i, tc := range refusals {
		output, err := s.dryRun(t, manifest([]string{"v1alpha1", "v1beta2"}[i%2], tc.metadata, tc.spec))
		g.Expect(err).To(HaveOccurred(), tc.spec)
		g.Expect(output).To(MatchRegexp(tc.message))
	}
}

func (s suite) testRefusedManifests(t *testing.T) {
	s.expectRefusals(t, []refusal{
		{"name: a", byURL + `, namespaceSelector: {matchLabels: {"bad key": b}}`, `spec.namespaceSelector.matchLabels`},
		{"name: a", byURL + `, objectSelector: {matchExpressions: [{key: a, operator: In, values: ["b c"]}]}`, `spec.objectSelector.matchExpressions\[0\].values`},
		{"name: a", byURL + `, handlerOverrides: [{name: h}, {name: h.a}]`, `spec.handlerOverrides\[1\].name: Duplicate`},
		{"name: a, annotations: {runtime.cluster.x-k8s.io/inject-ca-from-secret: just-a-name}", byURL, `inject-ca-from-secret .* <namespace>/<name>`},
	})
}
