// Package testpki gives tests certificates, and HTTPS servers on loopback that use them.
package testpki

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

// Leaf returns a certificate for loopback and the given names, signed by a new CA.
func Leaf(t testing.TB, names ...string) certs.Leaf {
	t.Helper()
	authority, err := certs.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := authority.Issue(names...)
	if err != nil {
		t.Fatal(err)
	}
	return leaf
}

// Dir writes a leaf to a new directory and returns the directory.
func Dir(t testing.TB, leaf certs.Leaf) string {
	t.Helper()
	dir := t.TempDir()
	if err := leaf.Write(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// KeyPair parses a leaf.
func KeyPair(t testing.TB, leaf certs.Leaf) tls.Certificate {
	t.Helper()
	pair, err := tls.X509KeyPair(leaf.Cert, leaf.Key)
	if err != nil {
		t.Fatal(err)
	}
	return pair
}

// Serve runs handler over HTTPS until the test ends.
func Serve(t testing.TB, leaf certs.Leaf, handler http.Handler) *httptest.Server {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{KeyPair(t, leaf)}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // tests cause failed handshakes on purpose
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}
