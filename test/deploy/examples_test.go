package deploy

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

// examples is a directory with the binaries of the example extensions.
var examples = shared("examples", func(dir string) error {
	return runAll(buildStatic("examples/embedded", filepath.Join(dir, "embedded")), buildStatic("examples/external", filepath.Join(dir, "external")))
})

// runExampleExtensions checks that the deployed manager can call the extensions in examples/ through their ExtensionConfigs.
func (c *cluster) runExampleExtensions(t *testing.T) {
	const externalAddr = nodeIP + ":9443"
	embedded, external := filepath.Join(examples(t), "embedded"), filepath.Join(examples(t), "external")
	c.resolveToNode("webhook-service.operator-system.svc", "approvals.example.com")
	tagImage(t, managerImage, "ghcr.io/capi-runtime/runtime-sdk:dev")
	c.apply(t, run(t, command("kubectl", "kustomize", "examples/external/manager")))
	c.readyPods(t, managerNamespace)

	register := func(t *testing.T, example, name, namespace, secret, certDir string) {
		c.kubectl(t, "", "create", "secret", "generic", "--namespace", namespace, secret, "--from-file", filepath.Join(certDir, "ca.crt"))
		c.apply(t, readFile(t, filepath.Join(testenv.Root(), "examples", example, "extensionconfig.yaml")))
		NewWithT(t).Eventually(c.field("", "extensionconfig/"+name, discovered)).Should(Equal("True"))
		c.unregisterAtEnd(t, name)
	}

	t.Run("inside another manager", func(t *testing.T) {
		certDir := testpki.Dir(t, testpki.Leaf(t, "webhook-service.operator-system.svc"))
		testenv.Run(t, command(embedded, "--kubeconfig", c.Kubeconfig, "--webhook-host", nodeIP, "--webhook-port", "443", "--webhook-cert-dir", certDir))
		c.kubectl(t, "", "create", "namespace", "operator-system")
		register(t, "embedded", "operator", "operator-system", "webhook-server-cert", certDir)

		c.apply(t, workloadManifest("unpaid"))
		c.expectHeld(t, "unpaid", "needs the label example.com/cost-center")
		c.kubectl(t, "", "label", "namespace", workloads, "example.com/cost-center=42")
		c.expectUnpaused(t, "unpaid")
	})

	t.Run("outside the cluster with mutual TLS", func(t *testing.T) {
		g := NewWithT(t)
		certDir, approvals := testpki.Dir(t, testpki.Leaf(t, "approvals.example.com")), t.TempDir()
		clientCA := filepath.Join(t.TempDir(), "ca.crt")
		g.Expect(os.WriteFile(clientCA, c.secret(t, managerNamespace, "runtime-sdk-client-tls")["ca.crt"], 0o600)).To(Succeed())
		testenv.Run(t, command(external, "--addr", externalAddr, "--cert-dir", certDir, "--client-ca-file", clientCA, "--approvals", approvals))
		register(t, "external", "approvals", managerNamespace, "approvals-ca", certDir)

		c.apply(t, workloadManifest("unapproved"))
		c.expectHeld(t, "unapproved", "waiting for approval")
		writeFile(t, filepath.Join(approvals, workloads, "unapproved"), "")
		c.expectUnpaused(t, "unapproved")

		stranger, err := tls.Dial("tcp", externalAddr, &tls.Config{InsecureSkipVerify: true})
		g.Expect(err).NotTo(HaveOccurred(), "in TLS 1.3 the refusal follows the handshake")
		defer stranger.Close()
		_, err = stranger.Read(make([]byte, 1))
		g.Expect(err).To(MatchError(ContainSubstring("certificate required")))
	})
}
