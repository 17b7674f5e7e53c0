package deploy

import (
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testpki"
)

// TestOtherModels has the deployed manager call the extensions in examples/, through their own ExtensionConfigs.
func TestOtherModels(t *testing.T) {
	embedded, external := testenv.Build(t, "./examples/embedded"), testenv.Build(t, "./examples/external")
	c := startCluster(t, withClusterAPI())
	c.images["ghcr.io/capi-runtime/runtime-sdk:dev"] = c.images[registry+"/runtime-sdk:"+version]
	embeddedAddr, externalAddr := testenv.FreeAddress(t), testenv.FreeAddress(t)
	c.resolve = []string{"--resolve=webhook-service.operator-system.svc:443:" + embeddedAddr, "--resolve=approvals.example.com:9443:" + externalAddr}
	c.install(t, run(t, command("kubectl", "kustomize", "examples/external/manager")))

	register := func(t *testing.T, example, name, namespace, secret, certDir string) {
		c.kubectl(t, "", "create", "secret", "generic", "--namespace", namespace, secret, "--from-file", filepath.Join(certDir, "ca.crt"))
		c.apply(t, readFile(t, filepath.Join(testenv.Root(), "examples", example, "extensionconfig.yaml")))
		NewWithT(t).Eventually(c.field("", "extensionconfig/"+name, discovered)).Should(Equal("True"))
		t.Cleanup(func() {
			_, err := c.Kubectl(c.t.Context(), "", "delete", "extensionconfig", name)
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
		})
	}

	t.Run("inside another manager", func(t *testing.T) {
		certDir := testpki.Dir(t, testpki.Leaf(t, "webhook-service.operator-system.svc"))
		host, port, err := net.SplitHostPort(embeddedAddr)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		testenv.Run(t, command(embedded, "--kubeconfig", c.Kubeconfig, "--webhook-host", host, "--webhook-port", port, "--webhook-cert-dir", certDir))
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
