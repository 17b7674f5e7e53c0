package conformance

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// expiringSoon is less than the 30 days before expiry at which cert-manager and Let's Encrypt renew, so that a healthy certificate passes.
const expiringSoon = 21 * 24 * time.Hour

// checkCertificate checks the certificate of the first request, and reports whether it was refused.
// Nothing is sent to a server that is not trusted, because settings may be secret.
func (c *checker) checkCertificate(fault *transport.Fault) (refused bool) {
	s := c.about("certificate")
	var leaf *x509.Certificate
	var verification *tls.CertificateVerificationError
	if refused = fault != nil && errors.As(fault, &verification); refused {
		leaf = verification.UnverifiedCertificates[0]
	} else if c.last != nil {
		leaf = c.last.TLS.PeerCertificates[0]
	} else {
		return false
	}

	known := len(c.report.Findings)
	address, _ := transport.ParseURL(c.target.Endpoint()) // The URL is valid, because it was just called.
	if leaf.VerifyHostname(address.Hostname()) != nil {
		names := leaf.DNSNames
		for _, ip := range leaf.IPAddresses {
			names = append(names, ip.String())
		}
		s.add(certificateHost, "it does not cover %s, only [%s]", address.Hostname(), strings.Join(names, ", "))
	}
	left := leaf.NotAfter.Sub(c.options.Clock.Now())
	if left <= 0 {
		s.add(certificateExpired, "it expired on %s", leaf.NotAfter.Format(time.RFC3339))
	}
	if refused && len(c.report.Findings) == known {
		s.add(certificateUntrusted, "%v", verification.Err)
	}
	if left > 0 && left < expiringSoon {
		s.add(certificateExpiring, "it expires on %s", leaf.NotAfter.Format(time.RFC3339))
	}
	return refused
}
