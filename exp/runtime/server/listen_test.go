package server_test

import (
	"context"
	"crypto/tls"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func TestStartDrainsCallsInProgress(t *testing.T) {
	t.Parallel()
	entered, release := make(chan struct{}), make(chan struct{})
	r := start(t, server.Options{DrainDelay: 3 * time.Second}, func(ctx context.Context, _ *v2.BeforeBackupRequest, _ *v2.BeforeBackupResponse) error {
		close(entered)
		<-release
		return ctx.Err()
	})
	answered, stopped := make(chan string, 1), make(chan error, 1)
	go func() {
		answer, _ := r.send("POST " + backupPath + "?timeout=30s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}")
		answered <- answer
	}()
	go func() { stopped <- r.wait() }()
	r.Eventually(entered, waitTimeout).Should(BeClosed())

	r.cancel()

	r.Eventually(r.get, waitTimeout).WithArguments("/readyz").Should(HaveHTTPStatus(http.StatusServiceUnavailable))
	r.Eventually(func() error {
		_, err := r.send("\x00\r\n\r\n")
		return err
	}, waitTimeout, 100*time.Millisecond).Should(MatchError(syscall.ECONNREFUSED))
	r.Expect(stopped).NotTo(Receive())
	close(release)
	r.Expect(<-answered).To(And(ContainSubstring("Connection: close"), HaveSuffix(passBody)))
	r.Expect(<-stopped).To(Succeed())
	r.Expect(r.Start(t.Context())).To(MatchError(ContainSubstring("already started")))
}

func TestTLSIsHTTP1AtTheMinimumVersion(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{MinTLSVersion: tls.VersionTLS13}, nil)
	config := r.tls.Clone()
	config.NextProtos = []string{"h2", "http/1.1"}

	connection, err := tls.Dial("tcp", r.address, config)
	r.Expect(err).NotTo(HaveOccurred())
	defer connection.Close()
	r.Expect(connection.ConnectionState().NegotiatedProtocol).To(Equal("http/1.1"))

	config.MaxVersion = tls.VersionTLS12
	r.Expect(tls.Dial("tcp", r.address, config)).Error().To(MatchError(ContainSubstring("protocol version")))
}

func TestWrongOptionsAreNamed(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	g.Expect(server.New(server.Options{})).Error().To(MatchError(ContainSubstring("no Options.Catalog")))
	g.Expect(server.New(server.Options{Catalog: allHooks(t), DrainDelay: -1})).Error().To(MatchError(ContainSubstring("must not be negative")))
	g.Expect(server.New(server.Options{Catalog: allHooks(t), MaxRequestMemory: 96})).Error().To(MatchError(ContainSubstring("is 96 bytes, and must be at least 1 MiB")))

	dir, notPEM := testpki.Dir(t, testpki.Leaf(t)), filepath.Join(t.TempDir(), "ca.crt")
	g.Expect(os.WriteFile(notPEM, []byte("text"), 0o600)).To(Succeed())
	for want, options := range map[string]server.Options{
		"no Options.CertDir":    {Addr: "127.0.0.1:0"},
		"tls.crt: no such file": {Addr: "127.0.0.1:0", CertDir: t.TempDir()},
		"no PEM certificate":    {Addr: "127.0.0.1:0", CertDir: dir, ClientCAFile: notPEM},
		"missing port":          {Addr: "127.0.0.1", CertDir: dir},
	} {
		options.Catalog = allHooks(t)
		srv, err := server.New(options)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(srv.NeedLeaderElection()).To(BeFalse())
		g.Expect(srv.Start(t.Context())).To(MatchError(ContainSubstring(want)))
	}
}
