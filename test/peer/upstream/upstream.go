// Package upstream runs the client and the extension server of upstream Cluster API in a test.
package upstream

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/netip"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	upstreamcatalog "sigs.k8s.io/cluster-api/api/runtime/catalog"
	upstreamhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	upstreamv1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	upstreamclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	upstreamserver "sigs.k8s.io/cluster-api/exp/runtime/server"
	internalclient "sigs.k8s.io/cluster-api/internal/runtime/client"
	upstreamregistry "sigs.k8s.io/cluster-api/internal/runtime/registry"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

// Catalog returns upstream's hooks.
func Catalog() *upstreamcatalog.Catalog {
	catalog := upstreamcatalog.New()
	utilruntime.Must(upstreamhooks.AddToCatalog(catalog))
	return catalog
}

// NewClient returns upstream's client, ready and with no extensions. If namespaces is nil, only "default" exists.
func NewClient(t testing.TB, namespaces ctrlclient.Client) upstreamclient.Client {
	t.Helper()
	g := NewWithT(t)
	log.SetLogger(logr.Discard()) // no effect if the test set one
	if namespaces == nil {
		namespaces = fake.NewClientBuilder().WithScheme(kit.Scheme()).WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceDefault}}).Build()
	}
	client, _, err := internalclient.New(t.Context(), internalclient.Options{Catalog: Catalog(), Registry: upstreamregistry.New(), Client: namespaces})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(client.WarmUp(&upstreamv1.ExtensionConfigList{})).To(Succeed())
	return client
}

// Config returns an ExtensionConfig as upstream's defaulting leaves it.
func Config(name, url string, caBundle []byte) *upstreamv1.ExtensionConfig {
	return &upstreamv1.ExtensionConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: upstreamv1.ExtensionConfigSpec{
			ClientConfig:      upstreamv1.ClientConfig{URL: url, CABundle: caBundle},
			NamespaceSelector: &metav1.LabelSelector{},
		},
	}
}

// Register discovers an extension with upstream's client and adds it to that client's registry. It returns the handlers.
func Register(t testing.TB, client upstreamclient.Client, config *upstreamv1.ExtensionConfig) []upstreamv1.ExtensionHandler {
	t.Helper()
	g := NewWithT(t)
	discovered, err := client.Discover(t.Context(), config)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(client.Register(discovered)).To(Succeed())
	return discovered.Status.Handlers
}

// Serve runs upstream's extension server on loopback until the test ends, and returns its URL.
func Serve(t testing.TB, leaf kit.Leaf, handlers ...upstreamserver.ExtensionHandler) string {
	t.Helper()
	g := NewWithT(t)
	log.SetLogger(logr.Discard())
	address := netip.MustParseAddrPort(kit.FreeAddress(t))
	server, err := upstreamserver.New(upstreamserver.Options{
		Catalog: Catalog(), Host: address.Addr().String(), Port: int(address.Port()), CertDir: kit.CertDir(t, leaf),
	})
	g.Expect(err).NotTo(HaveOccurred())
	for _, handler := range handlers {
		g.Expect(server.AddExtensionHandler(handler)).To(Succeed())
	}

	// It ends after the test's other clean-ups, which may still call it.
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	stopped := make(chan error, 1)
	go func() { stopped <- server.Start(ctx) }()
	t.Cleanup(func() {
		stop()
		g.Expect(<-stopped).To(Succeed())
	})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(leaf.CA)
	dialer := &tls.Dialer{Config: &tls.Config{RootCAs: roots}}
	g.Eventually(func() error {
		connection, err := dialer.DialContext(ctx, "tcp", address.String())
		if err != nil {
			return err
		}
		return connection.Close()
	}, time.Minute).Should(Succeed())
	return "https://" + address.String()
}
