package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"
)

// The names that kubernetes.io/tls Secrets use.
const (
	CertFile = "tls.crt"
	KeyFile  = "tls.key"
	CAFile   = "ca.crt"
)

const (
	validity = 10 * 365 * 24 * time.Hour
	// clockSkew backdates certificates, so that they are already valid on a machine whose clock is behind.
	clockSkew = time.Hour
)

// Authority is a temporary CA for sandboxes, local runs and tests. Its key never leaves memory.
type Authority struct {
	// PEM is the CA's certificate.
	PEM []byte

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// Leaf is a PEM-encoded certificate that is valid for both servers and clients.
type Leaf struct{ Cert, Key, CA []byte }

// NewAuthority creates a CA.
func NewAuthority() (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "runtime-sdk local CA"},
		NotBefore:             time.Now().Add(-clockSkew),
		NotAfter:              time.Now().Add(validity),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	return &Authority{PEM: encode("CERTIFICATE", der), certificate: certificate, key: key}, err
}

// Issue signs a certificate for the loopback addresses, localhost and any further DNS names.
func (a *Authority) Issue(names ...string) (Leaf, error) {
	return a.IssueUntil(a.certificate.NotAfter, names...)
}

// IssueUntil is like Issue, but the certificate expires at notAfter.
func (a *Authority) IssueUntil(notAfter time.Time, names ...string) (Leaf, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Leaf{}, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "runtime-sdk local"},
		NotBefore:   a.certificate.NotBefore,
		NotAfter:    notAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		DNSNames:    append([]string{"localhost"}, names...),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}, a.certificate, key.Public(), a.key)
	if err != nil {
		return Leaf{}, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	return Leaf{Cert: encode("CERTIFICATE", der), Key: encode("PRIVATE KEY", keyDER), CA: a.PEM}, err
}

// Write stores the leaf in dir, as a mounted Secret would.
func (l Leaf) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, KeyFile), l.Key, 0o600),
		os.WriteFile(filepath.Join(dir, CertFile), l.Cert, 0o600),
		os.WriteFile(filepath.Join(dir, CAFile), l.CA, 0o600),
	)
}

// SelfSign writes a certificate for loopback into dir. It keeps an existing one, so that a caBundle stays valid across restarts.
func SelfSign(dir string, names ...string) error {
	if _, err := os.Stat(filepath.Join(dir, CertFile)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	authority, err := NewAuthority()
	if err != nil {
		return err
	}
	leaf, err := authority.Issue(names...)
	if err != nil {
		return err
	}
	return leaf.Write(dir)
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
