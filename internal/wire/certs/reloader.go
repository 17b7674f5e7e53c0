// Package certs reads certificates from files that rotate, and issues them for local use.
package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"k8s.io/klog/v2"
)

// checkInterval limits how often the files are read. A rotation is noticed within this time.
const checkInterval = time.Second

// Reloader holds a value parsed from files. It reads them again when Get is called, so it needs no goroutine.
type Reloader[T any] struct {
	paths []string
	parse func(contents [][]byte) (*T, error)

	mu       sync.Mutex
	checked  time.Time
	contents [][]byte
	value    *T
	err      error
}

// KeyPair returns a Reloader for a certificate and its key.
func KeyPair(certFile, keyFile string) *Reloader[tls.Certificate] {
	return &Reloader[tls.Certificate]{paths: []string{certFile, keyFile}, parse: func(pem [][]byte) (*tls.Certificate, error) {
		pair, err := tls.X509KeyPair(pem[0], pem[1])
		return &pair, err
	}}
}

// Pool returns a Reloader for a bundle of CA certificates.
func Pool(file string) *Reloader[x509.CertPool] {
	return &Reloader[x509.CertPool]{paths: []string{file}, parse: func(pem [][]byte) (*x509.CertPool, error) {
		return ParsePool(pem[0])
	}}
}

// ErrNoCertificate reports a bundle without a valid certificate.
var ErrNoCertificate = errors.New("it holds no PEM certificate")

// ParsePool reads a PEM bundle.
func ParsePool(bundle []byte) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(bundle) {
		return nil, ErrNoCertificate
	}
	return pool, nil
}

// Get returns the value, as the same pointer until the files change.
// A failed reload, such as a certificate written before its key, keeps the last good value.
func (r *Reloader[T]) Get() (*T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.value != nil && time.Since(r.checked) < checkInterval {
		return r.value, nil
	}
	r.checked = time.Now()
	previous := r.err
	r.err = r.reload()
	if r.value == nil {
		return nil, r.err
	}
	if r.err != nil && previous == nil {
		klog.Background().Error(r.err, "Keeping the last good certificate")
	}
	return r.value, nil
}

func (r *Reloader[T]) reload() error {
	contents := make([][]byte, len(r.paths))
	for i, path := range r.paths {
		var err error
		if contents[i], err = os.ReadFile(path); err != nil {
			return err
		}
	}
	if slices.EqualFunc(contents, r.contents, bytes.Equal) {
		return nil
	}
	value, err := r.parse(contents)
	if err != nil {
		return fmt.Errorf("%s: %w", r.paths[0], err)
	}
	r.contents, r.value = contents, value
	return nil
}
