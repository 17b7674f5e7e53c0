package certs_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

func TestAKeyPairFollowsItsFilesAndKeepsTheLastGoodOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		dir, first, second := t.TempDir(), testpki.Leaf(t), testpki.Leaf(t)
		certFile := filepath.Join(dir, certs.CertFile)
		reloader := certs.KeyPair(certFile, filepath.Join(dir, certs.KeyFile))
		g.Expect(reloader.Get()).Error().To(MatchError(os.ErrNotExist))

		g.Expect(first.Write(dir)).To(Succeed())
		loaded, err := reloader.Get()
		g.Expect(loaded.Certificate, err).To(Equal(testpki.KeyPair(t, first).Certificate))

		for step, change := range []func() error{
			func() error { return first.Write(dir) },
			func() error { return os.WriteFile(certFile, second.Cert, 0o600) },
			func() error { return os.Remove(certFile) },
		} {
			g.Expect(change()).To(Succeed())
			time.Sleep(time.Second)
			g.Expect(reloader.Get()).To(BeIdenticalTo(loaded), "step %d", step)
		}

		g.Expect(second.Write(dir)).To(Succeed())
		g.Expect(reloader.Get()).To(BeIdenticalTo(loaded), "files are read once a second")
		time.Sleep(time.Second)
		g.Expect(reloader.Get()).To(HaveField("Certificate", testpki.KeyPair(t, second).Certificate))
	})
}

func TestAPoolNeedsACertificate(t *testing.T) {
	g := NewWithT(t)
	dir := testpki.Dir(t, testpki.Leaf(t))
	g.Expect(certs.Pool(filepath.Join(dir, certs.CAFile)).Get()).NotTo(BeNil())
	g.Expect(certs.Pool(filepath.Join(dir, certs.KeyFile)).Get()).Error().To(And(MatchError(certs.ErrNoCertificate), MatchError(ContainSubstring(certs.KeyFile))))
}
