package deploy

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
)

// secret waits for cert-manager to fill a Secret.
func (c *cluster) secret(t *testing.T, namespace, name string) map[string][]byte {
	t.Helper()
	secret := &corev1.Secret{}
	NewWithT(t).Eventually(func() (map[string][]byte, error) {
		err := c.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, secret)
		return secret.Data, err
	}).Should(HaveKeyWithValue("tls.crt", Not(BeEmpty())))
	return secret.Data
}

// expectServed waits until each Pod presents the Secret's certificate, valid for the Service's name.
func expectServed(t *testing.T, pods []*pod, serviceName string, secret map[string][]byte) {
	t.Helper()
	g := NewWithT(t)
	roots := x509.NewCertPool()
	g.Expect(roots.AppendCertsFromPEM(secret["ca.crt"])).To(BeTrue())
	leaf, _ := pem.Decode(secret["tls.crt"])
	for _, p := range pods {
		g.Eventually(func() ([]byte, error) {
			connection, err := tls.Dial("tcp", p.address(intstr.FromInt32(9443)), &tls.Config{RootCAs: roots, ServerName: serviceName})
			if err != nil {
				return nil, err
			}
			defer connection.Close()
			return connection.ConnectionState().PeerCertificates[0].Raw, nil
		}).Should(Equal(leaf.Bytes))
	}
}

// expectCertificatesInUse waits until the manager and the sample extension use the extension's Secret, and returns it.
func (c *cluster) expectCertificatesInUse(t *testing.T, extensions []*pod) map[string][]byte {
	t.Helper()
	g := NewWithT(t)
	secret := c.secret(t, extensionNamespace, "test-extension-tls")
	expectServed(t, extensions, "test-extension."+extensionNamespace+".svc", secret)
	g.Eventually(func() ([]byte, error) {
		config := &runtimev1.ExtensionConfig{}
		err := c.Client.Get(t.Context(), client.ObjectKey{Name: "test-extension"}, config)
		return config.Spec.ClientConfig.CABundle, err
	}).Should(Equal(secret["ca.crt"]))
	g.Eventually(c.field("", "extensionconfig/test-extension", discovered)).Should(Equal("True"))
	return secret
}

// reissue renews both serving certificates, and then replaces the extension's CA, as an operator would after a leak.
func (c *cluster) reissue(t *testing.T, extensions, managers []*pod) {
	t.Helper()
	g := NewWithT(t)
	discard := func(namespace, name string) map[string][]byte {
		before := c.secret(t, namespace, name)
		c.kubectl(t, "", "delete", "secret", "--namespace", namespace, name)
		after := c.secret(t, namespace, name)
		g.Expect(after["tls.key"]).NotTo(Equal(before["tls.key"]))
		return after
	}
	first := c.expectCertificatesInUse(t, extensions)

	discard(extensionNamespace, "test-extension-tls")
	expectServed(t, managers, "runtime-sdk-webhook-service."+managerNamespace+".svc", discard(managerNamespace, "runtime-sdk-webhook-tls"))
	g.Expect(c.expectCertificatesInUse(t, extensions)["ca.crt"]).To(Equal(first["ca.crt"]), "a renewal keeps the CA")
	c.holdAtCreate(t, "renewed")

	authority := discard(extensionNamespace, "test-extension-ca")
	g.Eventually(func() []byte { return discard(extensionNamespace, "test-extension-tls")["ca.crt"] }).Should(Equal(authority["tls.crt"]))
	c.expectCertificatesInUse(t, extensions)
	c.holdAtCreate(t, "new-authority")
}
