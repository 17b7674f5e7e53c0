package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// writeSelfSigned writes a CA, and a certificate for loopback and for dnsNames. It is for runs outside a cluster.
// It keeps an existing certificate, so that an ExtensionConfig's caBundle stays valid after a restart.
func writeSelfSigned(dir string, dnsNames []string) error {
	if _, err := os.Stat(filepath.Join(dir, "tls.crt")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	caKey, caKeyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caKeyErr, keyErr); err != nil {
		return err
	}
	ca, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: "test-extension-ca", NotBefore: time.Now().Add(-time.Hour)}, caKey)
	if err != nil {
		return err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "test-extension"},
		DNSNames:    append([]string{"localhost"}, dnsNames...),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		NotBefore:   ca.NotBefore,
		NotAfter:    ca.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		// It also works as a client certificate, for trying --client-ca-file.
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, ca, key.Public(), caKey)
	if err != nil {
		return err
	}

	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	caPEM, caErr := certutil.EncodeCertificates(ca)
	certPEM, certErr := certutil.EncodeCertificates(&x509.Certificate{Raw: der})
	if err := errors.Join(keyErr, caErr, certErr, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "tls.key"), keyPEM, 0o600),
		os.WriteFile(filepath.Join(dir, "tls.crt"), certPEM, 0o600),
		os.WriteFile(filepath.Join(dir, "ca.crt"), caPEM, 0o600),
	)
}
